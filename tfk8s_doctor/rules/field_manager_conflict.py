"""A manifest sets a field that another manager owns to another value."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.kube.contents import path_text
from tfk8s_doctor.kube.views.cluster import CannotTell
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.targets import awaits_changes
from tfk8s_doctor.rules.symptom import Symptom

ID = "field-manager-conflict"
_CLIENT_SIDE = lazy_pattern(
    "kubectl-client-side-apply|terraform-provider-kubectl|before-first-apply"
)


def check(inventory: Inventory) -> Iterator[Finding]:
    yield from patch_conflicts(ID, inventory)
    for obj in inventory.declared:
        applying, resource = inventory.applying(obj), obj.resource
        conflicts = obj.provider.view.conflicts(applying) if applying else ()
        if isinstance(conflicts, CannotTell):
            continue
        doubts = []
        if resource.action == "no-op":
            # Labels and annotations are computed fields, whose drift makes no change to apply.
            conflicts = tuple(item for item in conflicts if item.path[0] != "metadata")
            if "computed_fields" in resource.argument_names:
                doubts.append("computed_fields may hide the difference")
        if applying and applying.manager == "kubectl":
            # The server hands that manager what a client-side apply has set.
            conflicts = tuple(item for item in conflicts if not _CLIENT_SIDE.match(item.manager))
        if not conflicts:
            continue
        fields = listed(list(dict.fromkeys(path_text(item.path) for item in conflicts)))
        managers = listed(sorted({f'"{item.manager}"' for item in conflicts}))
        finding = Finding(
            rule=ID,
            severity="error",
            phase="apply",
            address=obj.address,
            message=f"In {obj.title}, the field manager {managers} owns {fields},"
            " with another value.",
            primary=Label(obj.span_of(dig(obj.config.body, *conflicts[0].path)), "would change it"),
            terraform_says="There was a field manager conflict when trying to apply the manifest",
            advice="Write the value that the cluster has, leave the field out, or take it over:",
            replacement="field_manager {\n  force_conflicts = true\n}",
            cause=f"{resource.node} {managers}",
        )
        if not obj.applier.plans_with_cluster:
            says, forced = "Apply failed with 1 conflict", "force_conflicts = true"
            finding = replace(finding, terraform_says=says, replacement=forced)
        yield finding.doubted(*resource.conditions, *doubts)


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


RULE = Rule(
    id=ID,
    summary="A manifest changes a field that another manager owns",
    check=check,
    needs="cluster",
    symptoms=(
        Symptom(
            "apply",
            "another manager owns the key that a patch sets",
            "Another client is managing a field Terraform tried to update",
            fact="field-conflict",
            cure="Write the value that the cluster has, leave the key out, or take it over with"
            " force = true.",
        ),
        Symptom(
            "apply",
            "another manager owns the field",
            "There was a field manager conflict",
            "Apply failed with ... conflict",
            fact="field-conflict",
            cure="Write the value that the cluster has, leave the field out, or take it over"
            " with force_conflicts = true, which kubernetes_manifest has in a field_manager block.",
        ),
    ),
)
