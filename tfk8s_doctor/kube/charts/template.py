"""Renders a template as far as it can be decided. Both sides of an undecided branch are written."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tfk8s_doctor.kube.charts.doubt import END, HOLE, MAYBE, is_plain, maybe
from tfk8s_doctor.kube.charts.template_data import (
    UNDECIDED,
    field,
    forget,
    is_undecided,
    to_text,
    truth,
)
from tfk8s_doctor.kube.charts.template_functions import call
from tfk8s_doctor.kube.charts.template_objects import FileSet, Methods
from tfk8s_doctor.kube.charts.template_syntax import (
    Constant,
    Control,
    FieldAccess,
    FunctionName,
    Jump,
    Node,
    Operand,
    Pipeline,
    TemplateError,
    parse,
)

# For all the templates of one release.
MOST_STEPS = 300_000
MOST_CHARACTERS = 128 * 1024 * 1024
DEEPEST_INCLUDE = 40

_ALIASES = {
    "mustAppend": "append",
    "mustDeepCopy": "deepCopy",
    "mustHas": "has",
    "mustMerge": "merge",
    "mustMergeOverwrite": "mergeOverwrite",
    "mustToJson": "toJson",
    "toPrettyJson": "toJson",
    "toYamlPretty": "toYaml",
}

# Each variable, and ".", with the number of undecided branches around its declaration.
_Scope = ChainMap[str, tuple[Any, int]]


class Renderer:
    def __init__(self, definition: Callable[[str], Sequence[Node] | None]) -> None:
        self._definition = definition
        self._steps = self._characters = self._includes = self._doubt = 0
        self._jump: str | None = None
        self.stops = 0  # how often it surely came to where Helm stops: `fail`, `required`, a nil

    def render(self, body: Sequence[Node], dot: Any) -> str:
        if self._includes >= DEEPEST_INCLUDE:
            return HOLE
        outer = self._includes, self._doubt, self._jump
        self._includes += 1
        self._jump = None
        try:
            return self._nodes(body, ChainMap(dict.fromkeys(".$", (dot, self._doubt))))
        finally:
            self._includes, self._doubt, self._jump = outer

    def _spend(self, result: Any) -> None:
        self._characters += len(result) if isinstance(result, str) else 0
        self._charge(1 + (len(result) // 16 if isinstance(result, (list, dict)) else 0))

    def _charge(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MOST_STEPS or self._characters > MOST_CHARACTERS:
            raise TemplateError("the templates take too much work")

    def _nodes(self, nodes: Sequence[Node], scope: _Scope) -> str:
        written: list[str] = []
        for position, node in enumerate(nodes):
            if self._jump == "maybe":
                return "".join(written) + self._after_possible_jump(nodes[position:], scope)
            if self._jump:
                break
            if isinstance(node, Jump):
                self._jump = node.keyword
                break
            if isinstance(node, Pipeline):
                value = self._pipeline(node, scope)
                self._assign(node, [value], scope)
                node = "" if node.variables else to_text(value)
            written.append(node if isinstance(node, str) else self._control(node, scope))
            self._spend(written[-1])
        return "".join(written)

    def _after_possible_jump(self, nodes: Sequence[Node], scope: _Scope) -> str:
        self._jump = None
        text = self._doubtful(nodes, scope)
        self._jump = "maybe"
        return text

    def _doubtful(self, nodes: Sequence[Node], scope: _Scope) -> str:
        earlier, self._jump = self._jump, None
        self._doubt += 1
        text = self._nodes(nodes, scope.new_child())
        self._doubt -= 1
        self._jump = "maybe" if self._jump or earlier else None
        return maybe(text)

    def _control(self, node: Control, outer: _Scope) -> str:
        scope = outer.new_child()
        subject = self._pipeline(node.subject, scope)
        if node.keyword == "range":
            return self._range(node, subject, scope)
        self._assign(node.subject, [subject], scope)
        inner = scope.new_child({".": (subject, self._doubt)} if node.keyword == "with" else {})
        taken = truth(subject)
        if taken is None:
            return self._doubtful(node.body, inner) + self._doubtful(node.otherwise, scope)
        return self._nodes(node.body, inner) if taken else self._nodes(node.otherwise, scope)

    def _range(self, node: Control, subject: Any, scope: _Scope) -> str:
        if truth(subject) is False:
            return self._nodes(node.otherwise, scope)
        written: list[str] = []
        doubtful = is_undecided(subject)
        for key, item in _entries(subject):
            self._spend(None)
            inner = scope.new_child({".": (item, self._doubt)})
            self._assign(node.subject, [key, item], inner)
            unsure = doubtful or (isinstance(subject, dict) and item is UNDECIDED)
            written.append((self._doubtful if unsure else self._nodes)(node.body, inner))
            jump, self._jump = self._jump, None
            doubtful = doubtful or jump == "maybe"
            if jump == "break":
                break
        if is_undecided(subject):
            written.append(self._doubtful(node.otherwise, scope))
        return "".join(written)

    def _assign(self, pipeline: Pipeline, values: list[Any], scope: _Scope) -> None:
        for name, value in zip(reversed(pipeline.variables), reversed(values), strict=False):
            owner = next((level for level in scope.maps if name in level), None)
            if pipeline.declares or owner is None:
                scope[name] = (value, self._doubt)
            else:
                doubt = owner[name][1]
                owner[name] = (value if doubt >= self._doubt else UNDECIDED, doubt)

    def _pipeline(self, pipeline: Pipeline, scope: _Scope) -> Any:
        piped: list[Any] = []
        for head, *operands in pipeline.commands:
            if isinstance(head, FunctionName) and head.name in ("and", "or"):
                result = self._logic(head.name == "or", operands, piped, scope)
            else:
                arguments = [self._operand(operand, scope) for operand in operands] + piped
                result = self._operand(head, scope, arguments)
            self._spend(result)
            piped = [result]
        return piped[0]

    def _logic(self, stop: bool, operands: list[Operand], piped: list[Any], scope: _Scope) -> Any:
        """The first operand whose truth is `stop`, or else the last."""
        value, unsure = None, False
        for values in ((self._operand(operand, scope) for operand in operands), piped):
            for value in values:
                if truth(value) is stop:
                    # After an undecided operand the truth is certain, but not which value it is.
                    return UNDECIDED if unsure and stop and value is not True else value
                unsure = unsure or truth(value) is None
        return UNDECIDED if unsure else value

    def _operand(self, operand: Operand, scope: _Scope, arguments: Sequence[Any] = ()) -> Any:
        if isinstance(operand, Constant):
            return operand.value
        if isinstance(operand, FunctionName):
            return self._call(_ALIASES.get(operand.name, operand.name), list(arguments))
        value = self._start(operand, scope)
        for position, name in enumerate(operand.fields, 1):
            if isinstance(value, Methods):
                self._charge(len(value.files) // 8 if isinstance(value, FileSet) else 0)
                value = value.member(name, arguments if position == len(operand.fields) else ())
            else:
                is_nil = value is None and position > 1
                self.stops += is_nil and not self._doubt
                value = field(value, name)
        return value

    def _start(self, access: FieldAccess, scope: _Scope) -> Any:
        if isinstance(access.start, str):
            return scope.get(access.start, (UNDECIDED, 0))[0]
        if isinstance(access.start, FunctionName):
            return self._operand(access.start, scope)
        return self._pipeline(access.start, scope)

    def _call(self, name: str, arguments: list[Any]) -> Any:
        match name, arguments:
            case "include", [str(template), dot]:
                body = self._definition(template)
                return HOLE if body is None else self.render(body, dot)
            case ("fail", [_]) | ("required", [_, None | ""]) if not self._doubt:
                self.stops += 1
            case "tpl", [str(text), dot]:
                return self._tpl(text, dot)
            case "set", [dict() as target, str(key), value] if is_plain(key):
                target[key] = UNDECIDED if self._doubt else value
                return target
            case "unset", [dict() as target, str(key)] if is_plain(key):
                if target.pop(key, None) is not None and self._doubt:
                    target[key] = UNDECIDED
                return target
            case (("set" | "unset"), [dict() as target, *_]):
                forget(target)
                return target
            case (("merge" | "mergeOverwrite"), [dict() as target, *sources]) if self._doubt:
                _maybe_merge(target, sources)
                return target
        return call(name, arguments, self._charge)

    def _tpl(self, text: str, dot: Any) -> str:
        if "{{" not in text:
            return text
        self._charge(text.count("{{") + len(text) // 256)
        try:
            body = parse(text).body
        except TemplateError:
            return HOLE
        rendered = self.render(body, dot)
        return rendered if rendered.count(MAYBE) == rendered.count(END) else HOLE


def _maybe_merge(target: dict[str, Any], sources: list[Any]) -> None:
    for source in sources:
        if isinstance(source, dict) and HOLE not in source:
            target.update(dict.fromkeys(source, UNDECIDED))
        elif source is not None:
            forget(target)


def _entries(subject: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(subject, dict):
        return sorted(subject.items())
    if isinstance(subject, FileSet):
        return subject.entries()
    if isinstance(subject, list):
        return enumerate(subject)
    if isinstance(subject, int):
        return enumerate(range(subject))
    return [(UNDECIDED, UNDECIDED)]
