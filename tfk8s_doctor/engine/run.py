"""One run: finds the roots, and plans each against its state and its clusters."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from copy import copy
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

from tfk8s_doctor.config.discovery import Folder, discover, named_folder
from tfk8s_doctor.config.downloads import FETCHED_MODULES
from tfk8s_doctor.config.engine import Engine, detect_engine
from tfk8s_doctor.config.inputs import VariableOption
from tfk8s_doctor.config.loader import Loader
from tfk8s_doctor.config.planned_root import as_planned
from tfk8s_doctor.config.root import Root, load_root
from tfk8s_doctor.config.saved_plan import read_saved_plan
from tfk8s_doctor.config.settings import Settings
from tfk8s_doctor.config.state import local_state_path
from tfk8s_doctor.config.terragrunt import SOURCE
from tfk8s_doctor.engine.check.severity import SeverityPolicy
from tfk8s_doctor.engine.inputs.clusters import Clusters
from tfk8s_doctor.engine.inputs.environments import Environments
from tfk8s_doctor.engine.inputs.known_roots import KnownRoots
from tfk8s_doctor.engine.inputs.settings import SettingsFinder
from tfk8s_doctor.engine.inputs.states import States
from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.engine.progress import Progress
from tfk8s_doctor.engine.root_check import RootCheck
from tfk8s_doctor.inventory.appliers import resource_type_of
from tfk8s_doctor.inventory.contents import RootContents
from tfk8s_doctor.inventory.objects.blocks import holds_objects
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.views.assumed import AssumedCluster
from tfk8s_doctor.kube.views.cluster import ClusterView
from tfk8s_doctor.model.address import parse_address
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.plan.graph import Graph
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.revision import world_since
from tfk8s_doctor.plan.targeting import Targeting
from tfk8s_doctor.plan.world import World
from tfk8s_doctor.remedy.invocation import invocation_for
from tfk8s_doctor.system.boundary import forget_real_folders, real_path, relative
from tfk8s_doctor.system.cache import Cache, cache_folder
from tfk8s_doctor.system.memory import Memory
from tfk8s_doctor.system.reader import Overlay

if TYPE_CHECKING:
    from tfk8s_doctor.config.fetching.fetcher import ModuleFetcher
    from tfk8s_doctor.engine.inputs.base_revisions import BaseRevisions
    from tfk8s_doctor.kube.views.connection import Connection

# Evaluation follows references recursively, through every local and module on the way.
_DEEPEST_RECURSION = 12_000


class Run:
    def __init__(
        self,
        options: Options,
        progress: Progress | None = None,
        *,
        loader: Loader | None = None,
        overlay: Overlay | None = None,
        memory: Memory | None = None,
    ) -> None:
        forget_real_folders()
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _DEEPEST_RECURSION))
        if (options.kubeconfig or options.context) and not (options.live or options.snapshot):
            raise InputError("--kubeconfig and --context choose the cluster for --live: add --live")
        self.options = options
        self.environment = dict(os.environ)
        self.loader = loader or Loader(None if options.no_cache else Cache(), overlay, memory)
        self.reader = self.loader.reader
        self.progress = progress or Progress()
        self.found: list[Folder] = []  # by the last call of `folders`
        self.settings = SettingsFinder(self.reader)
        self.environments = Environments(options, self.environment, self.loader, self.settings)
        self.known = KnownRoots(self._before_any_apply, self.environments.of, self.reader.trace)
        self._cleanup = ExitStack()
        self._assumed = lru_cache(AssumedCluster)
        self._assumed(options.kubernetes_version)  # a bad one stops the run, not each root
        self._targets = [parse_address(text) for text in options.assume_applied]
        self._live_views: dict[Connection, ClusterView] = {}
        self._base = self._base_revisions()
        self._saved = read_saved_plan(options.plan, self.reader) if options.plan else None
        if self._saved and options.destroy and not self._saved.may_be_teardown:
            raise InputError(f"--destroy: {self._saved.name} was not made with `plan -destroy`")
        self.destroying = options.destroy or bool(self._saved and self._saved.is_teardown)
        self._states = States(options, self.environment, self._saved, self.reader)
        self._snapshot: dict[str, ClusterView] | None = None
        self._root_count = 1
        self._top: Path | None = None
        if options.snapshot:
            from tfk8s_doctor.kube.views.snapshot import read_snapshot  # slow to import

            self._snapshot = dict(read_snapshot(Path(options.snapshot)))
        # Last, so that a bad option leaves no temporary folder.
        downloads = self._download_folder() if options.fetch or options.fetch_charts else None
        self._fetched_charts = downloads and downloads / "charts"
        self._modules = self._module_fetcher(downloads) if downloads and options.fetch else None
        self._fetched_for: set[Folder] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.progress.close()
        self._cleanup.close()

    def with_files(self, edited: Mapping[Path, bytes]) -> Run:
        """The same run on an edited tree. It shares the states, the clusters and the charts."""
        other = copy(self)
        other.loader, other.progress = self.loader.with_files(edited), Progress()
        other.reader, other._cleanup = other.loader.reader, ExitStack()
        other.known = KnownRoots(other._before_any_apply, self.environments.of)
        other.known.know(self.known.folders)
        other._base = other._base_revisions()  # the copy of a revision links to unchanged files
        return other

    def _download_folder(self) -> Path:
        from tempfile import TemporaryDirectory

        from tfk8s_doctor.kube.charts.helm import find_helm

        if not self.options.fetch and find_helm(self.environment) is None:
            raise InputError("--fetch-charts needs helm, which is not on the path")
        if self.options.no_cache:
            return Path(self._cleanup.enter_context(TemporaryDirectory(prefix="tfk8s-doctor-")))
        return cache_folder().absolute()

    def _module_fetcher(self, downloads: Path) -> ModuleFetcher:
        from tfk8s_doctor.config.fetching.fetcher import ModuleFetcher  # slow to import

        return ModuleFetcher(downloads / FETCHED_MODULES, self.environment)

    def fetch_for(self, folders: Sequence[Folder]) -> None:
        """Before any worker starts, so that each thing is fetched once, and many at a time."""
        if self._fetched_charts is None or self._fetched_for.issuperset(folders):
            return
        from tfk8s_doctor.engine.inputs.fetching import fetch_ahead  # slow to import

        def plans() -> list[Plan]:
            draft = copy(self)  # what it loads may still lack modules, and must not be kept
            draft.known = KnownRoots(draft._before_any_apply, self.environments.of)
            draft.known.know(self.known.folders)
            found = (draft.known.applied(f, earlier) for f in folders for earlier in (False, True))
            return list(filter(None, found))

        self._fetched_for.update(folders)
        fetch_ahead(plans, self._modules, self.progress)
        self.known.know(self.known.folders)  # forgets any root that was loaded without its modules
        self.progress.close()

    def _base_revisions(self) -> BaseRevisions | None:
        if not self.options.since:
            return None
        from tfk8s_doctor.engine.inputs.base_revisions import BaseRevisions  # slow to import

        return BaseRevisions(self.options.since, self._cleanup, self.reader)

    def engine_of(self, directory: Path) -> Engine:
        given = self.options.engine or (self._saved and self._saved.engine)
        return given or detect_engine(directory, self.environment, self.reader)

    def folders(self, paths: Sequence[str]) -> list[Folder]:
        excluded = self.settings.excludes
        folders = discover(paths or ["."], self.loader, self.engine_of, excluded, self.environment)
        if self._saved:
            named = {named_folder(path, self.reader) for path in paths or ["."]}
            folders = [_root_of_plan(folders, named)]
        self.adopt(folders)
        self.found = list(folders)
        return folders

    def adopt(self, folders: Sequence[Folder], around: Sequence[Folder] = ()) -> None:
        """Prepares to check these folders. Those `around` them are only read."""
        folders = list({folder.directory: folder for folder in folders}.values())
        self.found = []  # the folders were not found by a full search
        self._root_count = sum(folder.is_root for folder in folders)
        roots = [real_path(folder.directory) for folder in folders if folder.is_root]
        self._top = Path(os.path.commonpath(roots)) if roots else None
        if self.options.state and self._root_count > 1:
            raise InputError(f"--state is for one root, and there are {self._root_count}: name one")
        if self._base:
            self._base.prepare([*folders, *around])
        self.known.know([*folders, *around])

    def in_environments(self, paths: Sequence[str]) -> list[Folder]:
        """Each folder once for each environment to check it in."""
        folders = self.folders(paths)
        self.environments.refuse_unknown_name(folders)
        return self.environments.each(folders)

    def only_folder(self, path: str) -> Folder:
        """For the commands that work on one root."""
        chosen = self.folders_at(path)
        if len(chosen) != 1:
            names = ", ".join(os.path.relpath(folder.directory) for folder in chosen[:5])
            raise InputError(f"{path} holds {len(chosen)} roots ({names}): name one of them")
        return chosen[0]

    def folders_at(self, path: str) -> list[Folder]:
        """The one that is named, or else the roots below. Only --env gives an environment."""
        folders = self.folders([path])
        named = named_folder(path, self.reader)
        roots = [folder for folder in folders if folder.is_root] or folders
        chosen = [folder for folder in folders if folder.directory == named] or roots
        if not chosen:
            raise InputError(f"{path} holds no root that can be checked")
        self._root_count = len(chosen)
        self.known.know(chosen)
        self.environments.refuse_unknown_name(chosen)
        return self.environments.each(chosen) if self.options.env else chosen

    def roots_at(self, path: str) -> list[Folder]:
        folders = self.folders_at(path)
        return folders if folders[0].is_root else [self.only_root(path)]

    def only_root(self, path: str) -> Folder:
        folder = self.only_folder(path)
        if not folder.is_root:
            name = relative(folder.directory)
            raise InputError(f"{name} is a module, not a root: name a root that calls it")
        return folder

    def given_to(self, folder: Folder) -> list[Path]:
        """The files and folders that a root takes from its settings and from Terragrunt."""
        with suppress(InputError):
            settings, _ = self.settings.of(folder.directory)
            own = (path for one in settings.environments for path in one.var_files)
            crds = (path for path in settings.schemas.paths if not self.reader.is_folder(path))
            return [*folder.borrowed, *settings.var_files, *own, *crds]
        return list(folder.borrowed)

    def settings_of(self, folder: Folder) -> Settings:
        return self.settings.of(folder.directory)[0].within(folder.environment)

    def options_for(self, folder: Folder) -> Options:
        """The command line's, with what it leaves open taken from the root's settings."""
        options, settings = self.options, self.settings_of(folder)
        files = (VariableOption("var-file", str(path)) for path in settings.var_files)
        workspace = None if self.environment.get("TF_WORKSPACE") else settings.workspace
        return replace(
            options,
            variables=(*files, *options.variables),
            workspace=options.workspace or workspace,
            kubernetes_version=options.kubernetes_version or settings.kubernetes_version,
        )

    def load(self, folder: Folder, today: Root | None = None) -> Root:
        """An earlier revision of a root is loaded with today's settings."""
        as_today = replace(folder, directory=today.directory) if today else folder
        options = self.options_for(as_today)
        return load_root(
            folder,
            self.loader.for_root(folder.directory),
            variables=options.variables,
            workspace=options.workspace,
            environment=self.environment,
            today=today,
            dependencies=self.known.dependencies(as_today, earlier=today is not None),
            fetcher=self._modules,
        )

    def folder_of(self, check: RootCheck) -> Folder:
        return next(one for one in self.found if one.directory == check.plan.root.directory)

    def left_out(self, check: RootCheck) -> list[str]:
        """A caution, if a remedy is for the defaults of a root that has environments."""
        names = [one.name for one in self.environments.of(self.folder_of(check))]
        if not names or check.environment or self.options.names_variables:
            return []
        return [f"This is for the default values. For {listed(names, 6)}, add --env NAME."]

    def has_been_applied(self, folder: Folder) -> bool:
        """False also where we cannot tell."""
        plan = None if self.options.first_apply else self.known.applied(folder)
        if plan is None or local_state_path(plan.root):
            return plan is not None
        if self._base:
            return self.known.applied(folder, earlier=True) is not None
        return self.options.live and plan.root.backend is not None

    def may_differ_from_state(self, folder: Folder) -> bool:
        """Whether it has a state of its own, or any file that it has read so far has changed."""
        if (plan := self.known.applied(folder)) is None or local_state_path(plan.root):
            return True
        return self._base is not None and self._has_changed(folder, plan.root)

    def _has_changed(self, folder: Folder, root: Root) -> bool:
        variables = self.options_for(folder).variables
        return self._base is None or self._base.has_changed(folder, root, variables)

    def _before_any_apply(self, folder: Folder, earlier: bool) -> tuple[Root, World] | None:
        root: Root | None = None
        if not earlier:
            root = self.load(folder)
        elif self._base and (today := self.known.applied(folder)):
            root, _ = self._base.root(folder, today.root, self.load)
        return (root, self._empty_world(folder, earlier)) if root else None

    def _empty_world(self, folder: Folder, earlier: bool = False) -> World:
        catalog = self.settings.of(folder.directory)[1]
        return World(
            catalog,
            self.environment,
            fetched_charts=self._fetched_charts,
            outputs=self.known.remote_states(folder, earlier),
        )

    def examine(self, folder: Folder) -> RootCheck:
        """Raises InputError where the root cannot be checked."""
        settings, options = self.settings_of(folder), self.options_for(folder)
        if self._saved:
            root = as_planned(self.load(folder), self._saved)
        else:
            root = self.known.loaded(folder) or self.load(folder)
        graph = Graph(root.tree)
        clusters = Clusters(
            self.options,
            self._assumed(options.kubernetes_version),
            self._snapshot,
            self.progress.lookups,
            settings,
            self._live_views,
            self._top,
            folder.environment.name if folder.environment else "",
        )
        world = self._empty_world(folder)
        # A unit's cloud resources are none of our business, unless we cannot tell that they are.
        concerns_us = holds_objects(root.tree) or not root.fully_read
        unchecked = [
            # Without a unit's source, we can go only by whether its own files have changed.
            replace(one, changed=self._has_changed(folder, root)) if one.address == SOURCE else one
            for one in (root.unchecked if concerns_us else ())
        ]
        state, described = self._states.of(root, unchecked)
        if state is not None:
            world = replace(world, state=state, saved=self._saved)
        elif self._base and self._base.lacks_environment(folder):
            world = replace(world, state_unseen=True)
            described = "a new environment, whose state we have not seen"
        elif self._base:
            earlier, described = self._base.root(folder, root, self.load)
            if earlier:
                then = world_since(earlier, root, self._empty_world(folder, True), resource_type_of)
                world = replace(then, outputs=world.outputs)
                unchecked += self._base.not_compared(earlier)
        else:
            is_encrypted = root.is_root and local_state_path(root) is not None
            world = replace(world, state_unseen=root.backend is not None or is_encrypted)
        if targeting := self._assumed_applied(graph):
            world = world.after(targeting)
            described += f", with {', '.join(map(str, targeting.targets))} applied"
        if self.destroying:
            world, described = _torn_down(world, described, is_seen=state is not None)
        variables = options.variables if root.is_root else ()
        previous = RootContents(world.previous, clusters.offline) if world.previous else None

        @cache
        def abandoned() -> list[tuple[str, KubeObject]]:
            if self._base is None or state is not None:
                return []
            return self._base.abandoned(folder, root, self.load, self._empty_world(folder, True))

        plan = Plan(root, world, resource_type_of, graph)
        # Another root's address would stop a command that names this root alone.
        own = tuple(map(str, targeting.targets)) if targeting else ()
        typed = replace(self.options, assume_applied=own).as_typed()
        invocation = replace(invocation_for(root, variables, options.workspace), typed=typed)
        return RootCheck(
            RootContents(plan, clusters.connect, previous, abandoned),
            clusters,
            replace(invocation, typed=tuple(invocation.repeated)),
            described,
            unchecked,
            SeverityPolicy(root, settings.levels, world.state_unseen),
            settings,
            folder.environment,
        )

    def failed_before(self, folder: Folder, error: InputError) -> bool:
        return self._base is not None and self._base.failed_before(folder, error, self.load)

    def _assumed_applied(self, graph: Graph) -> Targeting | None:
        known = [target for target in self._targets if Targeting(graph, [target]).nodes]
        # With several roots, an address may be meant for another.
        for target in self._targets if self._root_count <= 1 else ():
            if target not in known:
                raise InputError(f"--assume-applied {target}: this root declares no such thing")
        return Targeting(graph, known) if known else None


def _torn_down(world: World, described: str, *, is_seen: bool) -> tuple[World, str]:
    """For `destroy`. Without a state, every resource counts as applied."""
    world = replace(world, destroying=True, state_unseen=False)
    if is_seen or world.previous or world.applied:
        return world, f"{described}, in a teardown"
    return replace(world, all_applied=True), "that all is applied, in a teardown"


def _root_of_plan(folders: Sequence[Folder], named: set[Path]) -> Folder:
    """The folder that is named, or else the only root below it. A plan proves it to be a root."""
    chosen = [folder for folder in folders if folder.directory in named]
    if len(chosen) < len(named):
        chosen = [folder for folder in folders if folder.is_root]
    if len(chosen) != 1:
        names = listed([relative(folder.directory) for folder in chosen]) if chosen else "none"
        raise InputError(f"--plan is for one root, and there are {names}: name one")
    return replace(chosen[0], is_root=True)
