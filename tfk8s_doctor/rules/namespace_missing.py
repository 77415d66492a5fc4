"""An object goes into a namespace that the cluster lacks and that nothing creates."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject, shown
from tfk8s_doctor.kube.objects import NAMESPACE
from tfk8s_doctor.kube.views.cluster import Absent
from tfk8s_doctor.lang.values import String
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.rules.rule import DRY_RUN_ERROR, Rule
from tfk8s_doctor.rules.shared.charts import from_chart, in_other_namespaces
from tfk8s_doctor.rules.shared.dry_run import dry_run_of
from tfk8s_doctor.rules.shared.spans import namespace_span
from tfk8s_doctor.rules.symptom import NO_SUCH_NAMESPACE, Symptom

ID = "namespace-missing"


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in (*inventory.declared, *in_other_namespaces(inventory)):
        placement = inventory.namespace_of(obj) if obj.resource.pending else None
        if placement is None or placement.creators or not isinstance(placement.answer, Absent):
            continue
        name = shown(placement.name)
        at_plan = obj.applier.plans_with_cluster and dry_run_of(inventory, obj) in (
            "alpha",
            "schemaless",
        )
        says = f"namespaces {name} not found"
        finding = Finding(
            rule=ID,
            severity="error",
            phase="plan" if at_plan else "apply",
            address=obj.address,
            message=f"The namespace {name} is not in the cluster, and nothing here creates it.",
            primary=Label(namespace_span(obj), f"{obj.title} goes into it"),
            terraform_says=f"{DRY_RUN_ERROR}: {says}" if at_plan else says,
            advice="Correct the name, or create the namespace and make this object wait for it.",
            replacement=_creation(obj, placement.name),
            cause=name,
        )
        finding = from_chart(finding, obj) if obj.is_rendered else finding
        doubts = [] if at_plan else _unseen_creators(inventory, obj)
        if inventory.kinds.namespaced(obj) is None:
            doubts.append("we cannot see whether this kind lives in a namespace")
        yield finding.doubted(*obj.resource.conditions, *doubts)


def _creation(obj: KubeObject, name: object) -> str | None:
    if obj.applier.is_release and not obj.is_rendered:
        return "create_namespace = true"
    if not isinstance(name, String):
        return None
    metadata = f"  metadata {{\n    name = {quote(name.text)}\n  }}"
    return f'resource "kubernetes_namespace_v1" "this" {{\n{metadata}\n}}'


def _unseen_creators(inventory: Inventory, obj: KubeObject) -> list[str]:
    unnamed = [
        one.resource
        for one in inventory.index.of_kind(NAMESPACE)
        if not isinstance(one.config.name, String)
        and inventory.providers.same_cluster(one.provider, obj.provider)
    ]
    others = (*unnamed, *inventory.hints.of_namespaces(obj))
    if obj.is_rendered and inventory.releases.renderings.of_release(obj.resource).unseen:
        others += (obj.resource,)
    world = inventory.plan.world
    return [
        f"{other.address} may create it"
        for other in others
        if other.is_new or other.pending is not False or world.has_applied(other.address)
    ]


RULE = Rule(
    id=ID,
    summary="An object goes into a namespace that nothing creates",
    check=check,
    needs="cluster",
    symptoms=(
        Symptom(
            "apply",
            "the namespace is not there, and nothing that the object waits for creates it",
            NO_SUCH_NAMESPACE,
            fact="namespace-absent",
            cure="Correct the name, or create the namespace and make this object wait for it.",
        ),
        Symptom(
            "apply",
            "the namespace is still being deleted",
            "unable to create new content in namespace ... because it is being terminated",
            if_so="Wait until it is gone; `kubectl describe namespace` shows what holds it.",
        ),
    ),
)
