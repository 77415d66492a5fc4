"""The secret strings of a root, so that reports can be rid of them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from tfk8s_doctor.config.inputs import constant
from tfk8s_doctor.config.module import is_literally, nested_type
from tfk8s_doctor.hcl import syntax
from tfk8s_doctor.hcl.syntax import Block, Expression
from tfk8s_doctor.hcl.walk import children
from tfk8s_doctor.lang.convert import to_text
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Map, Number, Opaque, Seq, String, Value
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.secrecy import is_document

if TYPE_CHECKING:
    from tfk8s_doctor.plan.plan import Plan

_DATA_FIELDS = ("data", "stringData")
_DATA_ARGUMENTS = ("data", "binary_data", "data_wo", "binary_data_wo")
_SECRET_SETTINGS = ("set_sensitive", "set_wo")
_WRAPPERS = frozenset(
    "base64encode coalesce format join jsonencode merge nonsensitive sensitive tomap tostring"
    " trimspace try urlencode yamlencode".split()
)
_YAML_KEY = re.compile(r"""(?:- +)?["']?[\w./-]+["']?:(?:\s+|$)""")
_PUNCTUATION = " \t\"',:/@=|>"


class Secrets:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._met: set[str] = set()
        self._public: set[str] | None = None

    @property
    def texts(self) -> set[str]:
        """To be asked after the rules have run, since it evaluates what they have no use for."""
        if self._public is None:
            self._search()
            self._public = set(self._names()) if self._met else set()
        return self._met - self._public

    def remember(self, value: Value, *, secret: bool = False) -> None:
        """Keeps the sensitive strings in a value, or all of them if it is `secret`."""
        secret = secret or value.sensitive
        if isinstance(value, (Map, Seq)):
            for item in value.entries.values() if isinstance(value, Map) else value.items:
                self.remember(item, secret=secret)
        elif secret and isinstance(value, (String, Number)):
            self._keep(to_text(value))
        elif secret and isinstance(value, Opaque):
            for part in value.parts:
                if isinstance(part, str):
                    self._keep(part.strip(_PUNCTUATION))

    def _keep(self, text: str) -> None:
        lines = [line.strip() for line in text.splitlines()]
        if len(lines) > 1:  # the keys of a document are words that every other one has too
            keys = map(_YAML_KEY.match, lines)
            lines = [
                line[key.end() :].strip(_PUNCTUATION) if key else line
                for line, key in zip(lines, keys, strict=True)
            ]
        self._met.update(line for line in lines if line.strip("-{}[]"))

    def _search(self) -> None:
        """A secret that no rule needs may still share a line with something that is quoted."""
        plan = self._plan
        for module in {id(node.module): node.module for node in plan.root.tree.walk()}.values():
            for name, block in filter(lambda item: _is_marked(item[1]), module.variables.items()):
                if module is plan.root.tree.module and name in plan.root.inputs:
                    self.remember(plan.root.inputs[name], secret=True)
                if (default := block.body.expression("default")) is not None:
                    with suppress(InputError):
                        self.remember(constant(default), secret=True)
        for instance in plan.instances(_may_hold_secrets):
            evaluate = partial(instance.scope.evaluate, bindings=instance.bindings)
            for expression in _secret_expressions(instance.block):
                self._gather(expression, evaluate)
        for found in plan.objects:
            self.remember(found.meaning.body)

    def _gather(self, node: Expression, evaluate: Callable[[Expression], Value]) -> None:
        """Piece by piece as well as whole: one unknown piece hides the others from the result."""
        if isinstance(node, syntax.ObjectOf):
            pieces = [item for _, item in node.items]
        elif isinstance(node, syntax.Conditional):
            pieces = [node.if_true, node.if_false]
        elif isinstance(node, (syntax.TupleOf, syntax.Template)) or (
            isinstance(node, syntax.Call) and node.name in _WRAPPERS
        ):
            pieces = list(children(node))
        else:
            pieces = []
        for piece in pieces:
            if isinstance(node, syntax.Template) and isinstance(piece, syntax.Literal):
                self._keep(str(piece.value).strip(_PUNCTUATION))
            else:
                self._gather(piece, evaluate)
        self.remember(evaluate(node), secret=True)

    def _names(self) -> Iterator[str]:
        """What reports show anyway. A Secret often repeats its namespace, or a release's name."""
        for name in self._plan.graph.nodes:
            yield from name.split(".")
        for found in self._plan.objects:
            gvk, meaning = found.meaning.gvk, found.meaning
            # All of a decoded text is sensitive if one word in it is.
            if gvk and (meaning.body.sensitive or not dig(meaning.body, "kind").sensitive):
                yield from (gvk.group, gvk.version, f"{gvk.group}/{gvk.version}", gvk.kind)
            names = (meaning.name, meaning.namespace)
            yield from (one.text for one in names if isinstance(one, String) and not one.sensitive)
            keys = (step.key for step in found.resource.address.steps)
            yield from (key for key in keys if isinstance(key, str) and not is_document(key))


def _is_marked(variable: Block) -> bool:
    marks = (variable.body.expression(mark) for mark in ("sensitive", "ephemeral"))
    return any(is_literally(mark, True) for mark in marks)


def _may_hold_secrets(resource_type: str) -> bool:
    return resource_type.startswith(("kubernetes_secret", "kubernetes_manifest", "helm_release"))


def _secret_expressions(block: Block) -> Iterator[Expression]:
    body = block.body
    found: list[Expression | None] = []
    if block.labels[0] == "helm_release":
        settings = [inner for inner in body.blocks if nested_type(inner) in _SECRET_SETTINGS]
        found += [inner.body.expression("value") for inner in settings]
        for listed in map(body.expression, _SECRET_SETTINGS):
            if isinstance(listed, syntax.TupleOf):
                found += [_member(item, "value") for item in listed.items]
    elif block.labels[0] == "kubernetes_manifest":
        manifest = body.expression("manifest")
        kind = _member(manifest, "kind")
        if isinstance(kind, syntax.Literal) and kind.value == "Secret":
            found += [_member(manifest, field) for field in _DATA_FIELDS]
    else:
        found += map(body.expression, _DATA_ARGUMENTS)
    return (expression for expression in found if expression is not None)


def _member(node: Expression | None, name: str) -> Expression | None:
    items = node.items if isinstance(node, syntax.ObjectOf) else ()
    named = (item for key, item in items if isinstance(key, syntax.Literal) and key.value == name)
    return next(named, None)
