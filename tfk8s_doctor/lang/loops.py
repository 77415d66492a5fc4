"""`for` expressions and directives."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import TypeAlias

from tfk8s_doctor.hcl.syntax import Expression, For, TemplateFor
from tfk8s_doctor.lang.budget import Budget
from tfk8s_doctor.lang.choices import some_of
from tfk8s_doctor.lang.convert import elements, type_name
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.operators import required
from tfk8s_doctor.lang.templates import concatenate
from tfk8s_doctor.lang.types import BOOL, STRING
from tfk8s_doctor.lang.values import (
    FALSE,
    TRUE,
    Map,
    Null,
    Opaque,
    Seq,
    String,
    Unknown,
    Value,
    gaps,
    holds_sensitive,
    marked,
    origins_of,
    untyped_from,
)

Bindings: TypeAlias = Mapping[str, Value]
Evaluate: TypeAlias = Callable[[Expression, Bindings], Value]


def run(loop: For | TemplateFor, bindings: Bindings, evaluate: Evaluate, budget: Budget) -> Value:
    collection = evaluate(loop.collection, bindings)
    turns = len(collection.items) if isinstance(collection, Seq) else 0
    budget.enter_loop(len(collection.entries) if isinstance(collection, Map) else turns, loop.span)
    try:
        if isinstance(loop, TemplateFor):
            return budget.made(_repeat_template(loop, collection, bindings, evaluate), loop.span)
        return budget.made(_collect(loop, collection, bindings, evaluate), loop.span)
    finally:
        budget.leave_loop()


def _repeat_template(
    loop: TemplateFor, collection: Value, bindings: Bindings, evaluate: Evaluate
) -> Value:
    if isinstance(collection, (Unknown, Opaque)):
        return replace(_undecided(collection), type=STRING)
    parts = [
        (evaluate(loop.body, inner), loop.span) for inner in _turns(loop, collection, bindings)
    ]
    return marked(concatenate(parts, loop.span), collection.sensitive)


def _collect(loop: For, collection: Value, bindings: Bindings, evaluate: Evaluate) -> Value:
    if isinstance(collection, (Unknown, Opaque)):
        return _undecided(collection)
    rows: list[tuple[Value, Value]] = []
    doubts: list[Value] = []  # conditions that only we cannot decide
    sensitive = collection.sensitive
    for inner in _turns(loop, collection, bindings):
        kept: Value = TRUE
        if loop.condition is not None:
            kept = required(evaluate(loop.condition, inner), BOOL, "the condition of a for")
        sensitive = sensitive or kept.sensitive
        if isinstance(kept, Unknown):
            return untyped_from(kept)
        if isinstance(kept, Opaque):
            doubts.append(kept)
        if kept != FALSE and (row := _row(loop, inner, evaluate, surely=kept == TRUE)):
            if isinstance(row[0], Unknown) and kept == TRUE:
                return untyped_from(row[0])
            rows.append(row)
    result = _assemble(loop, rows, surely=not doubts)
    if doubts and isinstance(result, (Seq, Map)):
        result = some_of(result, doubts)
    return marked(result, sensitive or any(key.sensitive for key, _ in rows))


def _turns(loop: For | TemplateFor, collection: Value, outer: Bindings) -> Iterator[Bindings]:
    if not isinstance(collection, (Seq, Map)):
        what = "null" if isinstance(collection, Null) else f"a {type_name(collection)}"
        raise EvalError(f"a for cannot go over {what}", loop.collection.span)
    for key, item in elements(collection):
        inner = {**outer, loop.value_name: marked(item, collection.sensitive)}
        if loop.key_name:
            inner[loop.key_name] = marked(key, collection.sensitive)
        yield inner


def _row(
    loop: For, inner: Bindings, evaluate: Evaluate, surely: bool
) -> tuple[Value, Value] | None:
    try:
        key: Value = TRUE
        if loop.key is not None:
            key = required(evaluate(loop.key, inner), STRING, "the key of a for")
        return key, evaluate(loop.value, inner)
    except EvalError:
        if surely:
            raise
        return None


def _assemble(loop: For, rows: list[tuple[Value, Value]], surely: bool) -> Value:
    if loop.key is None:
        return Seq(tuple(item for _, item in rows), span=loop.span)
    groups: dict[str, list[Value]] = {}
    for key, item in rows:
        if not isinstance(key, String):
            return keyed_opaquely(rows)
        if key.text in groups and surely and not loop.grouped:
            shown = "the same key" if key.sensitive else f'the key "{key.text}"'
            raise EvalError(f"two items of this for have {shown}", loop.key.span)
        groups.setdefault(key.text, []).append(item)
    entries = {
        key: Seq(tuple(items)) if loop.grouped else items[0] for key, items in groups.items()
    }
    return Map(entries, span=loop.span)


def keyed_opaquely(rows: list[tuple[Value, Value]]) -> Opaque:
    """An object with keys that we cannot see. It still offers its rows as candidates."""
    keys = [key for key, _ in rows]
    named = {key.text: item for key, item in rows if isinstance(key, String)}
    candidates = {
        key.text if isinstance(key, String) else f"?{position}": item
        for position, (key, item) in enumerate(rows)
    }
    return replace(some_of(Map(candidates), keys), member=named.get)


def _undecided(collection: Unknown | Opaque) -> Unknown | Opaque:
    if isinstance(collection, Unknown):
        return untyped_from(collection)
    # The body may use anything in scope, so no two such results are known to be equal.
    sensitive = holds_sensitive(collection)
    return Opaque(object(), origins_of(gaps(collection)), not_null=True, sensitive=sensitive)
