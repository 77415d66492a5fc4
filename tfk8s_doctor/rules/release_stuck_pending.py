"""An operation on a release was cut short, and Helm takes it to be still running."""

from collections.abc import Iterator
from shlex import join

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.kube.releases import ExistingRelease
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import sentence
from tfk8s_doctor.plan.lifecycle import ignored_paths
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.symptom import Symptom

ID = "release-stuck-pending"


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in inventory.declared:
        resource = obj.resource
        # An uninstall goes ahead whatever the status. Anything else is planned as an upgrade.
        if not obj.applier.is_release or resource.recorded is None or resource.action == "replace":
            continue
        ref = inventory.ref(obj)
        existing = ref and obj.provider.view.object(ref)
        if not (
            ref and isinstance(existing, ExistingRelease) and existing.status.startswith("pending-")
        ):
            continue
        verb = "uninstall" if existing.status == "pending-install" else "rollback"
        yield Finding(
            rule=ID,
            severity="error",
            phase="apply",
            address=obj.address,
            message=(
                f"{sentence(obj.title)} is {existing.status}. The provider plans an upgrade to get"
                " it deployed, which Helm refuses."
            ),
            primary=Label(resource.block.header, existing.status),
            terraform_says="another operation (install/upgrade/rollback) is in progress",
            advice="Make sure that no run is at work on it, and end the one that was cut short.",
            replacement=join(["helm", verb, f"--namespace={ref.namespace}", "--", ref.name]),
            cause=resource.node,
        ).doubted(*(["it ignores all changes"] if () in ignored_paths(resource.block) else []))


RULE = Rule(
    id=ID,
    summary="A release is stuck in a pending state",
    check=check,
    needs="cluster",
    symptoms=(
        Symptom(
            "apply",
            "an earlier run was cut short",
            "another operation (install/upgrade/rollback) is in progress",
            cure="Make sure that no run is at work on the release. Then `helm rollback` it, or"
            " `helm uninstall` it if it was never deployed.",
        ),
        Symptom(
            "apply",
            "the release's first install never succeeded",
            "has no deployed releases",
            if_so="Check `helm history`. If no revision was ever deployed, `helm uninstall` it.",
        ),
    ),
)
