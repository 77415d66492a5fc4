"""Which changes to a built-in object the server refuses.

scripts/generate_immutable_fields.py writes the table. What depends on the values is decided here.
"""

from __future__ import annotations

import base64
import json
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any, get_args

from tfk8s_doctor.kube.builtin.definitions import lost_zeros, schema_of
from tfk8s_doctor.kube.builtin.kinds import builtin_kinds
from tfk8s_doctor.kube.contents.quantity import amount_of
from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.kube.schema import KindSchema, Node
from tfk8s_doctor.kube.updates.defaults import pull_policy
from tfk8s_doctor.kube.views.impact import RefusedChange, Transition
from tfk8s_doctor.lang.convert import to_text
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import (
    FALSE,
    NULL,
    TRUE,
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
    from_python,
    opaque_from,
)
from tfk8s_doctor.model.fast_dataclass import fast_dataclass

CLAIM_SIZE = ("spec", "resources", "requests", "storage")
ONLY_AFTER_APPLY = "its new value is known only after apply"
# Their defaults follow from other fields, or from the cluster.
_VARYING_DEFAULTS = (
    "serviceAccount",
    "serviceAccountName",
    "imagePullPolicy",
    "hostPort",
    "priority",
)
_NESTED_TYPE_NAMES = ("apiVersion", "kind")  # the server drops those of a claim template
_ZEROS = (String(""), Number(0), FALSE)


def has_immutable_fields(gvk: GroupVersionKind) -> bool:
    return gvk in builtin_kinds() and _key(gvk) in _table()["kinds"]


def refused_changes(
    gvk: GroupVersionKind, before: Value, after: Value, *, stored: bool = False
) -> list[RefusedChange]:
    """With `stored`, `before` is the server's own object, so what `after` lacks tells nothing."""
    root = builtin_kinds()[gvk].schema if has_immutable_fields(gvk) else None
    if root is None or not isinstance(before, Map) or not isinstance(after, Map):
        return []
    if gvk.kind == "Secret":
        before, after = _encoded(before), _encoded(after)
    entries: dict[str, Any] = {}
    for switch, more in _table()["kinds"][_key(gvk)].items():
        entries |= more if not switch or dig(before, switch) in (TRUE, String("true")) else {}
    comparison = _UpdateComparison(schema_of(root, None), entries, stored)
    found = comparison.of_object((), "", {"$ref": root}, before, after)
    judged = (_by_values(gvk.kind, change, before, after, stored) for change in found)
    return [change for change in judged if change]


def is_rewritten(gvk: GroupVersionKind, before: Value, after: Value, part: str) -> bool:
    """Whether the server surely stores something else at a dotted path."""
    root = builtin_kinds()[gvk].schema
    entries = {part: {"refused": get_args(Transition), "says": ""}}
    comparison = root and _UpdateComparison(schema_of(root, None), entries, stored=False)
    found = comparison.of_object((), "", {"$ref": root}, before, after) if comparison else ()
    return any(change.seen and not change.doubt for change in found)


def defaults_of(definition: str) -> Mapping[str, Any]:
    """None stands for a default that varies."""
    defaults: Mapping[str, Any] = _table()["defaults"].get(definition, {})
    return defaults


@cache
def _table() -> Any:
    return json.loads((Path(__file__).parent / "data" / "immutable.json").read_bytes())


def _key(gvk: GroupVersionKind) -> str:
    return f"{gvk.group}/{gvk.kind}".lstrip("/")


