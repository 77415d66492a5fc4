"""Reuses an argument's value from an earlier check, if all that it read is still the same.

An evaluation is traced: each reference that it follows, and each question about a file. To reuse
it, those are asked again in their order, so errors and files are noted as they would have been.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from tfk8s_doctor.hcl.syntax import Call, Expression, GetAttr, Index, Name, ObjectOf
from tfk8s_doctor.hcl.walk import as_traversal
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.evaluate import Evaluator
from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.lang.loops import Bindings
from tfk8s_doctor.lang.values import Map, Seq, String, Value, gaps, holds_sensitive, items_of
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.system.memory import Memory

if TYPE_CHECKING:
    from tfk8s_doctor.plan.scope import ModuleInstance

_MOST_TRACES = 6  # of one argument: it may differ by root, environment, revision and stage
_MOST_RESULTS = 32  # of `once_for`, which grow where a schema is built anew in each check
_FILE_QUESTIONS = ("locate", "exists", "is_folder", "read_bytes", "read_text", "glob")
_NO_BINDINGS: Bindings = {}


class _Read(NamedTuple):
    question: tuple[Any, ...]  # a reference's steps, or a method of `Files` and its arguments
    reference: Expression | None
    answer: Any


class _Trace(NamedTuple):
    expression: Expression  # kept alive, so that no other gets its id
    reads: tuple[_Read, ...]
    value: Value
    expressions: int  # what it took of the budget, and so takes again
    steps: int


def recalled(
    memory: Memory, scope: ModuleInstance, expression: Expression, bindings: Bindings
) -> Value:
    """What `scope.evaluate` gives."""
    # The instances of one block share work in the scope's own evaluator.
    if bindings or type(expression) not in (ObjectOf, Call):
        return scope.evaluate(expression, bindings)
    key = id(expression), scope.address
    traces: tuple[_Trace, ...] = memory.recall(key) or ()
    memory.keep(key, traces)
    for trace in traces:
        if _holds(trace, scope):
            scope.plan.budget.evaluating(expression.span, trace.expressions)
            scope.plan.budget.spend(trace.steps, expression.span)
            results = trace.value.results if isinstance(trace.value, Map) else None
            if results and len(results) > _MOST_RESULTS:
                results.clear()
            return trace.value
    tracer = _Tracer(scope)
    try:
        value = tracer.evaluate(expression)
    except EvalError as error:
        return scope.plan.errors.record(error)
    if new := tracer.trace(expression, value):
        memory.keep(key, (new, *traces[: _MOST_TRACES - 1]))
    return value


def _holds(trace: _Trace, scope: ModuleInstance) -> bool:
    try:
        for question, reference, answer in trace.reads:
            if reference is None:
                if getattr(scope.plan.root.files, question[0])(*question[1:]) != answer:
                    return False
                continue
            if (value := scope.referenced.get(question)) is None:
                value = scope.referenced[question] = scope.evaluator.evaluate(reference)
            if value is not answer:
                if not _is_same(value, answer):
                    return False
                scope.referenced[question] = answer  # which the next trace most likely has too
    except EvalError:
        return False
    return True


def _is_same(new: Value, old: Value) -> bool:
    """In all that equality leaves out too, such as where it is written. `old` is plain."""
    if new is old:
        return True
    if type(new) is not type(old) or new.sensitive or new.span != old.span:
        return False
    if isinstance(new, (Map, Seq)) and isinstance(old, (Map, Seq)):
        return _shape(new) == _shape(old) and all(map(_is_same, items_of(new), items_of(old)))
    if isinstance(new, String) and isinstance(old, String):
        return new.text == old.text and new.lines == old.lines
    return new == old and new.type == old.type


def _shape(value: Map | Seq) -> object:
    if isinstance(value, Map):
        return value.kind, value.element, list(value.entries)
    return value.kind, value.element, value.kind_certain, len(value.items)


def _is_plain(value: Value) -> bool:
    """A gap belongs to its plan, and a secret is not kept."""
    return not gaps(value) and not holds_sensitive(value)


class _Tracer(Evaluator):
    def __init__(self, scope: ModuleInstance) -> None:
        super().__init__(scope, cast(Files, _TracedFiles(self)), scope.plan.budget)
        self.files = scope.plan.root.files
        self.is_repeatable = True
        self._reads: dict[Hashable, _Read] = {}
        self._is_in_reference = False
        self._start = self._budget.expressions, self._budget.steps

    def evaluate(self, expression: Expression, bindings: Bindings = _NO_BINDINGS) -> Value:
        is_start = type(expression) in (Name, GetAttr, Index) and not self._is_in_reference
        steps = as_traversal(expression) if is_start else None
        if steps is None or steps[0] in bindings:
            return super().evaluate(expression, bindings)
        budget, self._is_in_reference = self._budget, True
        own = budget.expressions - self._start[0], budget.steps - self._start[1]
        try:
            value: Value = self.ask(steps, expression, partial(super().evaluate, expression))
        finally:
            self._is_in_reference = False
            self._start = budget.expressions - own[0], budget.steps - own[1]
        self.is_repeatable = self.is_repeatable and _is_plain(value)
        return value

    def ask(
        self, question: tuple[Any, ...], reference: Expression | None, answer: Callable[[], Any]
    ) -> Any:
        was_repeatable, self.is_repeatable = self.is_repeatable, False  # if it raises
        read = _Read(question, reference, answer())
        self._reads.setdefault((reference is None, question), read)
        self.is_repeatable = was_repeatable
        return read.answer

    def trace(self, expression: Expression, value: Value) -> _Trace | None:
        if not (self.is_repeatable and _is_plain(value)):
            return None
        spent = self._budget.expressions - self._start[0], self._budget.steps - self._start[1]
        return _Trace(expression, tuple(self._reads.values()), value, *spent)


class _TracedFiles:
    def __init__(self, tracer: _Tracer) -> None:
        self._tracer = tracer

    def __getattr__(self, name: str) -> Any:
        tracer, member = self._tracer, getattr(self._tracer.files, name)
        if name in _FILE_QUESTIONS:
            return lambda *given: tracer.ask((name, *given), None, partial(member, *given))
        tracer.is_repeatable = False
        return member
