"""`--format github`: the text report for the log, and annotations for the pull request."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import zip_longest

from tfk8s_doctor.engine.failures import Failure
from tfk8s_doctor.engine.result import Diagnostic, FailOn, Result, by_cause
from tfk8s_doctor.model.findings import SEVERITIES, Severity, Unchecked
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.model.words import counted
from tfk8s_doctor.report.check import text
from tfk8s_doctor.report.check.places import Places
from tfk8s_doctor.report.check.wording import (
    CANNOT_CHECK,
    explanation,
    failure_text,
    shortened,
    with_cure,
)
from tfk8s_doctor.report.page import printable

MOST_ANNOTATIONS = 10  # of each level, in one step
LONGEST_MESSAGE = 4096
_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(result: Result, *, verbose: bool = False, fail_on: FailOn = "error") -> str:
    places = Places()
    lines = [text.render(result, verbose=verbose).plain()]
    for severity in SEVERITIES:
        commands = list(_annotations(result, severity, places))
        if severity == "error" and fail_on == "unchecked":
            commands += (_of_unchecked(item, places) for item in result.unchecked_changes)
        lines += commands[:MOST_ANNOTATIONS]
        if left := len(commands[MOST_ANNOTATIONS:]):
            lines.append(
                f"GitHub shows {MOST_ANNOTATIONS} annotations of a level, which leaves"
                f" {counted(left, severity)} to this log and the job summary.\n"
            )
    return "".join(lines)


def stopped(failure: Failure) -> str:
    """The annotation for a check that could not start."""
    span = failure.where.span if failure.where else None
    return _command("error", CANNOT_CHECK, printable(failure.message), span, Places())


def _annotations(result: Result, severity: Severity, places: Places) -> Iterator[str]:
    for root in result.roots if severity == "error" else ():
        if failure := root.failure:
            span = failure.where.span if failure.where else None
            message = failure_text(root.root, failure, places)
            yield _command(severity, CANNOT_CHECK, message, span, places)
    causes = by_cause([finding for finding in result.findings if finding.severity == severity])
    # Annotations are scarce: each cause gets one before any gets a second, and a line in a
    # shared module gets one however many roots call it.
    spots: dict[tuple[str, Span], list[Diagnostic]] = {}
    for turn in zip_longest(*map(_by_place, causes)):
        for group in filter(None, turn):
            spots.setdefault((group[0].rule, group[0].primary.span), []).extend(group)
    for (rule, span), group in spots.items():
        own = [finding for finding in group if finding.root == group[0].root]
        message = explanation(own, places)
        if others := len({finding.root for finding in group}) - 1:
            message += f"\nThe same holds in {counted(others, 'other root')}."
        yield _command(severity, rule, message, span, places)


def _of_unchecked(item: Unchecked, places: Places) -> str:
    subject = f"{shortened(item.address)}, in the root {places.path(item.root)},"
    message = printable(f"{subject} is changed and was not checked: {with_cure(item)}")
    return _command("error", "unchecked", message, None, places)


def _by_place(findings: list[Diagnostic]) -> list[list[Diagnostic]]:
    groups: dict[Span, list[Diagnostic]] = {}
    for finding in findings:
        groups.setdefault(finding.primary.span, []).append(finding)
    return list(groups.values())


def _command(severity: Severity, rule: str, message: str, span: Span | None, places: Places) -> str:
    properties: dict[str, str | int] = {"title": f"tfk8s-doctor ({rule})"}
    if span and span.path:
        properties["file"] = printable(places.path(span.path))
        properties |= {"line": span.line, "endLine": max(span.line, span.end_line)}
        # GitHub takes columns only within one line, and its end is inclusive.
        if span.end_line == span.line and span.end_column > span.column:
            properties |= {"col": span.column, "endColumn": span.end_column - 1}
    pairs = (f"{name}={str(value).translate(_IN_PROPERTY)}" for name, value in properties.items())
    escaped = shortened(message, LONGEST_MESSAGE).translate(_IN_MESSAGE)
    return f"::{_LEVELS[severity]} {','.join(pairs)}::{escaped}\n"
