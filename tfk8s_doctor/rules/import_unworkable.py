"""An import cannot be planned, or replaces the object that it is meant to keep."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.lang.values import Null
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import sentence
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.symptom import Symptom

ID = "import-unworkable"


def check(inventory: Inventory) -> Iterator[Finding]:
    plan = inventory.plan
    for obj in inventory.declared:
        resource = obj.resource
        has_block = resource.action == "import" and plan.imports.of(obj.address)
        # `terraform import` leaves a manifest's own argument null until the next apply.
        stored = resource.recorded and resource.recorded.attribute(obj.applier.defining_argument)
        is_fresh = isinstance(stored, Null) and not plan.world.has_applied(obj.address)
        if not (has_block or is_fresh) or not (obstacle := obj.applier.import_obstacle(resource)):
            continue
        unseen = ["the state may hold the address already"] if plan.world.state_unseen else []
        yield Finding(
            rule=ID,
            severity="error",
            phase=obstacle.phase,
            address=obj.address,
            message=f"{sentence(obj.title)} is imported. {obstacle.problem}",
            primary=Label(obstacle.span, "is in the way of the import"),
            terraform_says=obstacle.says,
            advice=obstacle.advice,
            cause=resource.node,
        ).doubted(*resource.conditions, *unseen, *obstacle.doubts)


RULE = Rule(
    id=ID,
    summary="An import cannot be planned, or replaces its object",
    check=check,
    symptoms=(
        Symptom(
            "plan",
            "an imported manifest is in `ignore_changes`",
            'API did not recognize GroupVersionKind ... no matches for kind "" in group ""',
            overrules=True,
            if_so="Take manifest out of ignore_changes until the import is applied.",
        ),
        Symptom(
            None,
            "the claim template of a typed StatefulSet gains a namespace",
            "an imported StatefulSet must be replaced",
        ),
    ),
)
