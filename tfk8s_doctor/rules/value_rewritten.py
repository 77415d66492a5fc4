"""The server rewrites or drops a value, so the result does not match the plan."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.rules.rule import Outcome, Rule
from tfk8s_doctor.rules.shared.contents import content_finding, faults_in
from tfk8s_doctor.rules.symptom import Symptom

_INCONSISTENT = "Provider produced inconsistent result after apply"


def check(inventory: Inventory) -> Iterator[Finding]:
    return (content_finding(obj, fault, RULE) for obj, fault in faults_in(inventory, RULE))


RULE = Rule(
    id="value-rewritten",
    summary="The server rewrites or drops a value, so the result does not match the plan",
    check=check,
    needs="schema",
    outcomes={
        "rewritten": Outcome("error", "apply", _INCONSISTENT),
        "retyped": Outcome("error", "apply", f"{_INCONSISTENT}: wrong final value type"),
        "set-without-schema": Outcome("error", "apply", "cannot convert value of unknown type"),
        "never-settles": Outcome("warning", "apply", "will be updated in-place"),
    },
    symptoms=(
        Symptom(
            "apply",
            "the server rewrote or dropped a value",
            "Provider produced inconsistent result after apply"
            " ... kubernetes_manifest. ... .object",
            cure="Write the value as the server stores it, or add the field to computed_fields,"
            " beside metadata.labels and metadata.annotations.",
        ),
        Symptom(
            "apply",
            "a kind with no schema is given a set",
            "cannot convert value of unknown type",
            if_so="Wrap the set in tolist().",
            is_general=True,
        ),
        Symptom(None, "the server drops a null", "the same change in every plan"),
    ),
)
