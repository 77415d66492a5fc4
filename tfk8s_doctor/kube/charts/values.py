"""Helm values: trees of which any part may be opaque, and how Helm merges them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from tfk8s_doctor.kube.charts.set_syntax import HIDDEN, parse_assignments
from tfk8s_doctor.lang.codecs.yaml import Dialect, decode_documents
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.types import DYNAMIC
from tfk8s_doctor.lang.values import (
    NULL,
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
    ValuePath,
    holds_sensitive,
    joined,
    marked,
    opaque_from,
    walk,
)
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple

NO_VALUES = Map({})
_PARSED_TYPES = (String(""), String("auto"), String("string"))


@fast_dataclass
class SetValue:
    """An entry of `set`, `set_list` (its value is a list) or `set_sensitive`."""

    name: Value
    value: Value
    type: Value = NULL


@fast_dataclass
class _Overlay:
    """Keys set on top of something opaque. It stays one layer deep, however many are set."""

    under: Value
    entries: Mapping[str, Value]

    def __call__(self, key: str) -> Value | None:
        return self.entries.get(key) or child(self.under, key)


def release_values(values: Value, sets: Sequence[SetValue]) -> Value:
    """A Map, or an Opaque whose `member` gives the keys that were set after something opaque.

    The provider applies `set`, then `set_list`, then `set_sensitive`: pass them in that order.
    """
    merged: Value = NO_VALUES
    try:
        for text in values.items if isinstance(values, Seq) else (values,):
            merged = merge(merged, parse_values(marked(text, values.sensitive)))
        for entry in sets:
            merged = _apply(merged, entry)
    except RecursionError:
        return _unreadable(values)
    return merged


class BlockedEntry(NamedTuple):
    position: int
    wanted: str  # "map" or "list"
    by_entry: bool  # an earlier entry, and not `values`, put the value there


def blocked_entry(values: Value, sets: Sequence[SetValue]) -> BlockedEntry | None:
    """The first that goes below a value of another shape, at which Helm's parser gives up."""
    tree = given = release_values(values, ()) if sets else NO_VALUES
    for position, entry in enumerate(sets):
        is_typed = isinstance(entry.type, Null) or entry.type in _PARSED_TYPES
        is_parsed = isinstance(entry.name, String) and is_typed
        for path, _ in (assignments_of(entry) or ()) if is_parsed else ():
            if wanted := _shape_wanted(tree, path):
                return BlockedEntry(position, wanted, _shape_wanted(given, path) is None)
        try:
            tree = _apply(tree, entry)
        except RecursionError:
            break
    return None


def _shape_wanted(tree: Value | None, path: ValuePath) -> str | None:
    """Up to the first index: Helm replaces some items of a list that do not fit."""
    for step in path:
        if tree is None or isinstance(tree, (Opaque, Unknown)):
            break
        if isinstance(step, int):
            return None if isinstance(tree, Seq) else "list"
        if not isinstance(tree, Map):
            return "map"
        tree = tree.entries.get(step)
    return None


def set_paths(sets: Sequence[SetValue]) -> list[ValuePath]:
    """Where the entries put a value that Helm's own parser has typed."""
    parsed = (assignments_of(entry) for entry in sets if entry.type != String("literal"))
    return [
        (*path, *below)
        for assignments in parsed
        for path, value in assignments or ()
        for below, _ in walk(value)
    ]


def assignments_of(entry: SetValue) -> list[tuple[ValuePath, Value]] | None:
    """None if Helm refuses the entry."""
    pieces = [*_pieces(entry.name), "=", *_value_pieces(entry.value)]
    return parse_assignments(pieces, typed=entry.type != String("string"))


def parse_values(text: Value) -> Value:
    """One values file. It is opaque if it is not valid."""
    if isinstance(text, Null):
        return NO_VALUES
    if not isinstance(text, (String, Opaque)):
        return _unreadable(text)
    try:
        documents = decode_documents(text, Dialect.KUBERNETES)
    except EvalError:
        documents = None
    if documents is None:
        return _unreadable(text)
    if not documents or isinstance(documents[0], Null):
        return NO_VALUES
    return documents[0] if isinstance(documents[0], (Map, Opaque)) else _unreadable(text)


def child(tree: Value, key: str) -> Value | None:
    """None if the key is surely absent."""
    found: Value | None = None
    if isinstance(tree, Map):
        found = tree.entries.get(key)
    elif isinstance(tree, Opaque) and tree.member:
        found = tree.member(key)
    if found is None and isinstance(tree, (Opaque, Unknown)):
        return opaque_from("index", tree, String(key))
    if isinstance(found, Unknown):
        found = opaque_from("unknown", found)
    return None if found is None else marked(found, tree.sensitive)


