"""The server rewrites or drops a value, so the result does not match the plan."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.rules.rule import Outcome, Rule
from tfk8s_doctor.rules.shared.contents import content_finding, problems_in

_INCONSISTENT = "Provider produced inconsistent result after apply"


def check(inventory: Inventory) -> Iterator[Finding]:
    return (content_finding(obj, problem) for obj, problem in problems_in(inventory, RULE))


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
)
