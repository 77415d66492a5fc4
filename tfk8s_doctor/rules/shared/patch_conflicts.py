"""A patch sets a key that another manager owns to another value."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.kube.cluster import CannotTell
from tfk8s_doctor.kube.contents import path_text
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.rules.shared.targets import awaits_changes


def patch_conflicts(rule: str, inventory: Inventory) -> Iterator[Finding]:
    for target in inventory.targets:
        instance, applying = target.instance, target.applying
        conflicts = target.provider.view.conflicts(applying) if applying else ()
        if isinstance(conflicts, CannotTell) or not conflicts:
            continue
        fields = listed(list(dict.fromkeys(path_text(item.path) for item in conflicts)))
        managers = listed(sorted({f'"{item.manager}"' for item in conflicts}))
        finding = Finding(
            rule=rule,
            severity="error",
            phase="apply",
            address=instance.address,
            message=f"In {target.title}, the field manager {managers} owns {fields},"
            " with another value.",
            primary=Label(instance.block.header, "would change it"),
            terraform_says="Field manager conflict",
            advice="Write the value that the cluster has, leave the key out, or take it over:",
            replacement="force = true",
            cause=f"{instance.node} {managers}",
        )
        doubts = ["what it waits for may change the object"] if awaits_changes(target) else []
        yield finding.doubted(*instance.conditions, *doubts)
