"""What the report of `diagnose` says of the log itself."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from tfk8s_doctor.model.words import counted, listed
from tfk8s_doctor.report.page import Page

if TYPE_CHECKING:
    from tfk8s_doctor.engine.diagnosis.result import LogResult, OpenError, PossibleCause

_MOST_PLACES = 5


def add_open_errors(page: Page, log: LogResult, verbose: bool) -> None:
    groups: dict[tuple[PossibleCause, ...], list[OpenError]] = {}
    for error in log.open:
        groups.setdefault(error.causes, []).append(error)
    for causes, errors in sorted(groups.items(), key=lambda group: not group[0]):
        places = [f"line {e.line}" + (f" ({e.address})" if e.address else "") for e in errors]
        page.gap()
        page.line(("Possible causes" if causes else "Not an error that we know", "bold"))
        shown = listed(places, len(places) if verbose else _MOST_PLACES)
        page.prose(shown, lead=("In the log: ", "bold"), indent=2, hang=4)
        if causes:
            page.prose(causes[0].words, lead=("Terraform says: ", "bold"), indent=2, hang=4)
            add_causes(page, causes)


def add_causes(page: Page, causes: Iterable[PossibleCause]) -> None:
    for one in causes:
        text = f"{one.cause}. {one.advice}".rstrip()
        page.prose(text, lead=(f"- {one.rule}: ", "bold"), indent=2, hang=4)


def log_data(log: LogResult) -> dict[str, Any]:
    unexplained = [
        {
            "line": error.line,
            "address": error.address or None,
            "possible_causes": [
                {"rule": one.rule, "cause": one.cause, "advice": one.advice} for one in error.causes
            ],
        }
        for error in log.open
    ]
    return {"errors": log.errors, "unexplained": unexplained}


def extent_of_log(log: LogResult, states: Iterable[str]) -> list[str]:
    if not log.errors:
        return ["The log holds no error. If the run failed, keep standard error too, with 2>&1."]
    explained = log.errors - len(log.open)
    lines = [f"Explained {explained} of {counted(log.errors, 'error')} in the log."]
    if assumed := list(dict.fromkeys(filter(None, states))):
        lines[0] += f" Assumed {listed(assumed)}."
    if any(error.causes for error in log.open):
        lines.append(
            "These files do not tell which cause it is. Name the root that was run, with its --var"
            " and --var-file, and give --since, --state or --live."
            if log.has_root
            else "There are no Terraform files here. Name the root, to learn which cause it is."
        )
    return lines
