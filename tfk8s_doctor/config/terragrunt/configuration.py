"""One Terragrunt file, evaluated lazily on behalf of a unit."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path

from tfk8s_doctor.config.loader import Loader
from tfk8s_doctor.config.module import literal_text
from tfk8s_doctor.config.terragrunt import AUTOINCLUDE_FILE, UNIT_FILE, dependencies
from tfk8s_doctor.config.terragrunt.functions import TerragruntEvaluator
from tfk8s_doctor.config.terragrunt.merging import merged
from tfk8s_doctor.hcl.syntax import Block, Body, Expression, File, ObjectOf
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.lang.outputs import MissingOutput
from tfk8s_doctor.lang.values import Map, Null, Opaque, Origin, String, Value
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.system.boundary import Boundary, absolute, repository_of

MOST_FILES_OF_A_UNIT = 500
_STRATEGIES = ("shallow", "deep", "no_merge")
_FROM_OUTSIDE = {
    "dependency": "is an output of another unit",
    "feature": "is a feature flag",
    "values": "comes from a stack",
}


class UnitFiles:
    """All the Terragrunt files of one unit."""

    def __init__(
        self, directory: Path, loader: Loader, boundary: Boundary, environment: Mapping[str, str]
    ) -> None:
        self.directory: Path = directory
        self.boundary = boundary
        self.environment = environment
        self.repository = repository_of(directory) or repository_of(directory.resolve())
        self.configurations: dict[tuple[Path, Path], Configuration] = {}
        self.failures: set[Origin] = set()  # each is the origin of an opaque value
        self.loader = loader
        self.outputs_of: Callable[[Path], Value | None] | None = None  # of the unit in a folder
        self.missing_outputs: list[MissingOutput] = []

    def may_read(self, path: Path) -> bool:
        """Outside git nothing marks the project's edge, so any .hcl file counts as part of it."""
        self.loader.reader.looks_at(path, "links")
        if self.boundary.is_repository:
            return self.boundary.holds(path)
        return os.path.realpath(path).endswith(".hcl")

    def configuration(self, path: Path, directory: Path) -> Configuration:
        """`directory` is the folder of the file that includes it, or else its own."""
        if (path, directory) not in self.configurations:
            if len(self.configurations) >= MOST_FILES_OF_A_UNIT:
                message = f"this unit reads more than {MOST_FILES_OF_A_UNIT} Terragrunt files"
                raise InputError(message, Span(str(path)))
            if not self.may_read(path):
                raise InputError("this link leads out of the repository", Span(str(path)))
            if isinstance(file := self.loader.parsed(path), InputError):
                raise InputError(file.message, file.span or Span(str(path)))
            self.configurations[path, directory] = Configuration(self, file, directory)
        return self.configurations[path, directory]


