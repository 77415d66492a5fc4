"""An object has a new address, so Terraform destroys it and creates it again."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.inventory.appliers import applier_of
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.objects import CRD, NAMESPACE
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.findings import Adoption, Finding, Label
from tfk8s_doctor.model.words import sentence
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.symptom import ALREADY_EXISTS, Symptom

ID = "rename-destroys-object"
_COLLATERAL = {NAMESPACE: ", with all that is in it", CRD: ", with every object of its kind"}


def check(inventory: Inventory) -> Iterator[Finding]:
    plan = inventory.plan
    current = {obj.resource.address: obj for obj in inventory.declared}
    for obj in inventory.declared:
        if obj.resource.action not in ("create", "import", "replace"):
            continue
        for other in inventory.owners(obj).recorded_elsewhere:
            if other.item.is_deleted:
                finding = _moved(inventory, obj, other.item.address, other.root)
                yield finding.doubted(*obj.resource.conditions, *other.doubts)
        for prior in inventory.at_other_addresses(obj)[:1]:
            old = prior.address
            if prior.is_deleted:
                doubts = inventory.providers.doubts_about_prior(prior)
                yield _renamed(inventory, obj, old).doubted(*obj.resource.conditions, *doubts)
            elif (
                old in current
                and current[old].resource.action == "replace"
                and inventory.identity(current[old]) != inventory.identity(obj)
            ):
                yield _shifted(inventory, obj, old).doubted(*obj.resource.conditions)
    for old, new, span in plan.prior.moves:
        retyped = span and old.resource_type != new.resource_type and new in current
        if span and retyped and not plan.world.has_applied(new):
            finding = Finding(
                rule=ID,
                severity="error",
                phase="plan",
                address=new,
                message=f"The provider cannot move {old} to another resource type.",
                primary=Label(span, "this move is refused"),
                terraform_says="Move Resource State Not Supported",
                advice="Delete it. `tfk8s-doctor fix` then writes removed and import blocks.",
                cause=str(span),
            )
            own = current[new].applier.refuses_move_from(applier_of(old.resource_type))
            yield finding.doubted(
                *([] if own else ["newer versions of this provider may allow it"])
            )


def _renamed(inventory: Inventory, obj: KubeObject, old: Address) -> Finding:
    resource, ref = obj.resource, inventory.ref(obj)
    same_type = old.resource_type == resource.type
    blocks = "a moved block" if same_type else "a removed and an import block"
    identifier = obj.applier.import_id(ref) if ref else None
    collateral = _COLLATERAL.get(obj.gvk, "") if obj.gvk else ""
    finding = Finding(
        rule=ID,
        severity="error",
        phase="apply",
        address=obj.address,
        message=(
            f"{sentence(obj.title)} is in the state as {old}, which is gone from the files."
            f" Terraform destroys it{collateral}."
        ),
        primary=Label(resource.block.header, "the same object, at a new address"),
        terraform_says=f"{old} will be destroyed",
        advice=f"Keep it with {blocks}, which `tfk8s-doctor fix` writes.",
        adoption=Adoption(identifier, from_address=old) if resource.exact else None,
        cause=f"{old.node} {resource.node}",
    )
    return finding if same_type else _unless_obstructed(finding, obj, old)


def _unless_obstructed(finding: Finding, obj: KubeObject, old: Address) -> Finding:
    if obstacle := obj.applier.import_obstacle(obj.resource, applier_of(old.resource_type)):
        advice = f"It takes an import to keep it. {obstacle.problem} {obstacle.advice}"
        return replace(finding, advice=advice, adoption=None)
    return finding


def _moved(inventory: Inventory, obj: KubeObject, old: Address, root: str) -> Finding:
    finding = _renamed(inventory, obj, old)
    collateral = _COLLATERAL.get(obj.gvk, "") if obj.gvk else ""
    refused = obj.resource.action == "create" and not obj.takes_over
    finding = replace(
        finding,
        message=f"{sentence(obj.title)} is in the state of the root {root} as {old}, which is gone"
        f" from the files. The next apply there destroys it{collateral}"
        + (", and until then it cannot be created here." if refused else "."),
        primary=Label(obj.resource.block.header, "the same object, in another root"),
        advice="Keep it with a removed block there and an import block here. `tfk8s-doctor fix`"
        " on the folder above both roots writes them.",
        adoption=finding.adoption and replace(finding.adoption, from_root=root),
        cause=f"{root} {finding.cause}",
    )
    return _unless_obstructed(finding, obj, old)


def _shifted(inventory: Inventory, obj: KubeObject, old: Address) -> Finding:
    return replace(
        _renamed(inventory, obj, old),
        message=f"{sentence(obj.title)} is in the state as {old}, which now stands for another"
        " object. Terraform destroys it.",
        terraform_says=f"{old} must be replaced",
        advice="Key the instances by name with for_each, and add a moved block for each.",
        adoption=None,
    )


RULE = Rule(
    id=ID,
    summary="A new address or resource type destroys an object that is in the state",
    check=check,
    needs="state",
    symptoms=(
        Symptom(
            "plan",
            "a `moved` block goes from one resource type to another",
            "Move Resource State Not Supported",
            cure="Import the object at its new address, and forget the old one with a removed"
            " block.",
        ),
        Symptom(
            "apply",
            "the object has a new address, and the old one still holds it",
            *ALREADY_EXISTS,
            if_so="Add a moved block.",
        ),
        Symptom(
            None,
            "the object has a new address",
            '"will be destroyed", after a rename or a change to the `_v1` type',
        ),
    ),
)
