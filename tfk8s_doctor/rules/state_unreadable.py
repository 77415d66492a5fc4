"""The provider cannot read what the state holds of a resource, whatever the files say."""

from collections.abc import Iterator

from tfk8s_doctor.config.state import StateEntry
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.contents import path_text
from tfk8s_doctor.kube.contents.stored_types import outgrown_list
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.kube.views.cluster import Absent
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.state_commands import reimport
from tfk8s_doctor.rules.symptom import Symptom

ID = "state-unreadable"
_IDENTITY = "Unexpected Identity Change"
_NO_UPGRADE = "Unable to Upgrade Resource State"
_NO_TUPLE = "Failed to transform List value into Tuple of different length"
_REIMPORT = "Take it out of the state, and import it again."
_TAKES_NULL_IDENTITY = (3, 2, 1)


class _Fault(NamedTuple):
    problem: str  # completes "The state holds ADDRESS ..."
    says: str
    doubt: str | None = None


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in inventory.declared:
        entry = obj.resource.recorded
        if not isinstance(entry, StateEntry) or inventory.plan.world.has_applied(obj.address):
            continue
        fault = _of_identity(inventory, obj, entry) or _of_release(obj, entry)
        if fault := fault or _of_manifest(inventory, obj, entry):
            obstacle = obj.applier.import_obstacle(obj.resource, obj.applier)
            yield Finding(
                rule=ID,
                severity="error",
                phase="plan",
                address=obj.address,
                message=f"The state holds {obj.address} {fault.problem}.",
                primary=Label(obj.resource.block.header, "cannot be read"),
                terraform_says=fault.says,
                advice=f"{obstacle.advice} {_REIMPORT}" if obstacle else _REIMPORT,
                commands=reimport(inventory, obj.address, obj),
                cause=f"{obj.address} {fault.says}",
            ).doubted(*filter(None, [fault.doubt]))


def _of_identity(inventory: Inventory, obj: KubeObject, entry: StateEntry) -> _Fault | None:
    is_typed = obj.provider.family == "kubernetes" and not obj.applier.has_body
    if not is_typed or not entry.has_null_identity:
        return None
    ref = inventory.ref(obj)
    if ref and isinstance(obj.provider.view.object(ref), Absent):
        return None
    if obj.provider.surely_at_least(_TAKES_NULL_IDENTITY):
        return None
    may_be_mended = obj.provider.at_least(_TAKES_NULL_IDENTITY)
    return _Fault(
        "with an identity of nulls, as an apply that timed out leaves it. Before 3.2.1, the"
        " provider takes the real identity for a change",
        _IDENTITY,
        "a later provider may be installed" if may_be_mended else None,
    )


def _of_release(obj: KubeObject, entry: StateEntry) -> _Fault | None:
    if not obj.applier.is_release or entry.schema_version != 0:
        return None
    if not obj.provider.at_least((3, 0, 0)):
        return None
    is_sure = obj.provider.surely_at_least((3, 0, 0)) or not obj.provider.constraint
    return _Fault(
        "in schema version 0, from which version 3 of the Helm provider cannot upgrade",
        _NO_UPGRADE,
        None if is_sure else "an older release of the provider may be installed",
    )


def _of_manifest(inventory: Inventory, obj: KubeObject, entry: StateEntry) -> _Fault | None:
    """Only the cluster's own schema tells that the CRD has changed already."""
    is_same_kind = obj.applier.plans_with_cluster and obj.before and obj.before.gvk == obj.gvk
    schema = obj.provider.view.schema(obj.gvk) if is_same_kind and obj.gvk else None
    if not isinstance(schema, KindSchema) or not (typed := entry.typed("object")):
        return None
    if (path := outgrown_list(*typed, schema)) is None:
        return None
    return _Fault(
        f"with {path_text(path)} as a list. Its items have since gained a free-form field, so the"
        " provider wants a tuple, and cannot convert it",
        _NO_TUPLE,
    )


RULE = Rule(
    id=ID,
    summary="The provider cannot read what the state holds of a resource",
    check=check,
    needs="state",
    runs=("apply", "destroy"),
    symptoms=(
        Symptom(
            "plan",
            "an apply timed out, and left an identity of nulls in the state",
            f"{_IDENTITY} ... Current Identity ... cty.NullVal",
            cure=_REIMPORT,
        ),
        Symptom(
            "plan",
            "the state of a release is too old for version 3 of the Helm provider",
            f"{_NO_UPGRADE} ... version 0 upgrade",
            if_so=_REIMPORT,
        ),
        Symptom(
            "plan",
            "the CRD has gained a free-form field since the state was written",
            _NO_TUPLE,
            overrules=True,
            if_so=_REIMPORT,
        ),
    ),
)
