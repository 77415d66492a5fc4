"""The API server's validation refuses an object."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.gatekeepers import rejection_findings
from tfk8s_doctor.rules.shared.refusals import refusal_findings
from tfk8s_doctor.rules.symptom import Symptom

ID = "object-invalid"


def check(inventory: Inventory) -> Iterator[Finding]:
    yield from (finding for _, finding in refusal_findings(inventory, ID, "invalid", "missing"))
    yield from rejection_findings(inventory, ID, "validation")


RULE = Rule(
    id=ID,
    summary="The API server's validation refuses an object",
    check=check,
    needs="schema",
    symptoms=(
        Symptom(
            "apply",
            "the server's validation refuses the object",
            '"..." is invalid:',
            cure="Correct the field that the error names.",
            is_general=True,
        ),
    ),
)
