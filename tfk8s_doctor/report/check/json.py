"""`--format json`. Keys may be added, but none is ever taken away."""

from __future__ import annotations

import json
from typing import Any

from tfk8s_doctor.engine.result import Diagnostic, Result, RootResult
from tfk8s_doctor.model.findings import Label
from tfk8s_doctor.remedy.stages.planner import Sequence
from tfk8s_doctor.report.check.log import log_data

SCHEMA_VERSION = 1


def render(result: Result) -> str:
    document = {
        "schema_version": SCHEMA_VERSION,
        "findings": [finding_data(finding) for finding in result.findings],
        "unchecked": [
            {"root": item.root, "address": item.address, "reason": item.reason}
            | {"changed": item.changed and result.is_change, "cure": item.cure}
            | {"partial": item.partial}
            for root in result.roots
            for item in (*root.unchecked, *root.partial)
        ],
        "failures": [
            {
                "root": root.root,
                "message": root.failure.message,
                "location": root.failure.where and location_data(root.failure.where),
            }
            for root in result.roots
            if root.failure
        ],
        "roots": [_root_data(root) for root in result.roots if not root.failure],
        "order": list(result.order),
        **({"log": log_data(result.log)} if result.log else {}),
    }
    return json.dumps(document, indent=2) + "\n"


def location_data(label: Label) -> dict[str, Any]:
    return label.span._asdict()


def finding_data(finding: Diagnostic) -> dict[str, Any]:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "phase": finding.phase,
        "root": finding.root,
        "address": finding.address,
        "location": location_data(finding.primary),
        "message": finding.message,
        "related": [
            {"location": location_data(label), "message": label.text} for label in finding.related
        ],
        "apply_first": list(finding.apply_first),
        "terraform_says": finding.terraform_says,
        "advice": finding.advice,
        "replacement": finding.replacement,
        "environments": list(finding.environments),
        "fixable": finding.is_fixable,
        "edits": [{"location": edit.span._asdict(), "text": edit.text} for edit in finding.edits],
    }


def sequence_data(sequence: Sequence) -> dict[str, Any]:
    return {
        "stages": [
            {
                "targets": list(stage.targets),
                "reasons": list(stage.reasons),
                "wait_for": list(stage.arrives_late),
                "replace": list(stage.replaces),
            }
            for stage in sequence.stages
        ],
        "replace": list(sequence.replaces),
        "doubts": list(sequence.doubts),
        "loops": [
            {
                "message": loop.message,
                "advice": loop.advice,
                "location": loop.edge and location_data(loop.edge),
            }
            for loop in sequence.loops
        ],
    }


def _root_data(root: RootResult) -> dict[str, Any]:
    return {
        "root": root.root,
        "engine": root.invocation.engine,
        "state": root.state,
        "verb": root.sequence.verb,
        "clusters": list(root.clusters),
        "objects": root.objects,
        "checked": root.checked,
        "suppressed": root.suppressed,
        **sequence_data(root.sequence),
        "needs": [{"root": need.root, "for": need.subject} for need in root.needs],
        "environments": [
            {"name": one.name, **sequence_data(one.sequence)} for one in root.environments
        ],
    }
