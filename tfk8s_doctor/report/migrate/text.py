"""The patch, and what `migrate` says beside it."""

from __future__ import annotations

from collections.abc import Iterator

from tfk8s_doctor.engine.migrate.migrating import Migration
from tfk8s_doctor.model.words import counted, listed
from tfk8s_doctor.report.fix.edited import notes_on
from tfk8s_doctor.report.fix.text import new_file_patch


def patch(migration: Migration) -> str:
    created = (new_file_patch(name, text) for name, text in migration.created.items())
    return "".join((migration.edits.patch, *created))


def notes(migration: Migration) -> Iterator[str]:
    for root, failure in migration.failures.items():
        span = failure.where and failure.where.span
        yield f"error: {f'{span.path}:{span.line}' if span else root}: {failure.message}"
    yield from (f"warning: {caution}" for caution in migration.cautions)
    if not migration.written:
        yield from notes_on(migration.edits, is_patch=True)
    if migration.left:
        yield "Left as it is:"
    yield from (f"  {one.place}: {one.address}: {one.detail}" for one in migration.left)
    files = [*migration.edits.files, *migration.created]
    if not files:
        yield (
            "Nothing was migrated."
            if migration.left or migration.failures
            else "Nothing to migrate."
        )
        return
    done = [f"{counted(len(migration.renamed), 'block')} renamed"] if migration.renamed else []
    if migration.edits.fixed:
        done.append(f"old syntax converted in {counted(len(migration.edits.fixed), 'place')}")
    if migration.written:
        yield f"Wrote {listed(files, 6)}: {listed(done)}."
    else:
        yield f"The patch has {listed(done)}. --write applies it."
    if migration.written and migration.created:
        yield "Plan and apply in each environment. The plan must destroy nothing."
