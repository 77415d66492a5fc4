"""A data source or a patch needs an object that the cluster lacks and that nothing creates."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.kube.views.cluster import Absent
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.charts import releases
from tfk8s_doctor.rules.shared.targets import absences, awaits_changes
from tfk8s_doctor.rules.symptom import NOTHING_READ, Symptom

ID = "object-missing"


def check(inventory: Inventory) -> Iterator[Finding]:
    plan, renderings = inventory.plan, inventory.releases.renderings
    unseen = [
        obj.resource
        for obj in (releases(inventory) if inventory.targets else ())
        if obj.resource.pending is not False and renderings.of_release(obj.resource).unseen
    ]
    for target, absence, creators in absences(inventory):
        instance = target.instance
        if creators or not isinstance(target.answer, Absent) or awaits_changes(target):
            continue
        if inventory.owners_of_target(target).declared_elsewhere:
            continue  # that root is taken to be applied first
        if plan.world.applied or plan.world.all_applied:
            continue  # the cluster's answer is from before the applies that we pretend
        at_plan = not target.is_patched and instance.pending is False
        doubts = [] if at_plan else [f"{one.address} may create it first" for one in unseen[:3]]
        verb = "patches" if target.is_patched else "reads"
        advice = "Correct its name and namespace, or create it first."
        if unseen:
            advice += f" If {unseen[0].node} creates it, add depends_on for that."
        finding = Finding(
            rule=ID,
            severity="error",
            phase="plan" if at_plan else "apply",
            address=instance.address,
            message=f"{instance.address} {verb} {target.title}, which is not in the cluster.",
            primary=Label(instance.span_of("metadata"), f"names {target.ref}"),
            related=absence.use,
            terraform_says=absence.terraform_says,
            advice=advice,
            cause=instance.node,
            first_apply_only=target.is_patched,
        )
        yield finding.doubted(*instance.conditions, *doubts)


RULE = Rule(
    id=ID,
    summary="A data source or a patch needs an object that is not in the cluster",
    check=check,
    needs="cluster",
    symptoms=(
        Symptom(
            "plan",
            "a data source reads an object that is not in the cluster",
            *NOTHING_READ,
            fact="object-absent",
            if_so="Correct its name and namespace, or create it first.",
            is_general=True,
        ),
        Symptom(
            "apply",
            "the object to patch or to read is not in the cluster",
            'The ... "..." does not exist',
            'persistentvolumes "..." not found',
            fact="object-absent",
            if_so="Correct its name and namespace, or create it first.",
            is_general=True,
        ),
    ),
)
