"""A namespace, a CRD or a served version goes, while something declared still needs it."""

from collections.abc import Iterator

from tfk8s_doctor.analysis.losses import Loss, losses_of
from tfk8s_doctor.analysis.users import users_elsewhere, users_in_root
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared import losses as words
from tfk8s_doctor.rules.symptom import OLD_TYPE_GONE, Symptom

ID = "destroys-in-use"


def check(inventory: Inventory) -> Iterator[Finding]:
    losses = losses_of(inventory).all
    needed = {loss: users for loss in losses if (users := users_in_root(inventory, loss))}
    for group in words.grouped(needed):
        users = list({user.address: user for loss in group for user in needed[loss]}.values())
        finding = _finding(inventory, group, [str(user.address) for user in users], users)
        yield finding.doubted(*min((user.resource.conditions for user in users), key=len))
    elsewhere = {
        loss: list(users_elsewhere(inventory, loss)) for loss in losses if loss not in needed
    }
    for group in words.grouped(loss for loss in elsewhere if elsewhere[loss]):
        named = {
            f"{other.item.address} in the root {other.root}": other
            for loss in group
            for other in elsewhere[loss]
        }
        finding = _finding(inventory, group, list(named), [one.item for one in named.values()])
        doubts = ((*one.doubts, *one.item.resource.conditions) for one in named.values())
        yield finding.doubted(*min(doubts, key=len))


def _finding(
    inventory: Inventory, group: list[Loss], names: list[str], users: list[KubeObject]
) -> Finding:
    """`names` are those of the users."""
    first, who = group[0], listed(names)
    if first.version:
        effect = f"That version is still used by {who}."
    elif first.kind:
        effect = f"Every such object goes with it, and one is still declared by {who}."
    else:
        effect = f"All in it goes too, and it is still needed by {who}."
    breaks_plan = not first.returns and any(user.applier.plans_with_cluster for user in users)
    later = " The next plan then fails." if first.kind and breaks_plan else ""
    return Finding(
        rule=ID,
        severity="error",
        phase="apply",
        address=first.cause.address,
        message=f"{words.what_goes(group)}. {effect}{later}{words.what_lives_there(group)}",
        primary=words.cause_label(inventory, first.cause),
        related=words.users_labels(users, "still needs it"),
        terraform_says=words.terraform_says(first.cause),
        advice=f"{words.how_to_keep(first)} If it is meant to go, remove or move these first.",
        replacement=words.removed_block(inventory, first.cause),
        cause=f"{first.cause.address.node} {bool(first.kind)} {bool(first.version)}",
    ).doubted(*first.doubts)


RULE = Rule(
    id=ID,
    summary="A change deletes a namespace, a CRD or a version that is still in use",
    check=check,
    needs="state",
    symptoms=(
        Symptom(
            "plan",
            "the last apply deleted the CRD, or stopped serving the version",
            *OLD_TYPE_GONE,
            if_so="Bring the CRD back, or take the object out of the state.",
        ),
        Symptom(
            None,
            "their namespace or CRD was deleted",
            "objects are gone that the plan did not name",
        ),
    ),
)
