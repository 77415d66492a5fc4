"""`split --format json`. Keys may be added, but none is ever taken away."""

from __future__ import annotations

import json
from dataclasses import asdict

from tfk8s_doctor.engine.split.result import SplitResult
from tfk8s_doctor.report.check.json import SCHEMA_VERSION, finding_data, location_data


def render(result: SplitResult) -> str:
    split = result.split
    document = {
        "schema_version": SCHEMA_VERSION,
        "root": result.root,
        "complete": result.complete,
        "written_to": result.written_to,
        "handover": result.handover,
        "layers": [asdict(layer) for layer in split.layers],
        "notes": list(split.notes),
        "doubts": list(result.doubts),
        "obstacles": [
            {"message": item.message, "location": item.where and location_data(item.where)}
            for item in split.obstacles
        ],
        "remaining": [finding_data(finding) for finding in result.remaining],
    }
    return json.dumps(document, indent=2) + "\n"
