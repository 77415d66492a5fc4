"""Traces the edited value through an expression. Only passing it on is harmless."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from tfk8s_doctor.hcl import syntax
from tfk8s_doctor.hcl.syntax import Call, Expression, For, Literal
from tfk8s_doctor.hcl.walk import as_traversal, children
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.remedy.edits.flow.routes import (
    Route,
    Routes,
    RouteStep,
    UsedElsewhereError,
    below,
    is_in_collection,
    is_text,
    may_be,
)

_PASSING = {"try", "coalesce", "merge", "sensitive", "nonsensitive", "tomap", "tostring"}
_REORDERING = {"concat", "coalescelist", "compact", "reverse", "slice", "tolist", "values"}
_TRIMMING = {"trimspace", "chomp"}
_Bound = Mapping[str, Routes]  # by the variable of a loop, or "" for the item of a splat
_Steps = tuple[str | int, ...]


class ValueTracer(NamedTuple):
    written: Callable[[Expression], Routes]  # where the value is written in this very node
    referred: Callable[[_Steps], tuple[Routes, _Steps]]  # what is named, and the steps left
    is_dropped: bool  # the edit deletes its key

    def routes(self, node: Expression, bound: _Bound) -> Routes:
        """Raises UsedElsewhereError."""
        if found := self.written(node):
            return found
        if steps := as_traversal(node):
            first = str(steps[0])
            found, rest = (bound[first], steps[1:]) if first in bound else self.referred(steps)
            for step in rest:
                found = self._at(found, step)
            return found
        if isinstance(node, For):
            return self._looped(node, bound)
        if isinstance(node, syntax.Splat):
            source = self.routes(node.source, bound)
            items = source | self._at(source, RouteStep.ITEM)  # anything but a list is its own item
            return below(RouteStep.ITEM, self.routes(node.each, {**bound, "": items}))
        if isinstance(node, syntax.SplatItem):
            return bound[""]
        inner = [self.routes(child, bound) for child in children(node)]
        return self._combined(node, inner) if any(inner) else set()

    def _combined(self, node: Expression, inner: list[Routes]) -> Routes:
        if isinstance(node, syntax.GetAttr):
            return self._at(inner[0], node.name)
        if isinstance(node, syntax.Index) and not inner[1]:
            return self._at(inner[0], _key(node.key))
        if isinstance(node, syntax.TupleOf):
            return {(at, *route) for at, routes in enumerate(inner) for route in routes}
        if isinstance(node, syntax.ObjectOf) and not any(inner[::2]):
            pairs = zip(node.items, inner[1::2], strict=True)
            return {(_key(key), *route) for (key, _), routes in pairs for route in routes}
        if isinstance(node, syntax.Conditional) and not inner[0]:
            return inner[1] | inner[2]
        if isinstance(node, syntax.Binary) and _tests_presence(node):
            return set()
        if isinstance(node, Call):
            if node.expand_last:
                inner[-1] = self._at(inner[-1], RouteStep.ITEM)
            return self._returned(node, inner)
        raise UsedElsewhereError

    def _returned(self, call: Call, inner: list[Routes]) -> Routes:
        name, given = call.name.rpartition("::")[2], Routes().union(*inner)
        if name in _PASSING or (name in _TRIMMING and all(map(is_text, given))):
            return given
        if name in _REORDERING or (name == "toset" and all(map(can_be_in_set, given))):
            return below(RouteStep.ITEM, self._at(given, RouteStep.ANY))
        if name == "flatten":
            return below(RouteStep.ITEM, set(map(_unnested, given)))
        if name == "lookup" and inner[1:] and not inner[1]:
            return self._at(inner[0], _key(call.arguments[1])).union(*inner[2:])
        if name in ("element", "one") and not any(inner[1:]):
            return self._at(given, RouteStep.ITEM)
        if name == "can" or (name in ("length", "keys") and all(map(self._is_deep, given))):
            return set()
        if name in ("yamlencode", "jsonencode"):
            return below(RouteStep.TEXT, given)
        if all(map(is_text, given)):
            return _from_text(name, call, given)
        raise UsedElsewhereError

    def _is_deep(self, route: Route) -> bool:
        """Whether the edit leaves the keys of the whole as they are."""
        return is_in_collection(route[self.is_dropped :]) and not is_text(route)

    def _looped(self, loop: For, bound: _Bound) -> Routes:
        items = self._at(self.routes(loop.collection, bound), RouteStep.ANY)
        bound = {**bound, loop.key_name or loop.value_name: set(), loop.value_name: items}
        if any(self.routes(part, bound) for part in (loop.key, loop.condition) if part):
            raise UsedElsewhereError
        values = self.routes(loop.value, bound)
        values = below(RouteStep.ITEM, values) if loop.grouped else values
        return below(RouteStep.ANY if loop.key else RouteStep.ITEM, values)

    def _at(self, routes: Routes, key: str | int | RouteStep) -> Routes:
        if self.is_dropped and (key,) in routes and not isinstance(key, RouteStep):
            raise UsedElsewhereError  # it asks for the key that is to go
        return {one[1:] for one in routes if is_in_collection(one) and may_be(one[0], key)}


def can_be_in_set(route: Route) -> bool:
    """Text in a set is its own key, so to edit it would change an address."""
    return is_in_collection(route[1:])


def _key(key: Expression) -> str | int | RouteStep:
    if isinstance(key, Literal) and isinstance(key.value, (str, int)):
        return key.value
    return RouteStep.ANY


def _tests_presence(test: syntax.Binary) -> bool:
    sides = (side for side in (test.left, test.right) if isinstance(side, Literal))
    return test.operator in ("==", "!=") and any(side.value in (None, "") for side in sides)


def _unnested(route: Route) -> Route:
    while route and (route[0] is RouteStep.ITEM or isinstance(route[0], int)):
        route = route[1:]
    return route


def _from_text(name: str, call: Call, texts: Routes) -> Routes:
    decoded = {route[1:] for route in texts} - {(RouteStep.SEPARATOR,)}
    if name in ("yamldecode", "jsondecode", "manifest_decode"):
        return decoded
    if name == "manifest_decode_multi":
        return below(RouteStep.ITEM, decoded)
    cuts_documents = name == "split" and "---" in str(_key(call.arguments[0]))
    if cuts_documents and len(decoded) == len(texts):
        return below(RouteStep.ITEM, texts)
    if name == "replace" and len(decoded) == len(texts):  # of a placeholder, as in a template
        return texts
    raise UsedElsewhereError
