"""The roots of a run as each will be once it is applied, and which of them reads which."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.config.environments import Environment
from tfk8s_doctor.config.root import TERRAGRUNT, Root
from tfk8s_doctor.inventory.appliers import resource_type_of
from tfk8s_doctor.lang.outputs import Outputs, exported
from tfk8s_doctor.lang.values import Map, Null, Origin, String, Value
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.data_sources import REMOTE_STATE
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.state_locations import (
    StateLocation,
    backend_of,
    kept_by,
    needs_the_state,
    read_by,
)
from tfk8s_doctor.plan.world import World
from tfk8s_doctor.system.boundary import real_path, relative
from tfk8s_doctor.system.trace import Trace

# Loads a root, or with True its base revision, with a world in which nothing is applied yet.
Load: TypeAlias = Callable[[Folder, bool], tuple[Root, World] | None]


class Read(NamedTuple):
    address: Address
    span: Span
    doubts: tuple[str, ...]
    other: Folder
    is_optional: bool = False  # `defaults` stand in for all of its outputs


class KnownRoots:
    def __init__(
        self,
        load: Load,
        environments: Callable[[Folder], Sequence[Environment]],
        trace: Trace | None = None,
    ) -> None:
        self._trace = trace
        self._load = load
        self._environments = environments
        self._folders: dict[Path, Folder] = {}
        self._plans: dict[tuple[Folder, bool], Plan | None] = {}
        self._outputs: dict[tuple[Folder, bool], Map | None] = {}
        self._locations: dict[tuple[str, str], list[tuple[StateLocation, Folder]]] | None = None
        self._exporters: dict[str, Folder] = {}  # by the subject of an origin

    def know(self, folders: Sequence[Folder]) -> None:
        """A root that is named alone is checked alone."""
        roots = {real_path(f.directory): replace(f, environment=None) for f in folders if f.is_root}
        self._folders = roots if len(roots) > 1 else {}
        self._locations = None
        self._plans, self._outputs = {}, {}  # each may read the outputs of one that is new

    @property
    def folders(self) -> list[Folder]:
        return list(self._folders.values())

    def applied(self, folder: Folder, earlier: bool = False) -> Plan | None:
        """None for a root that is broken, or that is being loaded for the one that asks."""
        if (folder, earlier) not in self._plans:
            self._plans[folder, earlier] = None
            with suppress(InputError, OSError):
                if loaded := self._load(folder, earlier):
                    world = replace(loaded[1], all_applied=True)
                    self._plans[folder, earlier] = Plan(loaded[0], world, resource_type_of)
        return self._plans[folder, earlier]

    def loaded(self, folder: Folder) -> Root | None:
        """If it has been loaded already."""
        plan = self._plans.get((folder, False))
        return plan.root if plan else None

    def remote_states(self, reader: Folder, earlier: bool) -> Callable[[Instance], Map | None]:
        """Gives the `outputs` of a `terraform_remote_state` in the root `reader`."""
        return lambda source: self._outputs_of(self.behind(reader, source), earlier)

    def dependencies(self, reader: Folder, earlier: bool) -> Callable[[Path], Map | None]:
        """Gives the `outputs` of a Terragrunt `dependency` of the unit `reader`."""
        return lambda directory: self._outputs_of(self._at(reader, directory), earlier)

    def read_by(self, reader: Folder) -> list[Read]:
        """The roots whose state it reads, or for which Terragrunt has it wait."""
        if not self._folders or (plan := self.applied(reader)) is None:
            return []
        reads = [
            Read(Address().child("dependency"), span, (), other)
            for directory, span in plan.root.waits_for
            if (other := self._at(reader, directory))
        ]
        with suppress(InputError):
            for source in plan.instances(REMOTE_STATE.__eq__, "data"):
                doubts = tuple(map(str, source.conditions))
                if (other := self.behind(reader, source)) is None:
                    # The root is plain, though not which of its environments.
                    roots = {replace(f, environment=None) for f in self._keeping(reader, source)}
                    other = roots.pop() if len(roots) == 1 else None
                    doubts += ("we cannot tell which environment it reads",)
                if other is None:
                    continue
                is_optional = False
                if not needs_the_state(source):
                    doubts += ("it may read an empty state, and then only its uses fail",)
                    is_optional = self._has_defaults(source, other)
                reads.append(Read(source.address, source.block.header, doubts, other, is_optional))
        return reads

    def may_read(self, reader: Folder) -> list[Folder]:
        """The roots that may keep a state which it reads, and which we could not follow."""
        plan = self.applied(reader) if self._folders else None
        found: list[Folder] = []
        with suppress(InputError):
            for source in plan.instances(REMOTE_STATE.__eq__, "data") if plan else ():
                if keepers := self._keeping(reader, source):
                    found += keepers
                    continue
                placed = {f.directory for each in self.state_locations().values() for _, f in each}
                is_plain = read_by(source, reader.directory) is not None
                found += (
                    folder
                    for folder in self._folders.values()
                    if not (is_plain and folder.directory in placed)
                    and (other := self.applied(folder))
                    and other.root.tree.module.outputs
                    and source.argument("backend") == String(backend_of(other.root.tree.module))
                )
        return found

    def _has_defaults(self, source: Instance, other: Folder) -> bool:
        defaults, plan = source.argument("defaults"), self.applied(other)
        names = plan.root.tree.module.outputs if plan else ()
        return isinstance(defaults, Map) and all(name in defaults.entries for name in names)

    def exporter(self, origin: Origin) -> Folder | None:
        """The root from whose outputs an opaque value comes."""
        return self._exporters.get(origin.subject)

    def behind(self, reader: Folder, source: Instance) -> Folder | None:
        """The one root whose state a `terraform_remote_state` reads."""
        found = self._keeping(reader, source)
        if len({folder.directory for folder in found}) != 1:
            return None
        workspace = source.argument("workspace")
        if not isinstance(workspace, String) or workspace.text == "default":
            unseen = not isinstance(workspace, Null | String)
            return _fitting(reader, found) if unseen or not _has_workspaces(found) else None
        if found[0].environment is None:
            return replace(found[0], environment=Environment("", workspace=workspace.text))
        named = [f for f in found if f.environment and workspace.text in _names(f.environment)]
        return named[0] if len(named) == 1 else None

    def _keeping(self, reader: Folder, source: Instance) -> list[Folder]:
        wanted = read_by(source, reader.directory) if self._folders else None
        if wanted is None:
            return []
        keepers = self.state_locations().get(wanted[:2], ())
        found = (f for at, f in keepers if at.may_be(wanted) and f.directory != reader.directory)
        return [self._consulted(reader, folder) for folder in found]

    def _consulted(self, reader: Folder, other: Folder) -> Folder:
        if trace := self._trace:
            trace.of_root(reader.directory).include(trace.of_root(other.directory))
        return other

    def state_locations(self) -> dict[tuple[str, str], list[tuple[StateLocation, Folder]]]:
        if self._locations is None:
            self._locations = {}  # a backend's settings may read a state too
            for folder in (one for root in self._folders.values() for one in self._each(root)):
                plan = self.applied(folder)
                if plan and (plan.root.backend != TERRAGRUNT or plan.root.tree.module.backend):
                    with suppress(InputError):
                        if kept := kept_by(plan):
                            self._locations.setdefault(kept[:2], []).append((kept, folder))
        return self._locations

    def _at(self, reader: Folder, directory: Path) -> Folder | None:
        root = self._folders.get(real_path(directory))
        return root and _fitting(reader, self._each(self._consulted(reader, root)))

    def _each(self, root: Folder) -> list[Folder]:
        return [replace(root, environment=one) for one in self._environments(root)] or [root]

    def _outputs_of(self, folder: Folder | None, earlier: bool) -> Map | None:
        if folder is None:
            return None
        if (folder, earlier) not in self._outputs:
            self._outputs[folder, earlier] = None  # for roots that read each other
            plan = self.applied(folder, earlier)
            with suppress(InputError):
                if plan and plan.root.fully_read:
                    self._outputs[folder, earlier] = self._evaluated(folder, plan, earlier)
        return self._outputs[folder, earlier]

    def _evaluated(self, folder: Folder, plan: Plan, earlier: bool) -> Map:
        name, values = relative(folder.directory), dict[str, Value]()
        for output, block in plan.root.tree.module.outputs.items():
            origin = Origin(
                "other", f"the output {output} of {name}", "cannot be seen", block.header
            )
            self._exporters[origin.subject] = folder
            if (value := plan.scope.output(output)) is not None:
                values[output] = exported(value, folder, origin)
        before = None if earlier else self.applied(folder, earlier=True)
        had = before.root.tree.module.outputs if before else {}
        gone = frozenset(had.keys() - values.keys())
        return Map(Outputs(name, values, gone))


def _names(environment: Environment) -> tuple[str | None, str]:
    return environment.workspace, environment.name


def _has_workspaces(folders: Sequence[Folder]) -> bool:
    return any(one.environment and one.environment.workspace for one in folders)


def _fitting(reader: Folder, candidates: Sequence[Folder]) -> Folder | None:
    """Of one root's environments, the only one, or else the one that has the reader's name."""
    if len(candidates) == 1:
        return candidates[0]
    name = reader.environment and reader.environment.name
    return next((c for c in candidates if c.environment and c.environment.name == name), None)
