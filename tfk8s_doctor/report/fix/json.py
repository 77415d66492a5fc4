"""`fix --format json`. Keys may be added, but none is ever taken away."""

from __future__ import annotations

import json

from tfk8s_doctor.engine.fixing import Fix
from tfk8s_doctor.remedy.invocation import environment_name
from tfk8s_doctor.report.check.json import SCHEMA_VERSION, finding_data, sequence_data
from tfk8s_doctor.report.fix.text import path_of_blocks


def render(fix: Fix) -> str:
    invocation = fix.invocation
    applies = [
        {
            "state_commands": [[*item.verb.split(), *item.operands] for item in step.commands],
            "wait_for": list(step.waits_for),
            "arguments": [*invocation.arguments, *invocation.selection(fix.sequence, step.stage)],
        }
        for step in fix.steps
    ]
    document = {
        "schema_version": SCHEMA_VERSION,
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
    return json.dumps(document, indent=2) + "\n"