class Configuration:
    def __init__(self, unit_files: UnitFiles, file: File, directory: Path) -> None:
        self.unit_files: UnitFiles = unit_files
        self.file = file
        self.path = Path(file.path)
        self.directory: Path = directory
        self.includes = {"".join(block.labels): block for block in file.body.blocks_of("include")}
        folders = unit_files.boundary.including(self.path.parent).folders
        self.files = Files(self.path.parent, folders, unit_files.loader.reader)
        self._evaluator = TerragruntEvaluator(self, self.files)
        self._locals = {
            name: attribute.expression
            for block in file.body.blocks_of("locals")
            for name, attribute in block.body.attributes.items()
        }
        self._values: dict[str, Value] = {}
        self._in_progress: set[str] = set()

    def evaluate(self, expression: Expression) -> Value:
        """An error gives an opaque value, since the fault may well be in what we cannot see."""
        try:
            return self._evaluator.evaluate(expression)
        except EvalError as error:
            rows = expression.items if isinstance(expression, ObjectOf) else ()
            items = {literal_text(key): item for key, item in rows}
            if items and None not in items:  # one bad input must not hide the others
                return Map({str(key): self.evaluate(item) for key, item in items.items()})
            if isinstance(error, MissingOutput):
                self.unit_files.missing_outputs.append(error)
            return self._failure(error.message, error.span or expression.span)

    def value_of(self, body: Body, span: Span) -> Map:
        """A block's arguments."""
        values = {name: self.evaluate(item.expression) for name, item in body.attributes.items()}
        return Map(values, span=span)

    def included(self, name: str) -> Configuration | None:
        """None where its path is opaque, or is not ours to read."""
        block = self.includes[name]
        if (expression := block.body.expression("path")) is None:
            raise InputError("this include has no path", block.header)
        written = self._once(f"include {name}", block.header, partial(self.evaluate, expression))
        if not isinstance(written, String) or "\0" in written.text:
            return None
        path = absolute(self.path.parent / written.text)
        if not self.unit_files.may_read(path) or path.suffix == ".json":
            return None
        if not self.files.reader.exists(path):
            raise InputError("the included file does not exist", expression.span)
        if path == self.path:
            raise InputError("this file includes itself", expression.span)
        return self.unit_files.configuration(path, self.directory)

    def parents(self) -> Iterator[tuple[Block, Configuration | None, bool]]:
        """The includes that are merged, weakest first, and whether each is merged deeply."""
        for name, block in self.includes.items():
            written = block.body.expression("merge_strategy")
            strategy = self.evaluate(written) if written else String("shallow")
            if written and isinstance(strategy, String) and strategy.text not in _STRATEGIES:
                raise InputError(f"merge_strategy is one of {', '.join(_STRATEGIES)}", written.span)
            if strategy != String("no_merge"):
                known = isinstance(strategy, String)
                yield block, self.included(name) if known else None, strategy == String("deep")

    @cached_property
    def layers(self) -> list[Configuration]:
        """Weakest first. Terragrunt allows one level of includes."""
        parents = (parent for _, parent, _ in self.parents())
        return list(filter(None, [*parents, self, self.autoinclude]))

    @cached_property
    def autoinclude(self) -> Configuration | None:
        path = self.directory / AUTOINCLUDE_FILE
        applies = self.path == self.directory / UNIT_FILE and self.files.reader.exists(path)
        return self.unit_files.configuration(path, self.directory) if applies else None

    def inputs(self) -> Value:
        inputs: Value = self._own("inputs")
        for block, parent, deep in reversed(list(self.parents())):
            theirs = parent._own("inputs") if parent else _unread(block)
            inputs = merged(theirs, inputs, deep=deep)
        if self.autoinclude:
            inputs = merged(inputs, self.autoinclude._own("inputs"), deep=False)
        return inputs

    def source(self) -> tuple[Value, Span] | None:
        for layer in reversed(self.layers):
            for block in layer.file.body.blocks_of("terraform"):
                if expression := block.body.expression("source"):
                    return layer.evaluate(expression), expression.span
        return None

    def generated(self) -> Map | Opaque:
        """The `generate` blocks by name. Opaque if there are some that we cannot list."""
        blocks: dict[str, Value] = {}
        for layer in self.layers:
            if isinstance(assigned := layer._own("generate"), Opaque):
                return assigned
            blocks |= assigned.entries
            for block in layer.file.body.blocks_of("generate"):
                blocks["".join(block.labels)] = layer.value_of(block.body, block.header)
        return Map(blocks)

    def as_value(self) -> Value:
        """What `read_terragrunt_config` and an exposed include give."""
        span = Span(self.file.path)

        def part(name: str) -> Value | None:
            compute = parts.get(name)
            return compute and self._once(f"the {name} of the file", span, compute)

        parts: dict[str, Callable[[], Value]] = {
            "locals": self._all_locals,
            "inputs": self.inputs,
            "generate": self.generated,
            "terraform": lambda: Map({"source": (self.source() or (Null(),))[0]}),
        }
        origin = Origin("other", self.path.name, "is used in a way that is not understood", span)
        identity = os.path.relpath(self.path, self.unit_files.directory)
        return Opaque(("terragrunt", identity), (origin,), not_null=True, member=part)

    def resolve(self, names: Sequence[str], span: Span) -> tuple[Value, int]:
        first = names[0]
        if first == "local":
            return (self._local(names[1], span), 2) if names[1:] else (self._all_locals(), 1)
        if first == "include":
            name, used = ("", 1) if "" in self.includes else ("".join(names[1:2]), 2)
            if name not in self.includes:
                raise EvalError(f'there is no include named "{name}"', span)
            included = self.included(name)
            return included.as_value() if included else _unread(self.includes[name]), used
        if first == "dependency" and names[2:3] and names[2] == "outputs":
            read = partial(dependencies.outputs, self, names[1])
            outputs = self._once(f"dependency.{names[1]}", span, lambda: read() or Null())
            if isinstance(outputs, Map):
                return outputs, 3
        if first in _FROM_OUTSIDE:
            subject = ".".join(names[:2])
            origin = Origin("other", subject, _FROM_OUTSIDE[first], span)
            return Opaque(("terragrunt", subject), (origin,)), len(names[:2])
        raise EvalError(f'there is no variable named "{first}" here', span)

    def _local(self, name: str, span: Span) -> Value:
        if name not in self._locals:
            raise EvalError(f"local.{name} is not declared", span)
        return self._once(f"local.{name}", span, partial(self.evaluate, self._locals[name]))

    def _all_locals(self) -> Value:
        return Map({name: self._local(name, item.span) for name, item in self._locals.items()})

    def _own(self, name: str) -> Map | Opaque:
        if (expression := self.file.body.expression(name)) is None:
            return Map({})
        value = self._once(name, expression.span, partial(self.evaluate, expression))
        if isinstance(value, (Map, Opaque)):
            return value
        if isinstance(value, Null):
            return Map({})
        return self._failure(f"{name} must be a map", expression.span)

    def _once(self, name: str, span: Span, compute: Callable[[], Value]) -> Value:
        if name not in self._values:
            if name in self._in_progress:
                return self._failure(f"{name} refers to itself", span)
            self._in_progress.add(name)
            try:
                self._values[name] = compute()
            finally:
                self._in_progress.discard(name)
        return self._values[name]

    def _failure(self, message: str, span: Span) -> Opaque:
        subject = f"{Path(span.path).name}:{span.line}"
        origin = Origin("other", subject, f"cannot be evaluated ({message})", span)
        self.unit_files.failures.add(origin)
        return Opaque(object(), (origin,))


def _unread(include: Block) -> Opaque:
    subject = ".".join(("include", *include.labels))
    return Opaque(("terragrunt", subject), (Origin("other", subject, "cannot be read"),))
