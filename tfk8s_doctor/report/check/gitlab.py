"""`--format gitlab`: a Code Quality report, which GitLab shows on a merge request."""

from __future__ import annotations

import json
from typing import Any

from tfk8s_doctor.engine.result import Result
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.report.check.places import Places, fingerprint, fingerprinted
from tfk8s_doctor.report.check.wording import CANNOT_CHECK, explanation, failure_text, headline

_SEVERITIES = {"error": "critical", "warning": "minor", "note": "info"}


def render(result: Result) -> str:
    places = Places()
    issues: list[dict[str, Any]] = [
        {
            "check_name": CANNOT_CHECK,
            "description": failure_text(root.root, failure, places),
            "severity": "blocker",
            "fingerprint": fingerprint(CANNOT_CHECK, places.path(root.root)),
            "location": _location(failure.where.span if failure.where else Span(root.root), places),
        }
        for root in result.roots
        if (failure := root.failure)
    ]
    issues += [
        {
            "check_name": finding.rule,
            "description": headline([finding]),
            "content": {"body": explanation([finding], places)},
            "severity": _SEVERITIES[finding.severity],
            "fingerprint": name,
            "location": _location(finding.primary.span, places),
        }
        for finding, name in fingerprinted(result, places)
    ]
    common = {"type": "issue", "categories": ["Bug Risk"]}
    return json.dumps([{**common, **issue} for issue in issues], indent=2) + "\n"


def _location(span: Span, places: Places) -> dict[str, Any]:
    lines = {"begin": span.line, "end": max(span.line, span.end_line)}
    return {"path": places.path(span.path), "lines": lines}
