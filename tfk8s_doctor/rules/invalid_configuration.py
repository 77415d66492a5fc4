"""An expression that a Kubernetes object needs cannot be evaluated."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.cycles import cycles_of
from tfk8s_doctor.rules.shared.failed_expressions import FailedExpression, failed_expressions
from tfk8s_doctor.rules.symptom import Symptom

ID = "invalid-configuration"
_WORDS = {
    "missing-file": (
        "Invalid function argument: no file exists at this path",
        "Correct the path. It is relative to the root module, unless it starts with path.module.",
    ),
    "bad-document": ("Error in function call", "Correct the document."),
    "not-utf8": ("Error in function call", "Save the file as UTF-8."),
    "cycle": ("Cycle", "Break the loop of references."),
    "other": ("", ""),
}


def check(inventory: Inventory) -> Iterator[Finding]:
    for failed in failed_expressions(inventory):
        error = failed.error
        if error.kind not in _WORDS:
            continue
        if error.kind == "cycle" and _is_on_a_loop(inventory, failed):
            continue
        doubts = []
        if error.kind == "other":
            doubts.append("our evaluation may differ from Terraform's")
        if error.kind == "missing-file" and not inventory.plan.root.is_root:
            doubts.append("the path may be relative to the root that calls this module")
        if error.kind == "missing-file" and _is_applied_without_it(inventory, failed):
            doubts.append("the file may be supplied only where Terraform runs")
        finding = Finding(
            rule=ID,
            severity="error",
            phase="plan",
            address=failed.address,
            message=f"This expression fails: {error.message.rstrip('.')}.",
            primary=Label(failed.span, "evaluated here"),
            related=failed.related,
            terraform_says=_WORDS[error.kind][0],
            advice=_WORDS[error.kind][1],
            cause=f"{failed.span} {error.message}",
        )
        yield finding.doubted(*failed.conditions, *doubts)


def _is_on_a_loop(inventory: Inventory, failed: FailedExpression) -> bool:
    """Then dependency-cycle shows the whole of it."""
    needed = inventory.plan.graph.upstream(failed.address.node)
    return any(cycle[0] in needed for cycle in cycles_of(inventory))


def _is_applied_without_it(inventory: Inventory, failed: FailedExpression) -> bool:
    """A root in production often reads a key or a certificate that is kept out of git."""
    previous = inventory.previous
    return previous is not None and any(
        (old.address, old.error.message) == (failed.address, failed.error.message)
        for old in failed_expressions(previous)
    )


RULE = Rule(
    id=ID,
    summary="A missing file, broken YAML or another error in an expression",
    check=check,
    symptoms=(
        Symptom(
            "plan",
            "a file is not saved as UTF-8",
            "Error in function call ... are not valid UTF-8",
            cure="Save the file as UTF-8.",
        ),
        Symptom(
            "plan",
            "broken YAML, a missing file, or a loop of locals",
            "Error in function call",
            "Invalid function argument",
            "Cycle:",
            if_so="Correct what the error points to.",
            is_general=True,
        ),
    ),
)
