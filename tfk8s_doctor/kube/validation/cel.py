"""A CRD's x-kubernetes-validations. This module is slow to import."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

from celpy import celtypes, evaluation
from celpy.celparser import CELParser
from celpy.evaluation import Activation, CELEvalError, Evaluator

from tfk8s_doctor.kube.schema import LIST_TYPE, RULES, Node
from tfk8s_doctor.kube.validation.cel_library import FUNCTIONS, GiveUp, UnorderedList
from tfk8s_doctor.kube.validation.field import GAP, TOO_COSTLY, Field

MOST_STEPS = 200_000  # parts of rules that are evaluated, for one object
LONGEST_RULE = 10_000
_WORD = re.compile(r"\w+")
_ESCAPES = {"underscores": "__", "dot": ".", "dash": "-", "slash": "/"}
# With one child, these nodes of the syntax tree only slow the evaluation down.
_LEVELS = "expr conditionalor conditionaland relation addition multiplication unary member".split()
_FAILED = CELEvalError()
_LITERAL = ("primary", "literal", "list_lit", "exprlist")
_FORMATS: dict[str, Callable[[str], Any]] = {
    "byte": lambda text: celtypes.BytesType(base64.b64decode(text)),
    "date": celtypes.TimestampType,
    "date-time": celtypes.TimestampType,
    "duration": celtypes.DurationType,
}

# The library subscripts types with this alias as it evaluates, only to call cast(). Hashing the
# long union that it stands for takes a third of the time.
vars(evaluation)["Result"] = object


def check_rules(ruled: Iterable[tuple[Field, Node]]) -> None:
    spent = 0
    for field, node in ruled:
        # Whether the server sees a status depends on the CRD's subresources.
        data = field.data if field.path else field.data | {"status": GAP}
        hiding = set(_names_of_gaps(data, node, None))
        present, subjects = frozenset(_keys_in(data)), dict[frozenset[str], str]()
        for rule in node[RULES]:
            words = _words(rule["rule"])
            is_transition = "oldSelf" in words and not rule.get("optionalOldSelf")
            if is_transition or None in hiding or hiding & words:
                continue
            # Objects mostly agree in what one rule names, so that is tried first.
            if (named := words & present) not in subjects:
                subjects[named] = _subject(data, node, named)
            holds, steps = _holds(rule["rule"], subjects[named])
            if holds is None and steps <= MOST_STEPS:
                holds, steps = _holds(rule["rule"], _subject(data, node))
            if (spent := spent + steps) > MOST_STEPS:
                field.verdict.unchecked.append(TOO_COSTLY)
                return
            if holds is None:
                field.verdict.unchecked.append(
                    f"a CEL rule of its CRD cannot be evaluated at {field.name}"
                )
            elif not holds:
                _refuse(field, rule)


def allows_change(rule: str, node: Node, old: Any, new: Any) -> bool | None:
    """For a rule that names `oldSelf`. None where we cannot tell."""
    hiding = {name for data in (old, new) for name in _names_of_gaps(data, node, None)}
    if None in hiding or hiding & _words(rule):
        return None
    return _holds(rule, _subject(new, node), _subject(old, node))[0]


def _refuse(field: Field, rule: Node) -> None:
    text, message = " ".join(rule["rule"].split()), " ".join(str(rule.get("message", "")).split())
    problem = f"breaks a rule of its CRD: {(message or text).rstrip('.')}"
    advice = f"Make this hold: {text}" if message and len(text) <= 200 else "Change it to fit."
    says = "" if "messageExpression" in rule else message or f"failed rule: {text}"
    field.refuse(problem, advice, says)


def _names_of_gaps(data: object, node: Node, above: str | None) -> Iterator[str | None]:
    """A rule can reach a gap only by naming the field that holds it. None: it need name none."""
    if data is GAP:
        yield above
    elif isinstance(data, list):
        for item in data:
            yield from _names_of_gaps(item, node.get("items", {}), above)
    elif isinstance(data, dict):
        other = node.get("additionalProperties")
        for key, item in data.items():
            inner = other or node.get("properties", {}).get(key, {})
            yield from _names_of_gaps(item, inner, above if other is not None else key)


def _keys_in(data: object) -> Iterator[str]:
    if isinstance(data, dict):
        yield from data
        data = list(data.values())
    for item in data if isinstance(data, list) else ():
        yield from _keys_in(item)


@lru_cache(maxsize=4096)
def _words(rule: str) -> frozenset[str]:
    return frozenset(map(_unescaped, _WORD.findall(rule)))


def _unescaped(name: str) -> str:
    """A rule spells x-y as x__dash__y, and a keyword such as namespace as __namespace__."""
    return re.sub(r"__([a-z]+?)__", lambda found: _ESCAPES.get(found[1], found[1]), name)


def _subject(data: Any, node: Node, named: frozenset[str] | None = None) -> str:
    """As JSON, so that equal subjects are evaluated once."""
    return json.dumps(_typed(data, node, named), sort_keys=True)


def _typed(data: Any, node: Node, named: frozenset[str] | None) -> list[Any]:
    """With its type beside each value. Of a field that is not named, only a gap is left."""
    if isinstance(data, dict):
        fields, other = node.get("properties", {}), node.get("additionalProperties", {})
        given = ((key, item) for key, item in data.items() if item is not None or other)
        if named is not None:
            given = ((k, GAP if k in fields and k not in named else item) for k, item in given)
        return ["map", {key: _typed(item, fields.get(key, other), named) for key, item in given}]
    if isinstance(data, list):
        kind = "unordered" if node.get(LIST_TYPE) in ("set", "map") else "list"
        return [kind, [_typed(item, node.get("items", {}), named) for item in data]]
    if data is GAP:
        return ["gap", None]
    if isinstance(data, str) and node.get("format") in _FORMATS:
        return [node["format"], data]
    return ["float" if node.get("type") == "number" else type(data).__name__, data]


@lru_cache(maxsize=16)
def _given(subject: str, earlier: str | None) -> Activation:
    """The rules of one field come in a row, and none changes its subject."""
    given = {"self": subject} | ({"oldSelf": earlier} if earlier else {})
    activation = _activation().clone()
    activation.identifiers.load_values({k: _value(*json.loads(v)) for k, v in given.items()})
    return activation


def _value(kind: str, data: Any) -> Any:
    match kind:
        case "map":
            return celtypes.MapType({celtypes.StringType(k): _value(*v) for k, v in data.items()})
        case "list":
            return celtypes.ListType(_value(*item) for item in data)
        case "unordered":
            return UnorderedList(_value(*item) for item in data)
        case "gap":
            return _Unseen()
    plain = {
        "str": celtypes.StringType,
        "int": celtypes.IntType,
        "float": celtypes.DoubleType,
        "bool": celtypes.BoolType,
    }
    try:
        return None if data is None else (plain | _FORMATS)[kind](data)
    except ValueError:
        return _Unseen()


class _Unseen:
    """Ends a rule that compares a whole object with a gap in it."""

    def __eq__(self, other: object) -> bool:
        raise GiveUp

    __ne__ = __eq__


class _Limited(Evaluator):
    """Counts cost. Each loop has its own, and each turn costs its whole body."""

    def __init__(self, ast: Any, activation: Activation, outermost: _Limited | None = None) -> None:
        super().__init__(ast, activation)
        self.outermost = outermost or self
        self.steps = 0
        self._size = ast.size
        self.failures: set[bool] = set()  # for each, whether it is the read of an absent field
        self._failed_below = False

    def sub_evaluator(self, ast: Any) -> Evaluator:
        return _Limited(ast, self.activation, self.outermost)

    def visit(self, tree: Any) -> Any:
        """Notes where a failure starts: the library also fails on what it does not support."""
        if tree.constant is not None:
            return tree.constant
        top = self.outermost
        beside, top._failed_below = top._failed_below, False
        result: Any = _FAILED
        try:
            result = getattr(self, tree.data)(tree)
        finally:
            parts = result if type(result) is list else (result,)  # an operator has its operands
            if (failed := CELEvalError in map(type, parts)) and not top._failed_below:
                top.failures.add(tree.data == "member_dot" and KeyError in result.args)
            top._failed_below = beside or failed
        return result

    def visit_children(self, tree: Any) -> list[Any]:
        """The library's own passes through four more calls for each."""
        return [part if isinstance(part, str) else self.visit(part) for part in tree.children]

    def evaluate(self, context: Any = None) -> Any:
        self.outermost.steps += self._size
        if self.outermost.steps > MOST_STEPS:
            raise GiveUp
        return super().evaluate(context)


