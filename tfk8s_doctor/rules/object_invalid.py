"""The API server's validation refuses an object."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects import KubeObject
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Map, Opaque, String, Unknown
from tfk8s_doctor.model.findings import Finding, Label, Phase
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.gatekeepers import rejection_findings
from tfk8s_doctor.rules.shared.refusals import refusal_findings
from tfk8s_doctor.rules.symptom import Symptom

ID = "object-invalid"
_HEADER: tuple[tuple[str, Phase, str], ...] = (
    ("kind", "plan", "Object 'Kind' is missing"),
    ("apiVersion", "apply", "isn't valid for cluster, check the APIVersion and Kind fields"),
)


def check(inventory: Inventory) -> Iterator[Finding]:
    yield from (finding for _, finding in refusal_findings(inventory, ID, "invalid", "missing"))
    yield from rejection_findings(inventory, ID, "validation")
    for obj in inventory.declared:
        if obj.style.reads_at_apply and obj.gvk is None and obj.resource.pending:
            yield from _without_kind(obj)


def _without_kind(obj: KubeObject) -> Iterator[Finding]:
    """kubectl_manifest takes any YAML."""
    body = obj.config.body
    for key, phase, says in _HEADER if isinstance(body, Map) else ():
        if not isinstance(dig(body, key), (String, Unknown, Opaque)):
            yield Finding(
                rule=ID,
                severity="error",
                phase=phase,
                address=obj.address,
                message=f"The document has no {key} that is a string.",
                primary=Label(obj.span_of(body), "this document"),
                terraform_says=says,
                advice=f"Set {key}, at the top level of the document.",
            ).doubted(*obj.resource.conditions)
            return


RULE = Rule(
    id=ID,
    summary="The API server's validation refuses an object",
    check=check,
    needs="schema",
    symptoms=(
        Symptom(
            "apply",
            "the server's validation refuses the object",
            '"..." is invalid:',
            cure="Correct the field that the error names.",
            is_general=True,
        ),
    ),
)
