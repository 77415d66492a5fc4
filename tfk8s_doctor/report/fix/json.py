"""`fix --format json`. Keys may be added, but none is ever taken away."""

from __future__ import annotations

import json
from typing import Any

from tfk8s_doctor.engine.fix.one_root import Apply, Fix
from tfk8s_doctor.engine.fix.roots import Fixes
from tfk8s_doctor.remedy.invocation import environment_name
from tfk8s_doctor.remedy.stages.planner import Sequence
from tfk8s_doctor.report.check.json import (
    SCHEMA_VERSION,
    finding_data,
    location_data,
    sequence_data,
)
from tfk8s_doctor.report.fix.text import path_of_blocks


def render(fixes: Fixes) -> str:
    document = _root_data(fixes.only) if fixes.only else _folder_data(fixes)
    document["verb"] = fixes.verb
    document["edited"] = list(fixes.edited.files) if fixes.edited else []
    document["fixed"] = list(map(finding_data, fixes.edited.fixed if fixes.edited else ()))
    order = list(dict.fromkeys(one.root for one in fixes.applies))
    return (
        json.dumps({"schema_version": SCHEMA_VERSION, **document, "order": order}, indent=2) + "\n"
    )


def _folder_data(fixes: Fixes) -> dict[str, Any]:
    applies = [
        {"root": one.root, **_apply_data(fixes.fixes[one.root], one.step)} for one in fixes.applies
    ]
    return {
        "complete": fixes.is_complete,
        "applies": [] if fixes.all_loops else applies,
        "loops": sequence_data(Sequence(loops=fixes.loops))["loops"],
        "cautions": fixes.warnings,
        "failures": [
            {
                "root": name,
                "message": one.message,
                "location": one.where and location_data(one.where),
            }
            for name, one in fixes.failures.items()
        ],
        "roots": list(map(_root_data, fixes.fixes.values())),
    }


def _apply_data(fix: Fix, step: Apply) -> dict[str, Any]:
    invocation = fix.invocation
    return {
        "state_commands": [[*item.verb.split(), *item.operands] for item in step.commands],
        "wait_for": list(step.waits_for),
        "arguments": [*invocation.arguments, *invocation.selection(fix.sequence, step.stage)],
    }


def _root_data(fix: Fix) -> dict[str, Any]:
    invocation, applies = fix.invocation, [_apply_data(fix, step) for step in fix.steps]
    return {
        "root": invocation.directory,
        "engine": invocation.engine,
        "workspace": invocation.workspace,
        "state": fix.state,
        "complete": fix.is_complete,
        **sequence_data(fix.sequence),
        "applies": [] if fix.sequence.loops else applies,
        "withheld": [
            {
                "variable": name,
                "environment": environment_name(name),
                "needs_option": name in invocation.passed_on,
            }
            for name in invocation.withheld
        ],
        "blocks": [{"kind": b.kind, "address": b.address, "text": b.text} for b in fix.blocks],
        "file": path_of_blocks(fix) if fix.blocks else None,
        "written": fix.written,
        "edits": [finding_data(finding) for finding in fix.edits],
        "cautions": list(fix.cautions),
    }
