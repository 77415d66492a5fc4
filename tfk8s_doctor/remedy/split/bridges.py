"""Carries values between layers: out through outputs, in through terraform_remote_state.

Inside a module that straddles layers, a value climbs to the root through an output at each level,
and comes down again through a variable at each.
"""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import field, replace

from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.hcl.editor import unused_name
from tfk8s_doctor.hcl.walk import ChainStep
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.remedy.split.contents import LayerContents
from tfk8s_doctor.remedy.split.layering import Layering
from tfk8s_doctor.remedy.split.marks import Mark, Marks
from tfk8s_doctor.remedy.split.uses import BlockRef, repetition

_IDENTIFIER = re.compile(r"[A-Za-z_][\w-]*\Z")
_LONGEST_NAME = 80


@fast_dataclass
class Export:
    module: ModuleNode
    layer: int
    name: str
    expression: str
    subject: str  # for people: module.db.random_password.admin.result
    mark: Mark
    outer: Export | None = None  # what passes it on, in the calling module

    @property
    def at_root(self) -> Export:
        return self.outer.at_root if self.outer else self


@fast_dataclass
class Rewrite:
    replaced: Span
    text: str
    marked: Span | None  # what to wrap in sensitive()


@fast_dataclass(frozen=False)
class Ports:
    """What one module gains in one layer."""

    outputs: dict[str, Export] = field(default_factory=dict)  # by expression
    inputs: dict[Export, str] = field(default_factory=dict)  # with the argument of the call
    rewrites: list[Rewrite] = field(default_factory=list)


class Bridges:
    def __init__(self, layering: Layering, marks: Marks, names: list[str]) -> None:
        self._layering = layering
        self._marks = marks
        self._taken: dict[ModuleNode, set[str]] = {}
        self.ports: dict[tuple[ModuleNode, int], Ports] = defaultdict(Ports)
        self.unmarked: dict[str, None] = {}  # subjects that may hold a secret and cannot say so
        prefix = "data.terraform_remote_state."
        resources = layering.graph.tree.module.resources
        taken = {name.removeprefix(prefix) for name in resources}
        self.state_names = [unused_name(name.partition("-")[2], taken) for name in names]

    def build(self, layers: list[LayerContents]) -> None:
        for layer, contents in enumerate(layers):
            for use in sorted(contents.crossings, key=lambda use: (use.module.prefix, use.span)):
                rewrite = self._rewrite(use, contents.crossings[use], layer)
                self.ports[use.module, layer].rewrites.append(rewrite)

    def _rewrite(self, use: BlockRef, sources: list[int], layer: int) -> Rewrite:
        divided = use.target in self._layering.keys
        steps = () if divided else _safe_steps(use)
        if steps and steps[-1].span:
            replaced, inside = steps[-1].span, steps[bool(use.repeated) :]
            expression = subject = use.block + "".join(map(_spelt, steps))
            mark = self._marks.of(use, inside)
        else:
            replaced = use.steps[use.length - 1].span or use.span
            expression = _projection(use)
            subject = (
                use.block + ("[*]" if use.repeated else "") + "".join(map(_spelt, use.inside[:1]))
            )
            mark = replace(self._marks.of(use, use.inside[:1]), nullable=False)
        exports = [self._export(use.module, at, expression, subject, mark) for at in sources]
        parts = [self._import(export, layer) for export in exports]
        if divided and layer == self._layering.levels[use.target]:
            parts.append(use.block)
        text = f"merge({', '.join(parts)})" if len(parts) > 1 else parts[0]
        used = self._marks.of(use, use.inside)
        if not used.likely:
            return Rewrite(replaced, text, None)
        if not use.inside and (secrets := self._marks.secret_attributes(use)):
            return Rewrite(replaced, _with_marks(text, use.repeated, secrets), None)
        if used.surely or not self._marks.must_stay_plain(use):
            return Rewrite(replaced, text, use.span)
        self.unmarked[use.module.prefix + subject] = None
        return Rewrite(replaced, text, None)

    def _export(
        self, module: ModuleNode, layer: int, expression: str, subject: str, mark: Mark
    ) -> Export:
        outputs = self.ports[module, layer].outputs
        if expression in outputs:
            return outputs[expression]
        declared = module.module
        taken = self._taken.setdefault(module, {*declared.outputs, *declared.variables})
        name, outer = unused_name(_slug(subject), taken), None
        if module.parent and module.call:
            call, repeated = f"module.{module.call.labels[0]}", repetition(module.call.body)
            passed = _for_each(call, repeated, f"instance.{name}") if repeated else f"{call}.{name}"
            outer_mark = replace(mark, nullable=mark.nullable and not repeated)
            outer = self._export(module.parent, layer, passed, f"{call}.{subject}", outer_mark)
        outputs[expression] = Export(module, layer, name, expression, subject, mark, outer)
        return outputs[expression]

    def _import(self, export: Export, layer: int) -> str:
        """The expression that gives it in a later layer."""
        inputs, call = self.ports[export.module, layer].inputs, export.module.call
        if export.outer and call:
            index = {"count": "[count.index]", "for_each": "[each.key]", None: ""}
            inputs[export] = self._import(export.outer, layer) + index[repetition(call.body)]
            return f"var.{export.name}"
        text = f"data.terraform_remote_state.{self.state_names[export.layer]}.outputs.{export.name}"
        # An output that is null is left out of the state.
        inputs[export] = f"try({text}, null)" if export.mark.nullable else text
        return inputs[export]


def _safe_steps(use: BlockRef) -> tuple[ChainStep, ...]:
    """As much of the reference as the earlier layer can evaluate without failing."""
    rest = use.steps[use.length :]
    fixed = next((at for at, step in enumerate(rest) if step.value is None), len(rest))
    if not use.inside or (use.repeated and (use.guarded or fixed < 2)):
        return ()
    if use.guarded:
        is_metadata = [step.value for step in rest[:2]] == ["metadata", 0]
        return rest[: min(fixed, 3 if is_metadata and use.block.startswith("kubernetes_") else 1)]
    return rest[:fixed]


def _projection(use: BlockRef) -> str:
    """The block's instances in their own shape, with only the attribute that is read."""
    if use.attribute is None or not _IDENTIFIER.match(use.attribute):
        return use.block
    if use.repeated is None:
        return f"{{ {use.attribute} = {use.block}.{use.attribute} }}"
    return _for_each(use.block, use.repeated, f"{{ {use.attribute} = instance.{use.attribute} }}")


def _for_each(collection: str, repeated: str, item: str) -> str:
    if repeated == "count":
        return f"[for instance in {collection} : {item}]"
    return f"{{ for key, instance in {collection} : key => {item} }}"


def _with_marks(text: str, repeated: str | None, secrets: list[str]) -> str:
    subject = "instance" if repeated else text
    marked = ", ".join(f"{name} = sensitive({subject}.{name})" for name in secrets)
    merged = f"merge({subject}, {{ {marked} }})"
    return _for_each(text, repeated, merged) if repeated else merged


def _spelt(step: ChainStep) -> str:
    if step.kind == "name":
        return f".{step.value}"
    return f"[{quote(step.value) if isinstance(step.value, str) else step.value}]"


def _slug(subject: str) -> str:
    bare = re.sub(r"\bmodule\.|\[[0*]\]", "", subject)
    return re.sub(r"[^A-Za-z0-9]+", "_", bare).strip("_")[:_LONGEST_NAME] or "value"
