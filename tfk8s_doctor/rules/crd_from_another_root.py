"""A custom resource and its CRD arrive together, in two roots, so their order counts."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.kube.views.cluster import Absent
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.rules.rule import GVK_ERROR, Rule
from tfk8s_doctor.rules.symptom import NO_SUCH_KIND, Symptom

ID = "crd-from-another-root"


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in inventory.objects if inventory.index.me else ():
        status = inventory.kinds.status(obj)
        if status is None or status.elsewhere is None or not status.is_awaited:
            continue
        other, source = status.elsewhere, status.elsewhere.item.instance
        # With nothing known of what is applied, layers are just layers.
        is_news = inventory.index.group.is_change or source.plan.world.state
        if not (is_news or isinstance(status.answer, Absent)):
            continue
        at_plan = obj.applier.plans_with_cluster
        yield Finding(
            rule=ID,
            severity="note",
            phase="plan" if at_plan else "apply",
            address=obj.address,
            message=f"Apply the root {other.root} first: {source.address} there installs the CRD"
            f" of {obj.gvk}, which is not in the cluster yet.",
            primary=Label(obj.resource.block.header, "needs its CRD"),
            related=(Label(source.block.header, f"installs it, in the root {other.root}"),),
            terraform_says=GVK_ERROR if at_plan else "",
            advice="`tfk8s-doctor fix` on the folder above both roots applies them in order.",
            cause=f"{other.root} {source.node}",
        ).doubted(*other.doubts)


RULE = Rule(
    id=ID,
    summary="A custom resource's CRD comes with the next apply of another root",
    check=check,
    needs="cluster",
    symptoms=(
        Symptom(
            "plan",
            "another root installs the CRD, and has not been applied",
            *NO_SUCH_KIND,
            fact="kind-absent",
            if_so="Apply that root first.",
        ),
    ),
)
