"""The body of a dry run: what the provider would send, with no secret in it."""

from __future__ import annotations

from typing import Any

from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.kube.validation.apply_method import ApplyMethod
from tfk8s_doctor.kube.validation.decoding import Decoder
from tfk8s_doctor.kube.validation.field import Verdict
from tfk8s_doctor.lang.values import Map, Null, String, Value

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
# An empty JSON object, which is what the types for registries demand.
_STAND_INS = {"data": String("e30="), "stringData": String("{}")}


def without_secret_data(secret: Map) -> Map:
    """The keys stay, since the type of a Secret and some policies ask for them."""
    entries = dict(secret.entries)
    for name, stand_in in _STAND_INS.items():
        if isinstance(data := entries.pop(name, None), Map):
            keys = (key for key, item in data.entries.items() if not isinstance(item, Null))
            entries[name] = Map(dict.fromkeys(keys, stand_in))
    metadata = entries.get("metadata")
    if isinstance(metadata, Map) and isinstance(notes := metadata.entries.get("annotations"), Map):
        kept = {key: note for key, note in notes.entries.items() if key != _LAST_APPLIED}
        annotations = Map(kept, sensitive=notes.sensitive)
        entries["metadata"] = Map(
            {**metadata.entries, "annotations": annotations}, sensitive=metadata.sensitive
        )
    return Map(entries, sensitive=secret.sensitive)


def as_sent(body: Value, schema: KindSchema | None, apply_method: ApplyMethod) -> Any:
    """JSON data, which may hold gaps."""
    decoder = Decoder(Verdict(body), apply_method, fills=False)
    if apply_method.converts and isinstance(body, Map):
        return decoder.object(body, schema)
    return decoder.plain(body)


def merge_patch(before: Any, after: Any) -> Any:
    """RFC 7386: null removes a key, and a list is replaced whole."""
    if not isinstance(before, dict) or not isinstance(after, dict):
        return after
    changed = {k: merge_patch(before.get(k), v) for k, v in after.items() if before.get(k) != v}
    return changed | dict.fromkeys(before.keys() - after.keys())
