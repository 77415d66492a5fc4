"""A change deletes what may hold data that the files do not declare."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.analysis.losses import Cause, Loss, losses_of
from tfk8s_doctor.analysis.users import users_elsewhere, users_in_root
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.kube.contents import path_text
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared import losses as words
from tfk8s_doctor.rules.shared.state_commands import reimport
from tfk8s_doctor.rules.symptom import Symptom

ID = "destroys-data"


def check(inventory: Inventory) -> Iterator[Finding]:
    losses = losses_of(inventory)
    unused = (
        loss
        for loss in losses.all
        if not (
            loss.version or users_in_root(inventory, loss) or any(users_elsewhere(inventory, loss))
        )
    )
    for group in words.grouped(unused):
        yield _for_loss(inventory, group)
    for cause in losses.causes:
        if cause.verb == "replaces" and _changes_version_alone(inventory, cause):
            yield _for_new_version(inventory, cause)


def _for_loss(inventory: Inventory, group: list[Loss]) -> Finding:
    first, cause = group[0], group[0].cause
    what = "every such object" if first.kind else "all in it" if first.is_namespace else "its data"
    finding = Finding(
        rule=ID,
        severity="warning",
        phase="apply",
        address=cause.address,
        message=f"{words.what_goes(group)}, and {what}.{words.what_lives_there(group)}",
        primary=words.cause_label(inventory, cause),
        terraform_says=words.terraform_says(cause),
        advice=f"That may be meant. {words.how_to_keep(first)}",
        replacement=words.removed_block(inventory, cause),
        cause=f"{cause.address.node} {what}",
    )
    forcing = cause.new.resource.change.replace_paths if cause.new else ()
    if first.returns and forcing and first.config is cause.old.config and not first.is_namespace:
        # Nobody asked for that: the same claim is still declared, and only a field was edited.
        fields = listed(list(dict.fromkeys(map(path_text, forcing))))
        finding = replace(
            finding,
            severity="error",
            message=f"{finding.message} The provider cannot change {fields} in place.",
            advice="Undo that, or declare a second one under another name and copy the data over.",
        )
    return finding.doubted(*first.doubts)


def _changes_version_alone(inventory: Inventory, cause: Cause) -> bool:
    """Its operator sees the object go, and tears down what it stands for."""
    new, old = cause.new, cause.old.config
    status = inventory.kinds.status(new) if new else None
    if new is None or status is None or not status.custom or old.gvk == new.gvk:
        return False
    return old.identity(status.namespaced) == inventory.identity(new)


def _for_new_version(inventory: Inventory, cause: Cause) -> Finding:
    assert cause.new and cause.new.gvk and cause.old.config.gvk
    versions = f"from {cause.old.config.gvk.version} to {cause.new.gvk.version}"
    return Finding(
        rule=ID,
        severity="warning",
        phase="apply",
        address=cause.address,
        message=(
            f"The apiVersion of {cause.new.title} goes {versions}. It is the same object to the"
            " server, but the provider deletes it and creates it again."
        ),
        primary=words.cause_label(inventory, cause),
        terraform_says=words.terraform_says(cause),
        advice="To keep it, take it out of the state and import it in the new version.",
        commands=reimport(inventory, cause.address, cause.new),
        cause=f"{cause.address.node} {versions}",
    ).doubted(*cause.doubts)


RULE = Rule(
    id=ID,
    summary="A change deletes a namespace, a CRD or a volume, with whatever it holds",
    check=check,
    needs="state",
    symptoms=(Symptom(None, "its claim was replaced", "a volume comes back empty"),),
)
