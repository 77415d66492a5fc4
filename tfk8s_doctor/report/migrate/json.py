"""The result of `migrate`, for other programs."""

from __future__ import annotations

import json

from tfk8s_doctor.engine.migrate.migrating import Migration
from tfk8s_doctor.report.migrate.text import patch


def render(migration: Migration) -> str:
    document = {
        "written": migration.written,
        "edited": migration.edits.files,
        "created": list(migration.created),
        "renamed": [{"place": at, "from": old, "to": new} for at, old, new in migration.renamed],
        "left": [{"place": at, "address": one, "reason": why} for at, one, why in migration.left],
        "cautions": migration.cautions,
        "failures": {root: failure.message for root, failure in migration.failures.items()},
        "patch": patch(migration),
    }
    return json.dumps(document, indent=2) + "\n"
