"""Matches a log's errors to the roots."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.config.logs import LoggedError
from tfk8s_doctor.config.terragrunt import CACHE_FOLDER, has_terragrunt
from tfk8s_doctor.engine.check.outcome import RootOutcome
from tfk8s_doctor.engine.diagnosis.clues import Clue, clues_in
from tfk8s_doctor.engine.diagnosis.one_root import RootDiagnoser, RootDiagnosis
from tfk8s_doctor.engine.diagnosis.result import LogResult, OpenError
from tfk8s_doctor.engine.diagnosis.subjects import ends_with, path_parts
from tfk8s_doctor.engine.failures import EXPECTED, failure_of
from tfk8s_doctor.engine.result import Result, RootResult
from tfk8s_doctor.engine.roots.across_environments import as_one
from tfk8s_doctor.engine.roots.across_roots import on_loops, with_loops
from tfk8s_doctor.engine.roots.groups import RootGroups
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.system.boundary import relative, repository_of

_WHICH_ROOT = "the log does not say which root it is of; name that one"
_WHICH_ENVIRONMENT = "the log does not say which environment it is of; --env does"


def diagnose(run: Run, folders: Sequence[Folder], errors: Sequence[LoggedError]) -> Result:
    """`folders` holds a root once for each of its environments, and may be empty."""
    clues = clues_in(errors)
    diagnoses, failed = _diagnoses(run, folders, clues) if clues else ({}, [])
    by_root: dict[Path, list[RootOutcome]] = {}
    for folder, outcome in _outcomes(diagnoses).items():
        by_root.setdefault(folder.directory, []).append(outcome)
    outcomes = [as_one(each, is_live=False) for each in by_root.values()]
    roots = [outcome.redacted(run.loader.reader) for outcome in outcomes]
    explained = {clue for diagnosis in diagnoses.values() for clue in diagnosis.explained}
    left = tuple(_open(clue, bool(diagnoses)) for clue in clues if clue not in explained)
    if left:
        roots = _with_open_errors([*roots, *failed], left, folders)
    log = LogResult(len(clues), left, has_root=bool(folders))
    order, given = tuple(root.root for root in roots), run.options.given("var")
    return Result(tuple(roots), run.options.asks_clusters, order=order, given=given, log=log)


def _diagnoses(
    run: Run, folders: Sequence[Folder], clues: list[Clue]
) -> tuple[dict[Folder, RootDiagnosis], list[RootResult]]:
    own = {folder: _of_unit(run, folder, clues) for folder in folders}
    examined: dict[Folder, RootDiagnoser] = {}
    failed: dict[Path, RootResult] = {}
    together = RootGroups(run, folders)
    for group in together.groups:
        checks = together.checks(group) if any(own[folder] for folder in group) else {}
        for folder, check in checks.items():
            try:
                if isinstance(check, Exception):
                    raise check
                examined[folder] = RootDiagnoser(check, own[folder])
            except EXPECTED as error:
                result = RootResult(relative(folder.directory), failure_of(error))
                failed |= {folder.directory: result} if own[folder] else {}
    # Where two roots create one object, both explain its error, and one has its address.
    placed = {clue for one in examined.values() for clue in one.at_their_address}
    for one in examined.values():
        one.disown(placed - one.at_their_address)
    # A root whose files show the cause beats those that only have the same address.
    shown = {clue for one in examined.values() for clue in one.explained}
    looping = on_loops([wait for one in examined.values() for wait in one.waiting.waits])
    diagnoses = {
        folder: one.diagnosis(shown, with_loops(one.waiting, looping).findings)
        for folder, one in examined.items()
    }
    return diagnoses, list(failed.values())


def _of_unit(run: Run, folder: Folder, clues: list[Clue]) -> list[Clue]:
    """Terragrunt names a unit relative to where it ran, or by its path on that machine."""
    directory = folder.directory
    if not has_terragrunt(directory, run.reader):
        return clues
    top = repository_of(directory) or folder.found_under
    ours = directory.relative_to(top).parts if directory.is_relative_to(top) else ()

    def is_this(unit: tuple[str, ...]) -> bool:
        return ends_with(directory.parts, unit) or ends_with(unit, ours or directory.parts[-1:])

    units = ((clue, clue.error.unit.partition(CACHE_FOLDER)[0]) for clue in clues)
    return [clue for clue, unit in units if is_this(path_parts(unit))]


def _outcomes(diagnoses: dict[Folder, RootDiagnosis]) -> dict[Folder, RootOutcome]:
    """Of the roots that explain an error. Where several explain the same one, none is sure."""
    roots: dict[Clue, set[Path]] = {}
    stories: dict[Clue, set[frozenset[str]]] = {}
    for folder, diagnosis in diagnoses.items():
        for clue, findings in diagnosis.explained.items():
            roots.setdefault(clue, set()).add(folder.directory)
            stories.setdefault(clue, set()).add(frozenset(one.message for one in findings))
    unsure = {clue: _WHICH_ENVIRONMENT for clue in stories if len(stories[clue]) > 1}
    unsure |= {clue: _WHICH_ROOT for clue in roots if len(roots[clue]) > 1}
    outcomes = {}
    for folder, diagnosis in diagnoses.items():
        doubts = {
            (finding.rule, finding.address): unsure[clue]
            for clue, findings in diagnosis.explained.items()
            for finding in findings
            if clue in unsure
        }
        judged = [
            finding.doubted(*filter(None, [doubts.get((finding.rule, finding.address))]))
            for finding in diagnosis.outcome.findings
        ]
        if judged:
            outcomes[folder] = replace(diagnosis.outcome, findings=tuple(judged))
    return outcomes


def _open(clue: Clue, has_root: bool) -> OpenError:
    return OpenError(clue.error.line, clue.error.subject, clue.possible_causes(has_root=has_root))


def _with_open_errors(
    roots: list[RootResult], errors: tuple[OpenError, ...], folders: Sequence[Folder]
) -> list[RootResult]:
    """They are of no root that we know, so they go with the folder that was named."""
    name = relative(folders[0].found_under) if folders else "."
    holder = next((root for root in roots if root.root == name), RootResult(name))
    unchecked = tuple(error.as_unchecked(name) for error in errors)
    return [*(root for root in roots if root is not holder), replace(holder, unchecked=unchecked)]
