"""A kubectl_manifest or a release does not wait for what installs the CRD of its object."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.inventory.crds.installers import Installer
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.views.cluster import Absent
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import sentence
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.charts import NO_MAPPING, is_sent
from tfk8s_doctor.rules.shared.races import with_order
from tfk8s_doctor.rules.shared.waits import labels_at, link_to_cut
from tfk8s_doctor.rules.symptom import NOT_VALID_FOR_CLUSTER, Symptom

ID = "crd-not-awaited"


def check(inventory: Inventory) -> Iterator[Finding]:
    seen = set()
    for obj in inventory.objects:
        if not (obj.applier.reads_at_apply or obj.is_rendered) or not is_sent(obj):
            continue
        installers = _unawaited(inventory, obj)
        # An object with a switch, which its installer waits for, is meant for a later apply.
        if installers and obj.resource.conditions and _comes_before(inventory, obj, installers):
            continue
        if installers and (key := (obj.resource, installers[0].instance)) not in seen:
            seen.add(key)
            yield _finding(inventory, obj, installers)


def _unawaited(inventory: Inventory, obj: KubeObject) -> list[Installer]:
    """All that bring its kind, unless it waits for one of them. The surest is first."""
    status, resource, graph = inventory.kinds.status(obj), obj.resource, inventory.plan.graph
    if status is None or status.served:
        return []
    installers = [one for one in status.installers if not one.instance.excludes(resource)]
    for source in (one.instance for one in installers):
        if source is resource or graph.needs(resource.node, source.node):
            return []
    # What it does wait for may install the kind too.
    if any(hint.instance.pending for hint in inventory.hints.of_crds(obj)):
        return []
    return sorted(
        installers, key=lambda i: (not i.installation.certain, bool(i.instance.conditions))
    )


def _comes_before(inventory: Inventory, obj: KubeObject, installers: list[Installer]) -> bool:
    needs = inventory.plan.graph.needs
    return all(needs(one.instance.node, obj.resource.node) for one in installers)


def _finding(inventory: Inventory, obj: KubeObject, installers: list[Installer]) -> Finding:
    source, resource = installers[0].instance, obj.resource
    status = inventory.kinds.status(obj)
    primary, *related = labels_at(obj, dig(obj.config.body, "kind"), "needs its CRD")
    finding = Finding(
        rule=ID,
        severity="warning",
        phase="apply",
        address=obj.address,
        message=f"{sentence(obj.title)} may be applied before its CRD exists: nothing makes it wait"
        f" for {source.address}.",
        primary=primary,
        related=(*related, Label(source.block.header, "installs the CRD")),
        terraform_says=NO_MAPPING if obj.is_rendered else NOT_VALID_FOR_CLUSTER,
        prerequisite="crd",
        cause=source.node,
        first_apply_only=not (status and isinstance(status.answer, Absent)),
    )
    doubts = [*resource.conditions, *source.conditions]
    unsure = [] if installers[0].installation.certain else ["we cannot see whether it installs it"]
    if not _comes_before(inventory, obj, installers):
        finding = replace(finding, apply_first=(source.target,))
        return with_order(inventory, finding, source).doubted(*doubts, *unsure)
    if installers[0].installation.place == "crds" and finding.first_apply_only:
        unsure.append("Helm accepts a CRD that is there already")
    return replace(
        finding,
        severity="error",
        message=f"{sentence(obj.title)} is applied before its CRD exists, since {source.address},"
        " which installs that, waits for this object.",
        related=(*finding.related, *link_to_cut(inventory, source, resource)),
        advice="Turn the dependency round, so that the CRD comes first.",
    ).doubted(*doubts, *unsure)


RULE = Rule(
    id=ID,
    summary="A kubectl_manifest or a release does not wait for its CRD",
    check=check,
    symptoms=(
        Symptom(
            "apply",
            "the object does not wait for what installs its CRD",
            NOT_VALID_FOR_CLUSTER,
            "no matches for kind ... ensure CRDs are installed first",
            fact="kind-absent",
            if_so="Give it depends_on for what installs the CRD.",
        ),
    ),
)
