"""An object is created only while a look-up lacks it, so the next plan destroys it."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.objects import NAMESPACE
from tfk8s_doctor.kube.providers.typed import typed_kind
from tfk8s_doctor.lang.values import String, gaps, origins_of
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import sentence
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.symptom import Symptom

ID = "create-if-absent"


def check(inventory: Inventory) -> Iterator[Finding]:
    plan = inventory.plan
    lookups = inventory.contents.lookups
    for obj in inventory.declared if lookups else ():
        if plan.imports.may_import(obj.resource.address):
            continue
        for condition in obj.resource.conditions:
            subjects = [origin.subject for origin in origins_of(gaps(condition.value))]
            for lookup in lookups:
                used = any(subject.startswith(f"{lookup.address}.") for subject in subjects)
                if used and _would_find(inventory, lookup, obj):
                    yield Finding(
                        rule=ID,
                        severity="warning",
                        phase="plan",
                        address=obj.address,
                        message=(
                            f"{sentence(obj.title)} is created only while {lookup.address} does not"
                            " find it. The next plan finds it, drops the instance and destroys it."
                        ),
                        primary=Label(condition.argument.span, "flips once the object exists"),
                        related=(Label(lookup.block.header, "looks it up on every plan"),),
                        terraform_says=f"{obj.address} will be destroyed",
                        advice=(
                            "Declare it without the guard. Where it exists already, import it:"
                            " `tfk8s-doctor fix --live` writes the block."
                        ),
                        cause=f"{lookup.node} {obj.resource.node}",
                    )
                    break


def _would_find(inventory: Inventory, lookup: Instance, obj: KubeObject) -> bool:
    providers = inventory.providers
    provider = providers.of(lookup)
    if obj.gvk is None or provider is None or not providers.same_cluster(provider, obj.provider):
        return False
    if lookup.type == "kubernetes_all_namespaces":
        return obj.gvk == NAMESPACE
    if typed := typed_kind(lookup.type):
        same_kind = typed.gvk.kind == obj.gvk.kind
    else:
        same_kind = lookup.argument("kind") == String(obj.gvk.kind)
    pairs = [
        (lookup.argument("metadata", "name"), obj.config.name),
        (lookup.argument("metadata", "namespace"), obj.config.namespace),
        (lookup.argument("namespace"), obj.config.namespace),
    ]
    differs = any(isinstance(a, String) and isinstance(b, String) and a != b for a, b in pairs)
    return same_kind and not differs


RULE = Rule(
    id=ID,
    summary="An object guarded by a look-up of itself is destroyed by the next plan",
    check=check,
    symptoms=(
        Symptom(
            None,
            "a look-up guards the object",
            '"will be destroyed", right after the apply that created it',
        ),
    ),
)
