"""Where an argument differs from what the state recorded for it."""

import json
from collections.abc import Iterator

from tfk8s_doctor.kube.contents.quantity import canonical
from tfk8s_doctor.lang.convert import to_text
from tfk8s_doctor.lang.values import (
    NULL,
    Bool,
    Map,
    Null,
    Number,
    Opaque,
    Seq,
    String,
    Unknown,
    Value,
    ValuePath,
    gaps,
)


def differs(new: Value, old: Value, *, exact: bool, whole: bool) -> bool:
    return any(True for _ in differences(new, old, (), exact=exact, whole=whole))


def differences(
    new: Value, old: Value, path: ValuePath, *, exact: bool, whole: bool
) -> Iterator[ValuePath]:
    """`whole`: the provider adds nothing of its own. Not `exact`: it may also respell values."""
    if new is old:
        return
    if isinstance(new, Map) and isinstance(old, Seq) and len(old.items) == 1:
        old, path = old.items[0], (*path, 0)  # a nested block, written as an object in JSON
    if isinstance(new, Map) and isinstance(old, Map):
        for key in {**new.entries, **(old.entries if whole else {})}:
            now, before = new.entries.get(key, NULL), old.entries.get(key, NULL)
            yield from differences(now, before, (*path, key), exact=exact, whole=whole)
    elif isinstance(new, Seq) and isinstance(old, Seq):
        yield from _in_sequences(new, old, path, exact=exact, whole=whole)
    elif _leaves_differ(new, old, exact=exact, whole=whole):
        yield path


def _leaves_differ(new: Value, old: Value, *, exact: bool, whole: bool) -> bool:
    if isinstance(new, Unknown) and isinstance(old, Opaque):
        return whole and not new.presumed and all(origin.certain for origin in new.origins)
    if isinstance(new, Opaque) or isinstance(old, (Opaque, Unknown)):
        return False
    if isinstance(new, Unknown):
        return not new.presumed or exact
    if isinstance(new, Null):
        return whole and not isinstance(old, Null)
    if isinstance(old, Null):  # a write-only argument is never recorded
        return whole or (exact and not is_empty(new))
    if isinstance(new, (String, Number, Bool)) and isinstance(old, (String, Number, Bool)):
        now, before = to_text(new), to_text(old)
        if now == before or (not whole and _same_quantity(now, before)):
            return False
        return exact or not _respelt(now, before)
    return whole


def _in_sequences(
    new: Seq, old: Seq, path: ValuePath, *, exact: bool, whole: bool
) -> list[ValuePath]:
    if len(new.items) != len(old.items):
        grown = len(set(new.items)) > len(old.items)
        return [path] if whole or grown or (exact and not gaps(new)) else []
    in_order = [
        changed
        for at, (now, before) in enumerate(zip(new.items, old.items, strict=True))
        for changed in differences(now, before, (*path, at), exact=exact, whole=whole)
    ]
    if not in_order or len(new.items) == 1 or (whole and new.kind != "set"):
        return in_order
    # The provider may keep it as a set.
    has_new_item = any(
        all(differs(now, before, exact=exact, whole=whole) for before in old.items)
        for now in new.items
    )
    return in_order if has_new_item else []


def _same_quantity(new: str, old: str) -> bool:
    """Typed resources record the server's spelling: 0.5 comes back as 500m."""
    spelling = canonical(new)
    return spelling is not None and spelling == canonical(old)


def _respelt(new: str, old: str) -> bool:
    """Providers change case, expand names to links, and reformat JSON."""
    one, other = ("".join(text.lower().split()) for text in (new, old))
    if not one or not other or one.endswith(other) or other.endswith(one):
        return True
    try:
        return bool(json.loads(new) == json.loads(old))
    except (ValueError, RecursionError):
        return False


def is_empty(value: Value) -> bool:
    return value in (NULL, String(""), Bool(False), Number(0)) or (
        isinstance(value, (Map, Seq))
        and not (value.entries if isinstance(value, Map) else value.items)
    )
