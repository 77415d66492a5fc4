"""Every state that will read a root's files, whichever of them the options name."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace

from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.config.environments import Environment
from tfk8s_doctor.config.state import local_state_path
from tfk8s_doctor.engine.edits.trees import EditSandbox
from tfk8s_doctor.engine.fix.other_environments import own_environment
from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.engine.root_check import RootCheck
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.remedy.migration.handover import Deployment


def sandboxes_for(run: Run, chosen: Sequence[Folder], cleanup: ExitStack) -> list[EditSandbox]:
    """Those that the options are about, and then the other environments and local workspaces."""
    given = run.options
    is_plain = not (given.state or given.variables or given.workspace)
    folders = [
        each
        for one in run.environments.each(chosen)
        for each in (is_plain and not one.environment and _workspaces(run, one)) or [one]
    ]
    if given.state and sum(one.is_root for one in folders) > 1:
        raise InputError("--state is for one environment: name it with --env")
    own = EditSandbox(run, folders)
    own = own._replace(made=own.checks({}, cleanup))
    options = Options(engine=given.engine, no_cache=given.no_cache, since=given.since)
    offline = cleanup.enter_context(Run(options, loader=run.loader))
    offline.environment.pop("TF_WORKSPACE", None)
    offline.adopt(chosen)
    others: list[Folder] = []
    for root in chosen:
        made = (own.made or {}).items()
        checks = [c for f, c in made if f.directory == root.directory and isinstance(c, RootCheck)]
        taken = [own_environment(run, check) for check in checks]
        rest = [one for one in run.environments.of(root) if one not in taken]
        covered = {check.plan.root.workspace or "default" for check in checks}
        covered |= {one.workspace for one in rest if one.workspace}
        others += (replace(root, environment=one) for one in rest)
        others += (f for f in _workspaces(run, root) if _name(f) not in covered)
    unnamed = EditSandbox(offline, others)
    return [own, unnamed._replace(made=unnamed.checks({}, cleanup))]


def _workspaces(run: Run, root: Folder) -> list[Folder]:
    """Those with a local state. Empty if the default one is alone."""
    folder = root.directory / "terraform.tfstate.d"
    places = {name: folder / name for name in run.reader.listing(folder)}
    if not (places and root.is_root):
        return []
    return [
        replace(root, environment=Environment(name, workspace=name))
        for name, place in {"default": root.directory, **places}.items()
        if run.reader.is_file(place / "terraform.tfstate")
    ]


def _name(folder: Folder) -> str:
    return folder.environment.name if folder.environment else ""


def deployments_of(checks: Mapping[Folder, RootCheck], own: EditSandbox) -> list[Deployment]:
    """`checks` are those of one root."""
    options = own.run.options
    named = [folder for folder in checks if folder in own.folders]
    workspaces = [check.plan.root.workspace or "default" for check in checks.values()]

    def is_seen(folder: Folder, check: RootCheck) -> bool:
        world, root = check.plan.world, check.plan.root
        if world.state_unseen or world.all_applied or world.applied:
            return False
        if world.previous or (options.first_apply and folder in named):
            return True
        if named == [folder] and (options.state or (options.live and root.backend)):
            return True
        # Environments in one workspace differ in their backend, and we have seen one state.
        has_workspace = folder.environment and folder.environment.workspace
        is_own = has_workspace or workspaces.count(root.workspace or "default") == 1
        return bool(is_own and (root.backend or local_state_path(root) or options.since))

    return [Deployment(_name(f), check.inventory, is_seen(f, check)) for f, check in checks.items()]
