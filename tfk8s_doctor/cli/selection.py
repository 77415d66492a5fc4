"""The roots that a change concerns, found without parsing the others."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tfk8s_doctor.cli.configured import Configured
from tfk8s_doctor.cli.failures import EXPECTED
from tfk8s_doctor.cli.session import Session
from tfk8s_doctor.config.affected import Change, Usage, configured_folders
from tfk8s_doctor.config.discovery import Folder, discover
from tfk8s_doctor.config.inputs import locate_variable_file
from tfk8s_doctor.config.terragrunt import has_terragrunt
from tfk8s_doctor.model.errors import InputError


def roots_using(change: Change, repository: Path, session: Session) -> list[Folder]:
    """Those of the folders that `check` would find in the repository which use the change."""
    usage = Usage(change, repository, session.loader.reader)
    given = dict(_given(repository, session))
    verdicts = {directory: usage.uses(directory, paths) for directory, paths in given.items()}
    concerned = {directory for directory, verdict in verdicts.items() if verdict is not False}
    if not concerned:
        return []
    # Without its callers, a module would pass for a root.
    wanted = {d for d, paths in given.items() if usage.modules(d, paths) & concerned}
    entered = {folder for directory in wanted for folder in (directory, *directory.parents)}
    excludes = Configured(session.loader.reader).excludes
    found = discover(
        [str(repository)],
        session.loader,
        session.engine_of,
        lambda directory: directory not in entered or excludes(directory),
        session.environment,
    )
    candidates = [folder for folder in found if folder.directory in concerned]
    adopt(session, candidates)
    return [f for f in candidates if verdicts[f.directory] or _reads(f, change, session)]


def adopt(session: Session, folders: list[Folder]) -> None:
    """Readies a session for folders that it has not found itself."""
    if folders:
        session.folders([str(folder.directory) for folder in folders])
    session.found = []  # it has not seen the whole repository


def _given(repository: Path, session: Session) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder, with what it takes from the options, the settings and Terragrunt."""
    directories = list(configured_folders(repository))
    borrowed = {}
    if units := dict.fromkeys(filter(has_terragrunt, directories), repository):
        from tfk8s_doctor.config.terragrunt.outline import units_among

        outlines = units_among(units, session.loader, session.environment)
        borrowed = {directory: outline.borrowed for directory, outline in outlines.items()}
    names = [name for kind, name in session.options.variables if kind == "var-file"]
    for directory in directories:
        folder = Folder(directory, "terraform", True, repository, borrowed.get(directory, ()))
        paths = session.given_to(folder)
        for name in names:
            with suppress(InputError):
                paths.append(locate_variable_file(name, directory))
        yield directory, paths


def _reads(folder: Folder, change: Change, session: Session) -> bool:
    try:
        examination = session.examine(folder)
        _ = examination.findings  # the rules are what reads most of the files
    except EXPECTED:
        return True  # the change may be what broke it
    return change.was_read(examination.plan.root.files)
