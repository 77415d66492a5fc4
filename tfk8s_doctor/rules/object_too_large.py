"""An object, its data or its annotations are over one of the server's size limits."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.model.edits import Edit, Kept
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.refusals import refusal_findings
from tfk8s_doctor.rules.symptom import Symptom

ID = "object-too-large"
_SERVER_SIDE = "server_side_apply = true"


def check(inventory: Inventory) -> Iterator[Finding]:
    for refused, finding in refusal_findings(inventory, ID, "too-large", "too-large-to-copy"):
        is_copied = refused.refusal.kind == "too-large-to-copy"
        yield _applied_server_side(finding, refused.obj) if is_copied else finding


def _applied_server_side(finding: Finding, obj: KubeObject) -> Finding:
    attributes = obj.resource.block.body.attributes
    if finding.primary.span.path.endswith(".json"):
        return replace(finding, replacement=_SERVER_SIDE)
    if switch := attributes.get("server_side_apply"):
        return replace(finding, edits=(Edit(switch.span, (_SERVER_SIDE,)),))
    body = attributes["yaml_body"]
    text = (f"{_SERVER_SIDE}\nyaml_body = ", Kept(body.expression.span, "YAML"))
    return replace(finding, edits=(Edit(body.span, text),))


RULE = Rule(
    id=ID,
    summary="An object is over one of the server's size limits",
    check=check,
    symptoms=(
        Symptom(
            "apply",
            "the annotations are too long, as a client-side apply of a large CRD makes them",
            "metadata.annotations: Too long",
            cure="Set server_side_apply = true on a kubectl_manifest, or shorten the annotations.",
        ),
        Symptom(
            "apply",
            "the object or its data is too large",
            "Too long: ... 1048576 bytes",
            "Request entity too large",
            "etcdserver: request is too large",
            cure="Split it, or keep the data elsewhere.",
        ),
    ),
)
