"""Helm provider 3 leaves an argument out of its plan, and Terraform refuses that plan."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.lang.values import Null, String, Unknown
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.empty_defaults import empty_defaults
from tfk8s_doctor.plan.instance import switch
from tfk8s_doctor.plan.lifecycle import ignored_paths
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.charts import on_provider_3
from tfk8s_doctor.rules.shared.unknowns import caused_by, unknown_origins
from tfk8s_doctor.rules.symptom import Symptom

ID = "helm-argument-dropped"
_INVALID = "Provider produced invalid plan"
_NO_DESCRIPTION = 'Give null in place of "", or a text that is known at plan.'
_NO_KEYRING = "Set verify = true, or give null for keyring."


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj, doubts in on_provider_3(inventory):
        for finding in _of_release(inventory, obj):
            yield finding.doubted(*obj.resource.conditions, *doubts)


def _of_release(inventory: Inventory, obj: KubeObject) -> Iterator[Finding]:
    resource = obj.resource
    description, keyring = resource.argument("description"), resource.argument("keyring")
    if isinstance(description, Unknown) and _is_added(obj, "description"):
        finding = _finding(obj, "description", "that is unknown", _NO_DESCRIPTION)
        yield caused_by(finding, unknown_origins(description), inventory.plan.graph, resource.node)
    elif description == String("") and _is_added(obj, "description"):
        finding = _finding(obj, "description", "that is empty.", _NO_DESCRIPTION)
        yield finding.doubted(*empty_defaults(resource, "description"))
    is_unused = isinstance(keyring, String) and switch(resource.argument("verify")) is False
    if is_unused and _is_added(obj, "keyring"):
        yield _finding(obj, "keyring", "while verify is off.", _NO_KEYRING)


def _is_added(obj: KubeObject, name: str) -> bool:
    """The provider plans the state's value, which Terraform takes unless that is null."""
    resource = obj.resource
    if resource.is_new:
        return True
    is_ignored = {(), (name,)} & set(ignored_paths(resource.block))
    before = resource.change.before
    return not is_ignored and before is not None and isinstance(before(name), Null)


def _finding(obj: KubeObject, name: str, when: str, advice: str) -> Finding:
    return Finding(
        rule=ID,
        severity="error",
        phase="plan",
        address=obj.address,
        message=f"Helm provider 3 cannot plan a {name} {when}",
        primary=Label(obj.resource.span_of(name), "is planned as null"),
        terraform_says=_INVALID,
        advice=advice,
        cause=f"{obj.resource.node} {name}",
        first_apply_only=obj.resource.is_new,
    )


RULE = Rule(
    id=ID,
    summary="Helm provider 3 cannot plan an empty description, or a keyring without verify",
    check=check,
    symptoms=(
        Symptom(
            "plan",
            "the description is empty or unknown",
            f"{_INVALID} ... helm_release. ... .description: planned value",
            cure=_NO_DESCRIPTION,
        ),
        Symptom(
            "plan",
            "a keyring is given while verify is off",
            f"{_INVALID} ... helm_release. ... .keyring: planned value",
            cure=_NO_KEYRING,
        ),
    ),
)
