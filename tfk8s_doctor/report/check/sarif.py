"""`--format sarif`: SARIF 2.1.0, as GitHub code scanning and editors read it."""

from __future__ import annotations

import json
import os
from typing import Any
from urllib.parse import quote

from tfk8s_doctor import __version__
from tfk8s_doctor.engine.result import Diagnostic, Result
from tfk8s_doctor.model.findings import Label
from tfk8s_doctor.report.check.places import Places, fingerprinted
from tfk8s_doctor.report.check.wording import explanation, failure_text
from tfk8s_doctor.rules.pages import page
from tfk8s_doctor.rules.registry import RULES

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_REGION = ("startLine", "startColumn", "endLine", "endColumn")
# Brackets would make a link of a key such as ["a"](b), and braces a placeholder.
_IN_MESSAGE = str.maketrans({"[": r"\[", "]": r"\]", "\\": r"\\", "{": "{{", "}": "}}"})


def render(result: Result) -> str:
    places = Places()
    rules = list(dict.fromkeys([*RULES, *(finding.rule for finding in result.findings)]))
    run = {
        "tool": {
            "driver": {
                "name": "tfk8s-doctor",
                "version": __version__,
                "rules": [_rule(rule_id) for rule_id in rules],
            }
        },
        "columnKind": "unicodeCodePoints",
        "invocations": [_invocation(result, places)],
        "results": [
            _result(finding, name, rules.index(finding.rule), places)
            for finding, name in fingerprinted(result, places)
        ],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(rule_id: str) -> dict[str, Any]:
    name = "".join(word.capitalize() for word in rule_id.split("-"))
    if rule_id not in RULES:
        return {"id": rule_id, "name": name}
    summary = RULES[rule_id].summary
    return {
        "id": rule_id,
        "name": name,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": f"{summary}."},
        "help": {"text": f"Run `tfk8s-doctor explain {rule_id}`.", "markdown": page(rule_id)},
        "properties": {"tags": ["terraform", "kubernetes"]},
    }


def _invocation(result: Result, places: Places) -> dict[str, Any]:
    notifications = [
        {
            "level": "error",
            "message": _message(failure_text(root.root, root.failure, places)),
            "locations": [_location(root.failure.where, places)] if root.failure.where else [],
        }
        for root in result.roots
        if root.failure
    ]
    return {"executionSuccessful": not notifications, "toolExecutionNotifications": notifications}


def _result(finding: Diagnostic, name: str, rule_index: int, places: Places) -> dict[str, Any]:
    resource = {"fullyQualifiedName": finding.address, "kind": "resource"}
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": finding.severity,
        "message": _message(explanation([finding], places)),
        "locations": [{**_location(finding.primary, places), "logicalLocations": [resource]}],
        "relatedLocations": [
            {"id": number, **_location(label, places)}
            for number, label in enumerate(finding.related, 1)
        ],
        **({"fixes": [_fix(finding, places)]} if finding.edits else {}),
        "partialFingerprints": {"tfk8sDoctor/v1": name},
        "properties": {
            "root": places.path(finding.root),
            "phase": finding.phase,
            "applyFirst": list(finding.apply_first),
        },
    }


def _fix(finding: Diagnostic, places: Places) -> dict[str, Any]:
    by_path: dict[str, list[dict[str, Any]]] = {}
    for edit in finding.edits:
        region = dict(zip(_REGION, edit.span[1:], strict=True))
        replacement = {"deletedRegion": region, "insertedContent": {"text": edit.text}}
        by_path.setdefault(edit.span.path, []).append(replacement)
    changes = [
        {"artifactLocation": _artifact(path, places), "replacements": replacements}
        for path, replacements in by_path.items()
    ]
    return {
        "description": _message("What `tfk8s-doctor fix --edit` does."),
        "artifactChanges": changes,
    }


def _artifact(path: str, places: Places) -> dict[str, str]:
    return {"uri": quote(os.fsencode(places.path(path))), "uriBaseId": "%SRCROOT%"}


def _location(label: Label, places: Places) -> dict[str, Any]:
    span = label.span
    region = {"startLine": span.line}
    if (span.end_line, span.end_column) > (span.line, span.column):
        region |= {
            "startColumn": span.column,
            "endLine": span.end_line,
            "endColumn": span.end_column,
        }
    artifact = _artifact(span.path, places)
    location = {"physicalLocation": {"artifactLocation": artifact, "region": region}}
    return {**location, "message": _message(label.text)} if label.text else location


def _message(text: str) -> dict[str, str]:
    return {"text": text.translate(_IN_MESSAGE)}
