"""An expression that a Kubernetes object needs cannot be evaluated."""

from collections.abc import Iterator

from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.survey import Survey
from tfk8s_doctor.rules.rule import Rule, hedged
from tfk8s_doctor.rules.shared.failed_expressions import FailedExpression, failed_expressions

ID = "invalid-configuration"
_WORDS = {
    "missing-file": (
        "Invalid function argument: no file exists at this path",
        "Correct the path. It is relative to the root module, unless it starts with path.module.",
    ),
    "bad-document": ("Error in function call", "Correct the document."),
    "cycle": ("Cycle", "Break the loop of references."),
    "other": ("", ""),
}


def check(survey: Survey) -> Iterator[Finding]:
    for failed in failed_expressions(survey.plan):
        error = failed.error
        if error.kind not in _WORDS:
            continue
        doubts = []
        if error.kind == "other":
            doubts.append("our evaluation may differ from Terraform's")
        if error.kind == "missing-file" and not survey.plan.root.is_root:
            doubts.append("the path may be relative to the root that calls this module")
        if error.kind == "missing-file" and _is_applied_without_it(survey.plan, failed):
            doubts.append("the file may be supplied only where Terraform runs")
        finding = Finding(
            ID,
            "error",
            "plan",
            failed.address,
            f"This expression fails: {error.message.rstrip('.')}.",
            Label(failed.span, "evaluated here"),
            failed.related,
            *_WORDS[error.kind],
            cause=f"{failed.span} {error.message}",
        )
        yield hedged(finding, failed.conditions, doubts)


def _is_applied_without_it(plan: Plan, failed: FailedExpression) -> bool:
    """A root in production often reads a key or a certificate that is kept out of git."""
    previous = plan.world.previous
    return previous is not None and any(
        (old.address, old.error.message) == (failed.address, failed.error.message)
        for old in failed_expressions(previous)
    )


RULE = Rule(ID, "A missing file, broken YAML or another error in an expression", check)
