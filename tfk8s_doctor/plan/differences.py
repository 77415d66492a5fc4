"""Whether an argument differs from what the state recorded for it."""

import json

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
    gaps,
)


def differs(new: Value, old: Value, *, exact: bool, whole: bool) -> bool:
    """`whole`: the provider adds nothing of its own. Not `exact`: it may also respell values."""
    if isinstance(new, Opaque) or isinstance(old, (Opaque, Unknown)):
        return False
    if isinstance(new, Unknown):
        return not new.presumed or exact
    if isinstance(new, Null):
        return whole and not isinstance(old, Null)
    if isinstance(old, Null):  # a write-only argument is never recorded
        return whole or (exact and not is_empty(new))
    if isinstance(new, Map) and isinstance(old, Seq) and len(old.items) == 1:
        old = old.items[0]  # a nested block, written as an object in JSON
    if isinstance(new, Map) and isinstance(old, Map):
        keys = new.entries.keys() | (old.entries.keys() if whole else set())
        pairs = ((new.entries.get(key, NULL), old.entries.get(key, NULL)) for key in keys)
        return any(differs(now, before, exact=exact, whole=whole) for now, before in pairs)
    if isinstance(new, Seq) and isinstance(old, Seq):
        return _sequences_differ(new, old, exact=exact, whole=whole)
    if isinstance(new, (String, Number, Bool)) and isinstance(old, (String, Number, Bool)):
        now, before = to_text(new), to_text(old)
        if now == before or (not whole and _same_quantity(now, before)):
            return False
        return exact or not _respelt(now, before)
    return whole


def _sequences_differ(new: Seq, old: Seq, *, exact: bool, whole: bool) -> bool:
    pairs = zip(new.items, old.items, strict=False)
    in_order = not any(differs(now, before, exact=exact, whole=whole) for now, before in pairs)
    if len(new.items) != len(old.items):
        return whole or len(set(new.items)) > len(old.items) or (exact and not gaps(new))
    if in_order or (whole and new.kind != "set"):
        return not in_order
    # The provider may keep it as a set.
    return any(
        all(differs(now, before, exact=exact, whole=whole) for before in old.items)
        for now in new.items
    )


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
