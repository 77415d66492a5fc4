"""Keeps a guessed environment from causing an error."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace

from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.engine.check.outcome import RootOutcome
from tfk8s_doctor.engine.root_check import RootCheck
from tfk8s_doctor.engine.roots.across_environments import keyed
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.words import listed


def with_guesses_doubted(
    run: Run, folder: Folder, check: RootCheck, outcome: RootOutcome
) -> RootOutcome:
    environment = folder.environment
    if environment is None:
        return outcome
    seen = {*check.clusters.names, *([] if environment.workspace else _state_seen(check))}
    outcome = replace(outcome, world=frozenset(seen if environment.is_found else ()))
    if not _errors(outcome):
        return outcome
    if environment.otherwise is not None:
        other = replace(folder, environment=replace(environment, var_files=environment.otherwise))
        names = listed(sorted(p.name for p in {*environment.var_files} ^ {*environment.otherwise}))
        doubt = f"it depends on whether Terraform is given {names}, which the settings can say"
        sure = _errors_of(run, other)
        findings = (
            f if k in sure or f.severity != "error" else f.doubted(doubt)
            for k, f in keyed(outcome.findings)
        )
        outcome = replace(outcome, findings=tuple(findings))
    if outcome.world and not run.options.env:
        from_world = _errors(outcome) - _errors_of(run, folder, files_only=True)
        outcome = replace(outcome, from_world=frozenset(from_world))
    return outcome


def _state_seen(check: RootCheck) -> list[str]:
    world = check.plan.world
    return [check.state] if world.state and world.previous is None else []


def _errors(outcome: RootOutcome) -> set[Hashable]:
    return {key for key, finding in keyed(outcome.findings) if finding.severity == "error"}


def _errors_of(run: Run, folder: Folder, *, files_only: bool = False) -> set[Hashable]:
    try:
        check = run.examine(folder)
        inventory = check.from_files_alone() if files_only else check.inventory
        findings = check.policy.as_reported(check.check(inventory))
    except InputError:
        return set()
    return {key for key, finding in keyed(findings) if finding.severity == "error"}
