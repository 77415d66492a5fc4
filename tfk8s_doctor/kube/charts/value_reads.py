"""Which of its values a chart's templates read, whatever branches they take."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import field
from typing import TypeAlias

from tfk8s_doctor.kube.charts.template_syntax import (
    Constant,
    Control,
    FieldAccess,
    FunctionName,
    Node,
    Operand,
    Pipeline,
    parse,
)
from tfk8s_doctor.model.fast_dataclass import fast_dataclass

Keys: TypeAlias = tuple[str, ...]
_Places: TypeAlias = frozenset[Keys]  # the values that an expression may stand for
_Scope: TypeAlias = dict[str, _Places]  # by variable, with "." for the dot
_NOWHERE: _Places = frozenset()
_TESTS = frozenset({"not", "empty", "kindIs", "typeIs", "fail"})
_CHOICES = frozenset({"and", "or", "default", "coalesce", "ternary", "required"})
_LOOK_UPS = frozenset({"index", "get", "hasKey"})
MOST_PLACES = 64


@fast_dataclass(frozen=False)
class ValueReads:
    named: set[Keys] = field(default_factory=set)  # with each map on the way
    whole: set[Keys] = field(default_factory=set)  # handed on, so any key below may be read

    def add_template(self, text: str) -> None:
        """Raises TemplateError. What a definition is given counts as whole, so it starts bare."""
        parsed = parse(text)
        for body in (parsed.body, *parsed.definitions.values()):
            self._nodes(body, {})

    def name(self, keys: Keys) -> None:
        self.named.update(keys[:end] for end in range(1, len(keys) + 1))

    def _nodes(self, nodes: Iterable[Node], scope: _Scope) -> None:
        for node in nodes:
            if isinstance(node, Pipeline):
                places = self._pipeline(node, scope)
                if not node.variables:
                    self.whole |= places
            elif isinstance(node, Control):
                inner = dict(scope)
                places = self._pipeline(node.subject, inner)
                self._nodes(node.otherwise, dict(inner))
                if node.keyword == "range":
                    self.whole |= places
                    inner |= dict.fromkeys((".", *node.subject.variables), _NOWHERE)
                elif node.keyword == "with":
                    inner["."] = places
                self._nodes(node.body, inner)

    def _pipeline(self, pipeline: Pipeline, scope: _Scope) -> _Places:
        piped: list[_Places] = []
        for command in pipeline.commands:
            piped = [self._command(command, piped, scope)]
        places = piped[0]
        if len(places) > MOST_PLACES or (pipeline.variables and not pipeline.declares):
            self.whole |= places  # an assignment outlasts its block
            return _NOWHERE
        scope |= dict.fromkeys(pipeline.variables, places)
        return places

    def _command(self, words: tuple[Operand, ...], piped: list[_Places], scope: _Scope) -> _Places:
        head, *rest = words
        given = [*(self._operand(word, scope) for word in rest), *piped]
        everything = _NOWHERE.union(*given)
        function = head.name if isinstance(head, FunctionName) else None
        keys = [w.value for w in rest[1:] if isinstance(w, Constant) and isinstance(w.value, str)]
        if function in _LOOK_UPS and keys and len(keys) == len(given) - 1:
            found = self._below(given[0], tuple(keys))
            return _NOWHERE if function == "hasKey" else found
        if function in _CHOICES:
            return everything
        if function == "dict":  # the top under its own name is still read as .Values
            pairs = zip([None, *rest], given, strict=False)
            kept = (one - {()} if key == Constant("Values") else one for key, one in pairs)
            self.whole.update(*kept)
        elif function not in _TESTS:
            self.whole |= everything
        if function != "dict" and Constant("Values") in rest:  # as in `dig "Values" ...`
            self.whole.add(())
        return self._operand(head, scope)

    def _operand(self, operand: Operand, scope: _Scope) -> _Places:
        if not isinstance(operand, FieldAccess):
            return _NOWHERE
        if isinstance(operand.start, Pipeline):
            return self._below(self._pipeline(operand.start, scope), operand.fields)
        start = scope.get(operand.start) if isinstance(operand.start, str) else None
        return self._below(start or _NOWHERE, operand.fields)

    def _below(self, places: _Places, keys: Keys) -> _Places:
        if "Values" in keys:
            before, keys = keys[: keys.index("Values")], keys[keys.index("Values") + 1 :]
            places = frozenset({before[-1:] if "Subcharts" in before else ()})
            keys = keys[keys[:1] == ("AsMap",) :]
        found = frozenset(place + keys for place in places)
        for place in found:
            self.name(place)
        return found
