"""Loads a root's other environments, since they will read the blocks that `fix` adds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tfk8s_doctor.analysis.preparation import prepare
from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.config.environments import Environment
from tfk8s_doctor.config.inputs import locate_variable_file, read_variable_file
from tfk8s_doctor.engine.failures import EXPECTED
from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.engine.root_check import RootCheck
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.hcl.native import parse_expression
from tfk8s_doctor.inventory.appliers import resource_type_of
from tfk8s_doctor.inventory.contents import RootContents
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.lang.values import Opaque, Origin
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.remedy.adoption.environments import WORKSPACE, OtherEnvironment, RootEnvironments
from tfk8s_doctor.remedy.adoption.takeovers import takeovers


def own_environment(run: Run, check: RootCheck) -> Environment | None:
    """The one that --env names, or whose own file --var-file does."""
    files, root = run.options.given("var-file"), check.plan.root
    given = {locate_variable_file(name, root.directory, root.reader).resolve() for name in files}
    found = run.environments.of(run.folder_of(check))
    named = [one for one in found if one.var_files and one.var_files[-1].resolve() in given]
    return check.environment or (named[0] if len(named) == 1 else None)


def environments_of_root(run: Run, check: RootCheck) -> RootEnvironments:
    folder, own, plan = run.folder_of(check), own_environment(run, check), check.plan
    others = [one for one in run.environments.of(folder) if one != own]
    loaded = list(_read(run, folder, others)) if others else []
    if own is None:  # the default values may be those of one of them
        loaded = [one for one in loaded if not (one.inventory and _alike(one.inventory, plan))]
    return among(
        check, loaded, set(given_variables(run, check, with_files=own is None or bool(others)))
    )


def among(
    check: RootCheck, loaded: Sequence[OtherEnvironment], given: set[str]
) -> RootEnvironments:
    """`given` holds the variables that may have other values, even if they do not in `loaded`."""
    plan, names = check.plan, set(given)
    for inventory in filter(None, (one.inventory for one in loaded)):
        mine, theirs = plan.root.inputs, inventory.plan.root.inputs
        names |= {name for name in {*mine, *theirs} if mine.get(name) != theirs.get(name)}
    declared = [f"var.{name}" for name in plan.root.tree.module.variables if name in names]

    def without(inputs: frozenset[str]) -> RootContents:
        hidden = {
            name.removeprefix("var."): Opaque(name, (Origin("variable", name, "may differ"),))
            for name in inputs - {WORKSPACE}
        }
        root = replace(
            plan.root,
            inputs={**plan.root.inputs, **hidden},
            workspace=None if WORKSPACE in inputs else plan.root.workspace,
        )
        return RootContents(
            Plan(root, plan.world, resource_type_of, plan.graph), check.clusters.offline
        )

    return RootEnvironments(check.inventory, loaded, [*declared, WORKSPACE], without)


def _alike(other: Inventory, plan: Plan) -> bool:
    names = [WORKSPACE, *(f"var.{name}" for name in plan.root.tree.module.variables)]
    inputs = (parse_expression(name, "") for name in names)
    return all(other.plan.scope.evaluate(one) == plan.scope.evaluate(one) for one in inputs)


def given_variables(run: Run, check: RootCheck, *, with_files: bool) -> Iterator[str]:
    """The variables that the next run may be given other values for."""
    root = check.plan.root
    yield from (name[len("TF_VAR_") :] for name in run.environment if name.startswith("TF_VAR_"))
    for kind, text in run.options.variables:
        if kind == "var":
            yield text.partition("=")[0]
        elif with_files:
            path = locate_variable_file(text, root.directory, root.reader)
            yield from read_variable_file(path, root.reader) or ()


def _read(run: Run, folder: Folder, environments: list[Environment]) -> Iterator[OtherEnvironment]:
    """From the files alone: the state and the clusters that were given are not theirs."""
    given = run.options
    options = Options(since=given.since, engine=folder.engine, no_cache=given.no_cache)
    with Run(options, loader=run.loader) as offline:
        offline.environment.pop("TF_WORKSPACE", None)
        offline.adopt([folder], run.known.folders)
        for environment in environments:
            try:
                check = offline.examine(replace(folder, environment=environment))
                plan = check.plan
                has_own = environment.workspace and plan.root.backend is None
                is_seen = has_own or plan.world.previous is not None
                prepare(check.inventory)  # while the copy of the base revision is there
                found = takeovers(check.inventory, check.findings).values() if is_seen else None
                yield OtherEnvironment(
                    environment.name, check.inventory, None if found is None else [*found]
                )
            except EXPECTED:
                yield OtherEnvironment(environment.name, None)
