"""The cluster serves an object's API version, and a later release of Kubernetes does not."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.clusters.versions import pinned_release
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.kube.builtin import removed_in, replacement
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.charts import from_chart
from tfk8s_doctor.rules.symptom import Symptom

ID = "api-version-deprecated"


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in (*inventory.declared, *inventory.rendered):
        if obj.gvk is None or (release := removed_in(obj.gvk)) is None:
            continue
        if (status := inventory.kinds.status(obj)) is None or not status.served:
            continue
        pinned = pinned_release(obj.provider)
        is_raised = pinned is not None and pinned.minor >= int(release.partition(".")[2])
        message = f"Kubernetes {release} no longer serves {obj.gvk}."
        if pinned and is_raised:
            message += f" The cluster still does, but {pinned.cluster} asks for 1.{pinned.minor}."
        better = obj.applier.successor or replacement(obj.gvk)
        where = obj.span_of(dig(obj.config.body, "apiVersion"))
        finding = Finding(
            rule=ID,
            severity="warning" if is_raised else "note",
            phase="plan" if obj.applier.plans_with_cluster else "apply",
            address=obj.address,
            message=message,
            primary=Label(
                where if obj.applier.has_body else obj.resource.block.header, str(obj.gvk)
            ),
            advice=f"Before the upgrade, {f'move to {better}' if better else 'do without it'}.",
            cause=str(obj.gvk),
        )
        yield from_chart(finding, obj) if obj.is_rendered else finding


RULE = Rule(
    id=ID,
    summary="A later release of Kubernetes removes an API version",
    check=check,
    symptoms=(
        Symptom(None, "a later release removes it", "the server warns of a deprecated API version"),
    ),
)
