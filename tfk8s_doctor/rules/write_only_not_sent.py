"""A provider sends a write-only argument only when its revision says so."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.inventory.releases.values import loses_write_only
from tfk8s_doctor.lang.values import Null, Opaque
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.differences import is_empty
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.symptom import Symptom

ID = "write-only-not-sent"
_OF_SECRETS = ("data_wo", "binary_data_wo")
_WRITE_ONLY = {
    "helm_release": ("set_wo",),
    "kubernetes_secret": _OF_SECRETS,
    "kubernetes_secret_v1": _OF_SECRETS,
}


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in inventory.declared:
        for name in _WRITE_ONLY.get(obj.resource.type, ()):
            if _lacks_revision(obj, name):
                message = f"Without {name}_revision, the provider sends none of {name}."
                advice = "Add this, and raise it whenever the values are to be sent again:"
                finding = _finding(obj, name, message, advice)
                yield replace(finding, replacement=f"{name}_revision = 1")
        if obj.applier.is_release and loses_write_only(obj.resource):
            message = "This upgrade leaves out the values of set_wo, so the release loses them."
            yield _finding(obj, "set_wo", message, "Raise set_wo_revision with every change.")


def _finding(obj: KubeObject, name: str, message: str, advice: str) -> Finding:
    return Finding(
        rule=ID,
        severity="warning",
        phase="apply",
        address=obj.address,
        message=message,
        primary=Label(obj.resource.span_of(name), "is not sent"),
        advice=advice,
        cause=f"{obj.resource.node} {name}",
    ).doubted(*obj.resource.conditions)


def _lacks_revision(obj: KubeObject, name: str) -> bool:
    resource = obj.resource
    given, revision = resource.argument(name), f"{name}_revision"
    if is_empty(given) or not isinstance(resource.argument(revision), Null):
        return False
    # A module may pass on two variables, of which its caller sets both or neither.
    return not isinstance(given, Opaque) or revision not in resource.argument_names


RULE = Rule(
    id=ID,
    summary="A write-only argument is not sent, for want of a new revision",
    check=check,
    symptoms=(
        Symptom(
            None,
            "its revision is absent, or was not raised",
            "the values of `set_wo` or `data_wo` do not arrive",
        ),
    ),
)