def merge(base: Value | None, over: Value, *, null_deletes: bool = False) -> Value:
    """Maps merge key by key, and anything else replaces. A null deletes a chart's default."""

    def merged(key: str) -> Value | None:
        under, above = child(base or NULL, key), child(over, key)
        return under if above is None else merge(under, above, null_deletes=null_deletes)

    if isinstance(over, Unknown):
        return opaque_from("unknown", over)
    if not isinstance(base, (Map, Opaque, Unknown)):
        return over
    if isinstance(over, Map) and not over.entries:
        return base
    if isinstance(over, Map) and isinstance(base, Map):
        entries = {key: merged(key) or NULL for key in {**base.entries, **over.entries}}
        for key in base.entries.keys() & over.entries.keys() if null_deletes else ():
            if isinstance(entries[key], Null):
                del entries[key]
        return Map(entries)
    if isinstance(over, Map) or (isinstance(over, Opaque) and over.member):
        return _partly_known(opaque_from("merge", base, over), merged)
    return over


def with_key(tree: Value | None, key: str, value: Value) -> Value:
    """The tree with one key replaced whole."""
    if isinstance(tree, (Opaque, Unknown)):
        earlier = tree.member if isinstance(tree.member, _Overlay) else _Overlay(tree, {})
        overlay = _Overlay(earlier.under, {**earlier.entries, key: value})
        return _partly_known(opaque_from("set", overlay.under, Map(overlay.entries)), overlay)
    if isinstance(tree, Map):
        kept = {name: marked(item, tree.sensitive) for name, item in tree.entries.items()}
        return Map({**kept, key: value})
    return Map({key: value})


def _partly_known(whole: Opaque, member: Callable[[str], Value | None]) -> Opaque:
    # Each member has its own mark: one secret must not make a secret of every switch.
    return replace(whole, not_null=True, member=member, sensitive=False)


def _unreadable(*causes: Value) -> Opaque:
    hidden = opaque_from("values", *causes)
    reason = Origin("other", "values", "cannot be read as Helm values", causes[0].span)
    return replace(hidden, origins=hidden.origins or (reason,))


def _apply(tree: Value, entry: SetValue) -> Value:
    if isinstance(entry.name, Null):
        return tree
    mode = _pieces(entry.type)
    if mode == ["literal"] and isinstance(entry.name, String):
        # The provider reads "name: value" as YAML, so the name is one key, dots and all.
        document = parse_values(joined(["value: ", *_pieces(entry.value)]))
        literal = marked(child(document, "value") or NULL, entry.value.sensitive)
        return with_key(tree, entry.name.text, literal)
    assignments = assignments_of(entry)
    if assignments is None:
        return _unreadable(entry.name, entry.value, tree)
    for path, value in assignments:
        if value is HIDDEN or any(isinstance(piece, Opaque) for piece in mode):
            value = opaque_from("set", entry.name, entry.value, entry.type)
        elif isinstance(value, Opaque) and not value.parts and mode != ["string"]:
            value = replace(value, type=DYNAMIC, member=None)  # "true" would become a bool
        value = replace(value, span=entry.value.span or entry.name.span)
        tree = _put(tree, path, marked(value, holds_sensitive(entry.name, entry.value)))
    return tree


def _put(tree: Value | None, path: ValuePath, value: Value) -> Value:
    if not path:
        return value
    step, rest = path[0], path[1:]
    if isinstance(step, str):
        return with_key(tree, step, _put(child(tree or NULL, step), rest, value))
    if isinstance(tree, (Opaque, Unknown)):
        return opaque_from("set", tree, Number(step), _put(None, rest, value))
    items = list(tree.items if isinstance(tree, Seq) else ())
    items += [NULL] * (step + 1 - len(items))
    items[step] = _put(items[step], rest, value)
    return Seq(tuple(items), sensitive=tree is not None and tree.sensitive)


def _value_pieces(value: Value) -> list[str | Opaque]:
    if not isinstance(value, Seq):
        return _pieces(value)
    items = [item for item in value.items if not isinstance(item, Null)]
    return ["{", *[piece for item in items for piece in (",", *_pieces(item))][1:], "}"]


def _pieces(value: Value) -> list[str | Opaque]:
    """The value as Terraform would turn it into a string."""
    match value:
        case Null():
            return []
        case String():
            return [value.text]
        case Bool():
            return ["true" if value.truth else "false"]
        case Number(number=int()):
            return [str(value.number)]
        case Number():
            return [str(float(value.number))]
        case Opaque():
            return list(value.parts) or [value]
    return [opaque_from("unknown", value)]
