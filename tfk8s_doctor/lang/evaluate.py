"""Expressions to values."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, Protocol

from tfk8s_doctor.hcl import syntax
from tfk8s_doctor.hcl.native import parse_template
from tfk8s_doctor.hcl.syntax import Expression
from tfk8s_doctor.lang import choices, functions, loops, operators
from tfk8s_doctor.lang.budget import Budget, LimitError
from tfk8s_doctor.lang.constraints import convert_to
from tfk8s_doctor.lang.convert import make_list
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.lang.loops import Bindings
from tfk8s_doctor.lang.templates import concatenate
from tfk8s_doctor.lang.traversal import Unexpanded, attribute, index
from tfk8s_doctor.lang.types import BOOL, STRING, CollectionType, list_of
from tfk8s_doctor.lang.values import (
    Bool,
    Map,
    Null,
    Number,
    Opaque,
    Origin,
    Seq,
    String,
    Unknown,
    Value,
    gaps,
    marked,
    number,
    opaque_from,
    unknown_from,
)
from tfk8s_doctor.model.errors import InputError, TooLargeError
from tfk8s_doctor.model.span import Span

DEEPEST_TEMPLATE_CALL = 16
_SPLAT_ITEM = "[*]"  # no identifier can shadow it
_NO_BINDINGS: Bindings = {}
# Where these give a known result, they have not looked inside their arguments' items.
_SHALLOW = frozenset("concat element keys length lookup merge slice values".split())


class Scope(Protocol):
    def resolve(self, names: Sequence[str], span: Span) -> tuple[Value, int]:
        """The value that a reference such as `var.a.b` starts with, and how many names it took."""


class ClosedScope:
    """For tfvars, defaults and template files, which can refer to nothing outside."""

    def resolve(self, names: Sequence[str], span: Span) -> tuple[Value, int]:
        raise EvalError(f'there is no variable named "{names[0]}" here', span)


class Evaluator:
    def __init__(
        self, scope: Scope, files: Files, budget: Budget | None = None, template_depth: int = 0
    ) -> None:
        self._budget = budget or Budget()
        self._scope = scope
        self._files = files
        self._template_depth = template_depth
        # Counts the look-ups that assumed an instance to exist, which `try` must not trust.
        self._assumptions = 0
        self._bindings_read = 0
        # The calls that read no binding, and so give the same on each turn of a loop and for each
        # instance of a block. None where the result has a gap: two of `uuid()` are not equal.
        self._invariants: dict[int, tuple[syntax.Call, Value | None]] = {}

    def evaluate(self, expression: Expression, bindings: Bindings = _NO_BINDINGS) -> Value:
        """Raises EvalError where Terraform would fail."""
        self._budget.evaluating(expression.span)
        if type(expression) is syntax.Literal and type(expression.value) is str:  # the commonest
            return String(expression.value, span=expression.span)
        try:
            return _HANDLERS[type(expression)](self, expression, bindings)
        except EvalError as error:
            if error.kind == "limit":
                origin = Origin("other", "a value", f"is past a limit: {error}", expression.span)
                return Opaque(object(), (origin,))
            error.span = error.span or expression.span
            raise

    def _attempt(self, expression: Expression, bindings: Bindings) -> Value | None:
        try:
            return self.evaluate(expression, bindings)
        except EvalError:
            return None

    def _literal(self, node: syntax.Literal, bindings: Bindings) -> Value:
        value = node.value
        if isinstance(value, str):
            return String(value, span=node.span)
        if isinstance(value, bool):
            return Bool(value, span=node.span)
        if value is None:
            return Null(span=node.span)
        return Number(number(value).number, span=node.span)

    def _template(self, node: syntax.Template, bindings: Bindings) -> Value:
        parts = [(self.evaluate(part, bindings), part.span) for part in node.parts]
        return self._budget.made(concatenate(parts, node.span), node.span)

    def _for(self, node: syntax.For | syntax.TemplateFor, bindings: Bindings) -> Value:
        return loops.run(node, bindings, self.evaluate, self._budget)

    def _reference(self, node: syntax.Name | syntax.GetAttr, bindings: Bindings) -> Value:
        names: list[str] = []
        start: Expression = node
        while isinstance(start, syntax.GetAttr):
            names.insert(0, start.name)
            start = start.target
        if not isinstance(start, syntax.Name):
            value = self.evaluate(start, bindings)
        elif start.name in bindings:
            value = bindings[start.name]
            self._bindings_read += 1
        else:
            value, used = self._scope.resolve([start.name, *names], node.span)
            names = names[used - 1 :]
        for name in names:
            value = attribute(value, name)
        return value

    def _index(self, node: syntax.Index, bindings: Bindings) -> Value:
        target = self.evaluate(node.target, bindings)
        if isinstance(target, Opaque) and isinstance(target.identity, Unexpanded):
            self._assumptions += 1
        key = self.evaluate(node.key, bindings)
        if isinstance(key, Opaque):
            self._budget.visit(node.span, target)
        return index(target, key)

    def _splat(self, node: syntax.Splat, bindings: Bindings) -> Value:
        source = self.evaluate(node.source, bindings)
        if isinstance(source, Null):
            return Seq(())
        if isinstance(source, Unknown) and not source.presumed:
            if not isinstance(source.type, CollectionType) or source.type.kind == "map":
                return unknown_from(source)
            item = unknown_from(source, type=source.type.element)
            result = self._attempt(node.each, {**bindings, _SPLAT_ITEM: item}) or Null()
            return unknown_from(source, type=list_of(result.type))
        if isinstance(source, Unknown) or (isinstance(source, Opaque) and not source.member):
            return replace(opaque_from("splat", source), identity=object())
        items = source.items if isinstance(source, Seq) else (source,)
        results = [self.evaluate(node.each, {**bindings, _SPLAT_ITEM: item}) for item in items]
        is_list = isinstance(source, Seq) and source.kind != "tuple"
        listed = self._budget.made(Seq(tuple(results)), node.span)
        return marked(make_list(results) if is_list else listed, source.sensitive)

    def _splat_item(self, node: syntax.SplatItem, bindings: Bindings) -> Value:
        self._bindings_read += 1
        return bindings[_SPLAT_ITEM]

    def _unary(self, node: syntax.Unary, bindings: Bindings) -> Value:
        return operators.unary(node.operator, self.evaluate(node.operand, bindings))

    def _binary(self, node: syntax.Binary, bindings: Bindings) -> Value:
        def left() -> Value:
            return self.evaluate(node.left, bindings)

        def right() -> Value:
            return self.evaluate(node.right, bindings)

        if node.operator in ("&&", "||"):
            return operators.logical(node.operator, left, right)
        one, two = left(), right()
        if isinstance(one, (Seq, Map)) or isinstance(two, (Seq, Map)):
            self._budget.visit(node.span, one, two)
        return operators.binary(node.operator, one, two)

    def _conditional(self, node: syntax.Conditional, bindings: Bindings) -> Value:
        condition = operators.required(self.evaluate(node.condition, bindings), BOOL, "a condition")
        if isinstance(condition, Bool):
            taken, other = (node.if_true, node.if_false)[:: 1 if condition.truth else -1]
            result = self.evaluate(taken, bindings)
            if not isinstance(result, String):  # nothing unifies a string into another type
                untaken = self._attempt(other, bindings)
                self._budget.visit(node.span, result, untaken)
                result = choices.taken_branch(result, untaken)
            return marked(result, condition.sensitive)
        one, two = self._attempt(node.if_true, bindings), self._attempt(node.if_false, bindings)
        self._budget.visit(node.span, one, two)
        if isinstance(condition, Unknown):
            return choices.unknown_branch(condition, one, two)
        if one is None or two is None:
            return replace(opaque_from("?:", condition, one or two or Null()), identity=object())
        return marked(choices.either(condition, one, two), condition.sensitive)

    def _tuple(self, node: syntax.TupleOf, bindings: Bindings) -> Value:
        items = [self.evaluate(item, bindings) for item in node.items]
        return self._budget.made(Seq(tuple(items), span=node.span), node.span)

    def _object(self, node: syntax.ObjectOf, bindings: Bindings) -> Value:
        items: Any = node.items
        for key, _ in items:
            if type(key) is not syntax.Literal or type(key.value) is not str:
                return self._with_computed_keys(node, bindings)
        entries = {}
        for key, item in items:
            entries[key.value] = self.evaluate(item, bindings)
        return self._budget.made(Map(entries, span=node.span), node.span)

    def _with_computed_keys(self, node: syntax.ObjectOf, bindings: Bindings) -> Value:
        rows = [
            (self._key(key, bindings), self.evaluate(item, bindings)) for key, item in node.items
        ]
        entries = {key.text: item for key, item in rows if isinstance(key, String)}
        keys = [key for key, _ in rows]
        if any(isinstance(key, Unknown) for key in keys):
            return unknown_from(*keys)
        if any(isinstance(key, Opaque) for key in keys):
            self._budget.visit(node.span, *(item for _, item in rows))
            return loops.keyed_opaquely(rows)
        result = Map(entries, span=node.span, sensitive=any(key.sensitive for key in keys))
        return self._budget.made(result, node.span)

    def _key(self, expression: Expression, bindings: Bindings) -> Value:
        key = self.evaluate(expression, bindings)
        return key if isinstance(key, String) else operators.required(key, STRING, "a key")

    def _call(self, node: syntax.Call, bindings: Bindings) -> Value:
        if not bindings:
            return self._called(node, bindings)
        if id(node) in self._invariants:
            return self._invariants[id(node)][1] or self._called(node, bindings)
        before = self._bindings_read, self._assumptions
        result = self._called(node, bindings)
        if before == (self._bindings_read, self._assumptions):
            self._invariants[id(node)] = node, None if gaps(result) else result
        return result

    def _called(self, node: syntax.Call, bindings: Bindings) -> Value:
        name = node.name.removeprefix("core::")
        if name == "try":
            return self._try(node.arguments, bindings)
        if name == "can" and len(node.arguments) == 1:
            return self._can(node.arguments[0], bindings)
        if name == "convert" and len(node.arguments) == 2:
            value = self.evaluate(node.arguments[0], bindings)
            converted = convert_to(value, node.arguments[1], lambda n: self.evaluate(n, bindings))
            return self._budget.made(converted, node.span)
        arguments = [self.evaluate(argument, bindings) for argument in node.arguments]
        if node.expand_last:
            last = arguments.pop()
            if isinstance(last, Unknown):
                return unknown_from(last)
            if isinstance(last, Opaque):
                return opaque_from(f"{name}...", *arguments, last)
            if not isinstance(last, Seq):
                raise EvalError("the argument before ... must be a list, set or tuple")
            arguments += [marked(item, last.sensitive) for item in last.items]
        if name not in _SHALLOW:
            self._budget.visit(node.span, *arguments)
        site = functions.CallSite(node.span, self._files, self.render, self._budget)
        result = functions.call(node.name, arguments, site)
        if name in _SHALLOW and isinstance(result, (Unknown, Opaque)):
            self._budget.visit(node.span, *arguments)
        return self._budget.made(result, node.span)

    def _try(self, expressions: Sequence[Expression], bindings: Bindings) -> Value:
        last_error = EvalError("try needs an argument")
        for position, expression in enumerate(expressions):
            try:
                value, may_fail = self._tentatively(expression, bindings)
            except EvalError as error:
                last_error = error
                continue
            if not may_fail or position == len(expressions) - 1:
                return choices.attempted(value)
            others = [self._attempt(other, bindings) for other in expressions[position + 1 :]]
            return opaque_from("try", value, *(other for other in others if other is not None))
        raise last_error

    def _can(self, expression: Expression, bindings: Bindings) -> Value:
        try:
            value, may_fail = self._tentatively(expression, bindings)
        except EvalError:
            return Bool(False)
        result = choices.attempted(value)
        if may_fail or (result is not value and isinstance(result, Opaque)):
            return opaque_from("can", value, type=BOOL, not_null=True)
        if isinstance(result, Unknown):
            return unknown_from(result, type=BOOL, not_null=True)
        return Bool(True)

    def _tentatively(self, expression: Expression, bindings: Bindings) -> tuple[Value, bool]:
        """The value, and whether Terraform, which sees more than we do, might fail on it."""
        before = self._assumptions
        value = self.evaluate(expression, bindings)
        self._budget.visit(expression.span, value)
        blind = isinstance(value, Opaque) and not value.member and not value.parts
        return value, blind or self._assumptions > before

    def render(self, template: String, variables: Mapping[str, Value]) -> Value:
        if self._template_depth >= DEEPEST_TEMPLATE_CALL:
            message = f"templates call each other more than {DEEPEST_TEMPLATE_CALL} deep"
            raise EvalError(message, kind="limit")
        path = template.lines.path if template.lines and template.lines.lines is None else ""
        try:
            parsed = _parsed_template(template.text, path)
        except TooLargeError as error:
            raise EvalError(error.message, kind="limit") from None
        except InputError as error:
            source = error.span if path else None
            raise EvalError(f"the template does not parse: {error}", source=source) from None
        inner = Evaluator(ClosedScope(), self._files, self._budget, self._template_depth + 1)
        try:
            return inner.evaluate(parsed, variables)
        except LimitError as error:
            raise LimitError(error.message, error.span if path else template.span) from None
        except EvalError as error:
            error.source, error.span = error.source or (error.span if path else None), None
            raise


_parsed_template = lru_cache(maxsize=512)(parse_template)

_HANDLERS: dict[type, Callable[[Evaluator, Any, Bindings], Value]] = {
    syntax.Literal: Evaluator._literal,
    syntax.Template: Evaluator._template,
    syntax.TemplateFor: Evaluator._for,
    syntax.For: Evaluator._for,
    syntax.Name: Evaluator._reference,
    syntax.GetAttr: Evaluator._reference,
    syntax.Index: Evaluator._index,
    syntax.Splat: Evaluator._splat,
    syntax.SplatItem: Evaluator._splat_item,
    syntax.Unary: Evaluator._unary,
    syntax.Binary: Evaluator._binary,
    syntax.Conditional: Evaluator._conditional,
    syntax.TupleOf: Evaluator._tuple,
    syntax.ObjectOf: Evaluator._object,
    syntax.Call: Evaluator._call,
}
