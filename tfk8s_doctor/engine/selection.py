"""The roots that a change concerns, found without parsing the others."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tfk8s_doctor.config.affected import ChangedFiles, Usage, configured_folders
from tfk8s_doctor.config.discovery import Folder, discover
from tfk8s_doctor.config.git import Git
from tfk8s_doctor.config.inputs import locate_variable_file
from tfk8s_doctor.config.terragrunt import has_terragrunt
from tfk8s_doctor.engine.failures import EXPECTED
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.model.errors import InputError


def roots_using(change: ChangedFiles, repository: Path, run: Run) -> list[Folder]:
    """The folders of the repository that use the change, hidden ones that git holds too."""
    tracked = [*map(Path, Git(repository).hidden_configuration()), *change.paths]
    usage = Usage(change, repository, run.loader.reader)
    hidden = {f for path in tracked for f in (repository / path).parents if f.name.startswith(".")}
    given = dict(_given(repository, run, hidden))
    verdicts = {directory: usage.uses(directory, paths) for directory, paths in given.items()}
    concerned = {directory for directory, verdict in verdicts.items() if verdict is not False}
    if not concerned:
        return []
    # Without its callers, a module would pass for a root.
    wanted = {d for d, paths in given.items() if usage.modules(d, paths) & concerned}
    entered = {folder for directory in wanted for folder in (directory, *directory.parents)}
    excludes = run.settings.excludes
    found = discover(
        [str(repository)],
        run.loader,
        run.engine_of,
        lambda directory: directory not in entered or excludes(directory),
        run.environment,
        hidden,
    )
    candidates = [folder for folder in found if folder.directory in concerned]
    adopt(run, candidates)
    return [f for f in candidates if verdicts[f.directory] or _reads(f, change, run)]


def adopt(run: Run, folders: list[Folder]) -> None:
    """Readies a run for folders that it has not found itself."""
    if folders:
        run.folders([str(folder.directory) for folder in folders])
    run.found = []  # it has not seen the whole repository


def _given(repository: Path, run: Run, hidden: set[Path]) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder, with what it takes from the options, the settings and Terragrunt."""
    directories = list(configured_folders(repository, hidden))
    borrowed = {}
    if units := dict.fromkeys(filter(has_terragrunt, directories), repository):
        from tfk8s_doctor.config.terragrunt.outline import units_among

        outlines = units_among(units, run.loader, run.environment)
        borrowed = {directory: outline.borrowed for directory, outline in outlines.items()}
    names = [name for kind, name in run.options.variables if kind == "var-file"]
    for directory in directories:
        folder = Folder(directory, "terraform", True, repository, borrowed.get(directory, ()))
        paths = run.given_to(folder)
        for name in names:
            with suppress(InputError):
                paths.append(locate_variable_file(name, directory))
        yield directory, paths


def _reads(folder: Folder, change: ChangedFiles, run: Run) -> bool:
    try:
        check = run.examine(folder)
        _ = check.findings  # the rules are what reads most of the files
    except EXPECTED:
        return True  # the change may be what broke it
    return change.was_read(check.plan.root.files)
