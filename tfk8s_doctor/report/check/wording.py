"""What the formats for CI say of a finding, where they cannot quote its source."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

from tfk8s_doctor.engine.failures import Failure
from tfk8s_doctor.engine.result import Diagnostic
from tfk8s_doctor.model.findings import Unchecked
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.report.check.places import Places
from tfk8s_doctor.report.page import printable

CANNOT_CHECK = "cannot-check"  # stands in for a rule's id where a root could not be checked
_MOST_TARGETS = 4
_LONGEST_ADDRESS = 160


def shortened(text: str, longest: int = _LONGEST_ADDRESS) -> str:
    return text if len(text) <= longest else text[: longest - 3] + "..."


def headline(group: Sequence[Diagnostic]) -> str:
    return printable(f"{shortened(group[0].address)}: {group[0].message}")


def explanation(group: Sequence[Diagnostic], places: Places) -> str:
    """For findings with one cause. Its line breaks are ours, never the configuration's."""
    first = group[0]
    lines = [headline(group)]
    if others := list(dict.fromkeys(shortened(item.address) for item in group))[1:]:
        lines.append(f"Also affected: {listed(others)}")
    if (root := places.path(first.root)) != ".":
        lines.append(f"Root: {root}")
    for label in first.related:
        lines.append(f"See {places.path(label.span.path)}:{label.span.line}: {label.text}")
    if first.terraform_says:
        lines.append(f"Terraform says: {first.terraform_says}")
    if targets := list(dict.fromkeys(target for item in group for target in item.apply_first)):
        options = [shlex.quote(f"-target={target}") for target in targets[:_MOST_TARGETS]]
        more = f" and {len(targets) - _MOST_TARGETS} more" if targets[_MOST_TARGETS:] else ""
        lines.append(f"Apply first: {' '.join(options)}{more}")
    if first.advice:
        lines.append(first.advice)
    return "\n".join(map(printable, lines))


def with_cure(item: Unchecked) -> str:
    return f"{item.reason}. {item.cure}" if item.cure else item.reason


def failure_text(root: str, failure: Failure, places: Places) -> str:
    return printable(f"The root {places.path(root)} could not be checked: {failure.message}")