@lru_cache(maxsize=1 << 14)
def _holds(rule: str, subject: str, earlier: str | None = None) -> tuple[bool | None, int]:
    """With the steps that it took."""
    evaluator = result = None
    # The library raises many kinds of exception, and none is a verdict.
    with suppress(Exception, GiveUp):
        evaluator = _Limited(_parsed(rule), _given(subject, earlier))
        try:
            result = evaluator.evaluate()
        except CELEvalError:
            # The server counts a rule that reads an absent field as broken.
            result = False if evaluator.failures == {True} else None
    holds = bool(result) if isinstance(result, (bool, celtypes.BoolType)) else None
    return holds, evaluator.steps if evaluator else 0


@cache
def _activation() -> Activation:
    types = {"null_type": type(None), "int": celtypes.IntType, "string": celtypes.StringType}
    return Activation(annotations=dict(types), functions=FUNCTIONS)


@lru_cache(maxsize=4096)
def _parsed(rule: str) -> Any:
    if len(rule) > LONGEST_RULE:
        raise GiveUp
    return _simplified(CELParser().parse(rule))


def _simplified(tree: Any) -> Any:
    if not hasattr(tree, "children"):
        return tree
    tree.data = str(tree.data)  # a token is slow to compare
    tree.children = [_simplified(child) for child in tree.children]
    if tree.data == "member_dot":
        name = tree.children[1]
        tree.children[1] = name.update(value=_unescaped(name.value))
    if tree.data in _LEVELS and len(tree.children) == 1:
        return tree.children[0]
    tree.size = 1 + sum(getattr(child, "size", 1) for child in tree.children)
    tree.constant = _constant(tree)
    return tree


def _constant(tree: Any) -> Any:
    """The value of a literal or of a list of them, which need not be read again each time."""
    if tree.data == "primary" and all(part.data in _LITERAL for part in tree.iter_subtrees()):
        with suppress(Exception):  # it fails again if the rule gets to it
            return Evaluator(tree, _activation()).evaluate()
    return None
