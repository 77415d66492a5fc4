"""A manifest's CRD, or the version or field of it that it uses, comes with the same apply."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.inventory.crds.installers import Installer
from tfk8s_doctor.inventory.crds.kinds import KindStatus
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.contents import path_text
from tfk8s_doctor.kube.contents.fields import field_faults
from tfk8s_doctor.kube.views.cluster import Absent
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import FALSE
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.rules.rule import GVK_ERROR, Rule
from tfk8s_doctor.rules.schema_mismatch import RULE as MISMATCH
from tfk8s_doctor.rules.shared.charts import NO_MAPPING, from_chart, tried_at_plan
from tfk8s_doctor.rules.symptom import NO_SUCH_KIND, NOT_IN_SCHEMA, Symptom

ID = "crd-created-in-same-plan"
_ADVICE = (
    "To fix it permanently, install the CRD in an earlier root (`tfk8s-doctor split` writes the"
    " layers), or apply this object with a resource that needs no schema to plan, such as"
    " kubectl_manifest."
)
_OF_EXPERIMENT = (
    "To fix it permanently, switch off the provider's manifest experiment, which tries each release"
    " at plan, or install the CRD in an earlier root."
)


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in inventory.manifests:
        status = inventory.kinds.status(obj)
        if status is None:
            continue
        installers = [i for i in status.installers if not i.instance.excludes(obj.resource)]
        if installers and not status.served:
            yield _for_installer(inventory, obj, status, min(installers, key=_doubtfulness))
        elif installers and status.coming_schema:
            yield from _for_new_field(inventory, obj, status, installers[0])
        elif not (status.served or status.other_versions or status.stale):
            yield from _for_hints(inventory, obj, status)
    for obj in tried_at_plan(inventory):
        status = inventory.kinds.status(obj)
        others = [i for i in status.installers if i.instance is not obj.resource] if status else []
        others = [one for one in others if not one.instance.excludes(obj.resource)]
        if status and others and not status.served:
            finding = _for_installer(inventory, obj, status, min(others, key=_doubtfulness))
            finding = replace(finding, terraform_says=NO_MAPPING, advice=_OF_EXPERIMENT)
            yield from_chart(finding, obj)


def _doubtfulness(installer: Installer) -> tuple[bool, bool, bool]:
    installation = installer.installation
    return not installation.certain, bool(installer.instance.conditions), installation.delayed


def _for_installer(
    inventory: Inventory, obj: KubeObject, status: KindStatus, installer: Installer
) -> Finding:
    source, installation = installer.instance, installer.installation
    finding = _finding(
        inventory,
        obj,
        status,
        [source],
        f"Terraform needs the CRD of {obj.gvk} to plan, but {source.address} installs it"
        " only during the apply.",
        f"installs the CRD {installation.how}",
    )
    if installation.span:
        finding = replace(finding, related=(*finding.related, Label(installation.span, "the CRD")))
    if installation.delayed or source.argument("wait") == FALSE:
        finding = replace(finding, arrives_late=f"the CRD of {obj.gvk}")
    if isinstance(status.answer, Absent):  # the plan fails, whoever was meant to install it
        return finding.doubted(*obj.resource.conditions)
    doubts = [] if installation.certain else [f"we cannot see whether {source.address} installs it"]
    return finding.doubted(*obj.resource.conditions, *source.conditions, *doubts)


def _for_new_field(
    inventory: Inventory, obj: KubeObject, status: KindStatus, installer: Installer
) -> Iterator[Finding]:
    assert obj.gvk is not None
    body, computed = obj.config.body, obj.resource.argument("computed_fields")
    now, later = (
        [f for f in field_faults(body, obj.gvk, schema, computed) if f.kind in MISMATCH.outcomes]
        for schema in (status.schema, status.coming_schema)
    )
    solved = [fault for fault in now if fault.path not in [other.path for other in later]]
    if not solved:
        return
    fault = min(solved, key=lambda one: MISMATCH.severity_of(one) != "error")
    source = installer.instance
    finding = _finding(
        inventory,
        obj,
        status,
        [source],
        f"{path_text(fault.path)} does not fit the schema of {obj.gvk} until"
        f" {source.address} changes the CRD, during the apply.",
        "changes the CRD",
    )
    finding = replace(
        finding,
        severity=MISMATCH.severity_of(fault),
        primary=Label(obj.span_of(fault.value), "planned against the old schema"),
        terraform_says=MISMATCH.terraform_says(fault),
        first_apply_only=False,
    )
    yield finding.doubted(*obj.resource.conditions)


def _for_hints(inventory: Inventory, obj: KubeObject, status: KindStatus) -> Iterator[Finding]:
    if not status.custom:
        return
    hints = [hint for hint in inventory.hints.of_crds(obj) if hint.instance.pending]
    if not hints:
        return
    sources = [hint.instance for hint in hints]
    names = listed(list(dict.fromkeys(source.node for source in sources)))
    finding = _finding(
        inventory,
        obj,
        status,
        sources,
        f"Terraform needs the CRD of {obj.gvk} to plan. This manifest waits for {names},"
        " which may install it, but only during the apply.",
        hints[0].what,
    )
    if any(hint.delayed for hint in hints):
        finding = replace(finding, arrives_late=f"the CRD of {obj.gvk}")
    absent = isinstance(status.answer, Absent)
    yield (
        finding.doubted(*obj.resource.conditions)
        if absent
        else replace(finding, severity="warning")
    )


def _finding(
    inventory: Inventory,
    obj: KubeObject,
    status: KindStatus,
    sources: list[Instance],
    message: str,
    role: str,
) -> Finding:
    links = inventory.plan.graph.path(obj.resource.node, sources[0].node)
    wait = next((e.span for _, _, e in links if e.kind == "depends_on" and e.span), None)
    related = [Label(wait, "depends_on orders applies, not plans")] if wait else []
    written = dig(obj.config.body, "kind").span
    if written and not obj.resource.block.span.contains(written):
        related.insert(0, Label(written, "its kind"))
    return Finding(
        rule=ID,
        severity="error",
        phase="plan",
        address=obj.address,
        message=message,
        primary=Label(obj.span_of(dig(obj.config.body, "kind")), "needs its CRD to plan"),
        related=(*related, Label(sources[0].block.header, role)),
        terraform_says=GVK_ERROR,
        advice=_ADVICE,
        apply_first=tuple(dict.fromkeys(source.target for source in sources)),
        prerequisite="crd",
        cause=sources[0].node,
        first_apply_only=not isinstance(status.answer, Absent),
    )


RULE = Rule(
    id=ID,
    summary="A manifest's CRD is installed or changed by the same apply",
    check=check,
    symptoms=(
        Symptom(
            "plan",
            "the same apply installs the CRD, or adds that version to it",
            *NO_SUCH_KIND,
            fact="kind-absent",
            if_so="Apply what installs the CRD first, with -target.",
        ),
        Symptom(
            "plan",
            "the same apply adds that field to the CRD",
            NOT_IN_SCHEMA,
            if_so="Apply what installs the CRD first, with -target.",
        ),
    ),
)
