"""How sure a fault is, where we do not know which release of a CRD the cluster has.

It stays an error only if no release would take it. The result is None where the newest release
of some chart takes it, and otherwise the doubts, if any.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.contents.fault import Fault
from tfk8s_doctor.kube.contents.fields import field_faults
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.kube.schemas.slips import expected_at, is_mistake, is_slip, is_slipped_value
from tfk8s_doctor.kube.schemas.sources import Candidates, named
from tfk8s_doctor.kube.validation.field import Refusal
from tfk8s_doctor.kube.validation.validate import validate
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Map, Value, ValuePath, once_for

_STRAY = ("stray-field", "stray-computed-field", "dropped-field")
# These follow from a field's type, which releases do not change.
_OF_TYPE = (
    *("wrong-type", "no-terraform-type", "list-for-tuple", "crashes-provider"),
    *("unknown-collection", "unknown-string", "unknown-number", "unknown-bool", "unknown-untyped"),
)


def weighed_fault(obj: KubeObject, fault: Fault, candidates: Candidates) -> Fault | None:
    computed = obj.resource.argument("computed_fields")

    def takes(schema: KindSchema | None) -> bool:
        found = once_for(obj.config.body, field_faults, obj.gvk, schema, computed)
        return not any(_is_within(fault.path, other.path) for other in found)

    doubts = _doubts(obj, fault.kind, fault.path, candidates, takes)
    if doubts is None:
        return None
    return replace(fault, doubt=fault.doubt or doubts[0]) if doubts else fault


def refusal_doubts(obj: KubeObject, refusal: Refusal, candidates: Candidates) -> list[str] | None:
    body, place = obj.body, refusal.path[:-1] if refusal.kind == "missing" else refusal.path
    assert isinstance(body, Map)

    def takes(schema: KindSchema | None) -> bool:
        if schema and expected_at(schema, place) is None:
            return False
        found = once_for(body, validate, obj.gvk, schema, obj.apply_method).refusals
        return not any(_is_within(refusal.path, path) for path in found)

    return _doubts(obj, refusal.kind, refusal.path, candidates, takes)


def _doubts(
    obj: KubeObject,
    kind: str,
    path: ValuePath,
    candidates: Candidates,
    takes: Callable[[KindSchema | None], bool],
) -> list[str] | None:
    assert obj.gvk is not None
    version = obj.gvk.version
    if path[:1] == ("metadata",) and not takes(None):
        return []  # it holds for any kind
    likeliest, *others = candidates.with_schema(version)
    if taking := [one for one in others if takes(one.schema(version))]:
        if any(one.is_current for one in taking):
            return None
        return [f"the cluster may have the CRD of {named(taking)}, which takes it"]
    schema = likeliest.schema(version)
    assert schema is not None
    if _is_for_good(kind, path, obj.body, schema, candidates.has_history):
        return []
    seen = named([likeliest, *(one for one in others if one.origin == likeliest.origin)])
    return [f"we know the CRD from {seen}, and the cluster may have another"]


def _is_for_good(
    kind: str, path: ValuePath, body: Value, schema: KindSchema, has_history: bool
) -> bool:
    """Whether a release that we have not seen would refuse it too."""
    if kind in _STRAY:
        return is_mistake(schema, body, path, has_history=has_history)
    if kind == "missing" and isinstance(holder := dig(body, *path[:-1]), Map):
        # Below a list a misspelt field is dropped, and the server then misses it.
        strays = (key for key in holder.entries if not expected_at(schema, (*path[:-1], key)))
        return any(is_slip(key, str(path[-1]), has_history) for key in strays)
    if kind == "invalid":
        return has_history and is_slipped_value(schema, body, path)
    return kind in _OF_TYPE


def _is_within(path: ValuePath, outer: ValuePath) -> bool:
    return path[: len(outer)] == outer