@fast_dataclass(frozen=False)
class _UpdateComparison:
    schema: KindSchema
    entries: Mapping[str, Any]
    stored: bool

    def of_object(
        self, path: ValuePath, dotted: str, node: Node, old: Value, new: Value
    ) -> Iterator[RefusedChange]:
        definition, fields = node.get("$ref", ""), self.schema.resolve(node)["properties"]
        for name in {**_entries(old), **_entries(new)}:
            inner = dotted if dotted in self.entries else f"{dotted}.{name}".lstrip(".")
            if name not in fields or not self._leads_to_entry(inner):
                continue
            if definition.endswith(".PersistentVolumeClaim") and name in _NESTED_TYPE_NAMES:
                continue
            pair = [_as_decoded(definition, name, holder) for holder in (old, new)]
            if not (self.stored and isinstance(dig(new, name), Null)):
                added, removed = (isinstance(dig(one, name), Null) for one in (old, new))
                transition: Transition = "add" if added else "remove" if removed else "change"
                yield from self._of((*path, name), inner, fields[name], *pair, how=transition)

    def _leads_to_entry(self, dotted: str) -> bool:
        return dotted in self.entries or any(key.startswith(f"{dotted}.") for key in self.entries)

    def _of(
        self, path: ValuePath, dotted: str, node: Node, old: Value, new: Value, *, how: Transition
    ) -> Iterator[RefusedChange]:
        resolved = self.schema.resolve(node)
        if old == new or _VARIES in (old, new):
            return
        if isinstance(old, (Opaque, Unknown)) or isinstance(new, (Opaque, Unknown)):
            doubt = ONLY_AFTER_APPLY if isinstance(new, Unknown) else None
            for change in self._refusal(path, dotted, how):
                yield change._replace(doubt=doubt, seen=isinstance(new, Unknown))
        elif "properties" in resolved:
            yield from self.of_object(path, dotted, node, old, new)
        elif element := resolved.get("items") or resolved.get("additionalProperties"):
            for key, was, now in self._paired(old, new):
                inner: Transition = "add" if was == NULL else "remove" if now == NULL else "change"
                if not (self.stored and inner == "remove"):
                    yield from self._of((*path, key), dotted, element, was, now, how=inner)
        elif not _is_same(old, new, node.get("$ref", "").endswith(".Quantity")):
            yield from self._refusal(path, dotted, how)

    def _paired(self, old: Value, new: Value) -> Iterator[tuple[str | int, Value, Value]]:
        if isinstance(old, Map) or isinstance(new, Map):
            for key in {**_entries(old), **_entries(new)}:
                yield key, _entries(old).get(key, NULL), _entries(new).get(key, NULL)
            return
        was, now = (one.items if isinstance(one, Seq) else () for one in (old, new))
        if self.stored and len(was) > len(now):  # admission has added to it
            named = {dig(item, "name"): item for item in was if dig(item, "name") != NULL}
            matched = ((at, named.get(dig(item, "name")), item) for at, item in enumerate(now))
            yield from ((at, before, item) for at, before, item in matched if before)
            return
        for at in range(max(len(was), len(now))):
            yield at, was[at] if at < len(was) else NULL, now[at] if at < len(now) else NULL

    def _refusal(self, path: ValuePath, dotted: str, how: Transition) -> Iterator[RefusedChange]:
        if (entry := self.entries.get(dotted)) and how in entry["refused"]:
            yield RefusedChange(path, how, dotted, entry["says"])


_VARIES = Opaque("a default that varies", ())


def _entries(value: Value) -> Mapping[str, Value]:
    return value.entries if isinstance(value, Map) else {}


def _as_decoded(definition: str, name: str, holder: Value) -> Value:
    """The field as the server reads it: a lost zero is unset, and what is unset has its default."""
    value = _entries(holder).get(name, NULL)
    if value == Seq(()) or (value in _ZEROS and name in lost_zeros(definition)):
        value = NULL
    if name == "spec" and isinstance(value, Null) and isinstance(holder, Map):
        return Map({})
    if not isinstance(value, Null) or not isinstance(holder, Map):
        return value
    if name == "imagePullPolicy" and isinstance(image := dig(holder, "image"), String):
        return pull_policy(image)
    if name == "completions":
        return Number(1) if dig(holder, "parallelism") == NULL else NULL
    defaults = defaults_of(definition)
    is_unlisted = lost_zeros(definition).get(name) == "defaulted" and name not in defaults
    if is_unlisted or name in _VARYING_DEFAULTS or defaults.get(name, "") is None:
        return _VARIES
    return from_python(defaults.get(name))


def _is_same(old: Value, new: Value, is_quantity: bool) -> bool:
    scalars = (String, Number, Bool)
    if not isinstance(old, scalars) or not isinstance(new, scalars):
        # A value of the wrong shape fails for that reason, and an empty one is the same as none.
        return not all(isinstance(one, (*scalars, Null)) for one in (old, new))
    one, other = to_text(old), to_text(new)
    return one == other or (is_quantity and amount_of(one) == amount_of(other))


