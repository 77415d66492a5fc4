"""In a dry run, Pod Security, a policy, a webhook or a quota turns an object away."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.admission_changes import rejection_findings
from tfk8s_doctor.rules.symptom import Symptom

ID = "admission-denied"


def check(inventory: Inventory) -> Iterator[Finding]:
    return rejection_findings(inventory, ID, "admission", "broken webhook")


RULE = Rule(
    id=ID,
    summary="Pod Security, a policy, a webhook or a quota denies an object",
    check=check,
    needs="dry-run",
    symptoms=(
        Symptom(
            "apply",
            "Pod Security, a policy, a webhook or a quota turns the object away",
            "is forbidden: violates PodSecurity",
            "ValidatingAdmissionPolicy ... denied request",
            "admission webhook ... denied the request",
            "is forbidden: exceeded quota",
            "is forbidden: failed quota",
            cure="Change the object as the error says. `check --live --dry-run` asks the server"
            " before an apply does.",
        ),
        Symptom(
            "apply",
            "a webhook that must admit the object does not answer",
            "failed calling webhook",
            if_so="Wait for what serves the webhook, or delete its configuration if that is gone.",
            is_general=True,
        ),
    ),
)