def _encoded(secret: Map) -> Map:
    """The server keeps `stringData` in `data`."""
    plain, data = dig(secret, "stringData"), dig(secret, "data")
    if isinstance(plain, Null):
        return secret
    merged: Value = opaque_from("data", plain, data)
    if isinstance(plain, Map) and isinstance(data, (Map, Null)):
        encoded = {
            key: String(base64.b64encode(item.text.encode(errors="replace")).decode())
            if isinstance(item, String)
            else item
            for key, item in plain.entries.items()
        }
        merged = Map({**_entries(data), **encoded})
    return Map({**secret.entries, "data": merged})


def _by_values(
    kind: str, change: RefusedChange, before: Map, after: Map, stored: bool
) -> RefusedChange | None:
    """The table was made with plain samples, and some objects allow more."""
    field = str(change.path[1]) if len(change.path) > 1 else ""
    old, new = dig(before, "spec"), dig(after, "spec")
    if change.part == "immutable":
        return change if dig(before, "immutable") == TRUE else None
    if kind == "Service":
        types = {dig(old, "type"), dig(new, "type")}
        if String("ExternalName") in types or change.path[2:] not in ((), (0,)):
            return None
        if not field.startswith("clusterIP"):
            return change if types == {String("LoadBalancer")} else None
        if change.transition == "remove" or dig(after, *change.path) == String(""):
            return None
        if change.transition == "add" and dig(after, *change.path) != String("None") and not stored:
            return change._replace(doubt="that may be the address which the Service already has")
    elif kind == "Job":
        if field == "completions" and dig(new, "completionMode") == String("Indexed"):
            return None if dig(new, field) == dig(new, "parallelism") else change
        is_defaulted = field == "completions" and dig(old, field) == NULL == dig(new, field)
        if field == "parallelism" or (is_defaulted and dig(new, "parallelism") != NULL):
            return None  # the stored default of `completions` stays
        if field == "template" and dig(old, "suspend") not in (NULL, FALSE):
            return change._replace(doubt="a Job that has never been started takes some changes")
    elif kind == "Pod":
        return change if _pod_refuses(field, change, old, new) else None
    elif kind == "PersistentVolumeClaim":
        return _of_claim(change, before, after, stored)
    return change


def _pod_refuses(field: str, change: RefusedChange, old: Value, new: Value) -> bool:
    was, now = dig(old, field), dig(new, field)
    if field == "tolerations" and isinstance(was, Seq) and isinstance(now, Seq):
        return not set(was.items) <= set(now.items) and change.transition != "add"
    if field == "activeDeadlineSeconds" and isinstance(was, Number) and isinstance(now, Number):
        return now.number > was.number
    if field in ("nodeSelector", "affinity", "schedulingGates"):
        return dig(old, "schedulingGates") == NULL
    if change.path[-2:-1] != ("requests",) or change.transition == "change":
        return True
    # A request that is not set is the limit.
    holder = new if change.transition == "add" else old
    resources, name = dig(holder, *change.path[1:-2]), change.path[-1]
    return not _is_same(dig(resources, "requests", name), dig(resources, "limits", name), True)


def _of_claim(change: RefusedChange, before: Map, after: Map, stored: bool) -> RefusedChange | None:
    """A claim that is bound may grow, and may change its attributes."""
    is_unbound = stored and dig(before, "status", "phase") != String("Bound")
    if is_unbound or not (change.path == CLAIM_SIZE or "volumeAttributesClassName" in change.path):
        return change
    capacity = dig(before, "status", "capacity", "storage") if stored else dig(before, *CLAIM_SIZE)
    sizes = [size_of(capacity), size_of(dig(after, *CLAIM_SIZE))]
    if change.path != CLAIM_SIZE or sizes[0] is None or sizes[1] is None or sizes[1] >= sizes[0]:
        return None
    return change._replace(says=f"{change.part}: Forbidden: field can not be less than before")


def size_of(value: Value) -> Fraction | None:
    return amount_of(to_text(value)) if isinstance(value, (String, Number)) else None
