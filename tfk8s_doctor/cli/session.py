"""From the command line's paths and options to each root, planned in its world."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

from tfk8s_doctor.cli.clusters import Clusters
from tfk8s_doctor.cli.configured import Configured
from tfk8s_doctor.cli.earlier import Earlier
from tfk8s_doctor.cli.options import Options
from tfk8s_doctor.cli.progress import Progress
from tfk8s_doctor.config.discovery import Folder, discover
from tfk8s_doctor.config.engine import Engine, detect_engine
from tfk8s_doctor.config.inputs import VariableOption
from tfk8s_doctor.config.loader import Loader
from tfk8s_doctor.config.root import TERRAGRUNT, Root, load_root
from tfk8s_doctor.config.settings import Settings
from tfk8s_doctor.config.state import (
    LARGEST_STATE,
    State,
    local_state_path,
    parse_state,
    read_state,
)
from tfk8s_doctor.kube.assumed import AssumedCluster
from tfk8s_doctor.kube.cluster import ClusterView
from tfk8s_doctor.model.address import parse_address
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.findings import Finding, Unchecked
from tfk8s_doctor.plan.graph import Graph
from tfk8s_doctor.plan.plan import Plan, holds_objects
from tfk8s_doctor.plan.revision import world_since
from tfk8s_doctor.plan.survey import Survey
from tfk8s_doctor.plan.targeting import Targeting
from tfk8s_doctor.plan.world import World
from tfk8s_doctor.remedy.invocation import Invocation, invocation_for
from tfk8s_doctor.remedy.stages.planner import Staging, plan_stages
from tfk8s_doctor.rules.registry import ordered, run_rules
from tfk8s_doctor.rules.suppression import Suppression
from tfk8s_doctor.system.boundary import absolute
from tfk8s_doctor.system.cache import Cache

if TYPE_CHECKING:
    from tfk8s_doctor.kube.settings import Connection


@dataclass
class Examination:
    """One root in its world. Paths in it are absolute, and no secret has been masked yet."""

    survey: Survey
    clusters: Clusters
    invocation: Invocation
    state: str  # for the report: "an empty state"
    unchecked: list[Unchecked]
    suppression: Suppression
    settings: Settings

    @property
    def plan(self) -> Plan:
        return self.survey.plan

    @cached_property
    def _sifted(self) -> tuple[list[Finding], int]:
        return self.suppression.sift(run_rules(self.survey))

    @cached_property
    def findings(self) -> list[Finding]:
        """As if the state held only what we have seen of it."""
        return ordered(self._sifted[0])

    @property
    def suppressed(self) -> int:
        return self._sifted[1]

    @cached_property
    def staging(self) -> Staging:
        return plan_stages(self.survey, self.findings, self.judge)

    def judge(self, survey: Survey) -> list[Finding]:
        return ordered(self.suppression.sift(run_rules(survey))[0])

    def rehearse_first_apply(self) -> None:
        """Lets each ignore comment meet the findings of a new cluster and an empty state."""
        world = World(self.clusters.offline, self.plan.world.own_catalog)
        survey = Survey(self.plan.in_world(world))
        plan_stages(survey, self.judge(survey), self.judge)


class Session:
    def __init__(self, options: Options) -> None:
        if (options.kubeconfig or options.context) and not (options.live or options.snapshot):
            raise InputError("--kubeconfig and --context choose the cluster for --live: add --live")
        self.options = options
        self.environment = dict(os.environ)
        self.loader = Loader(None if options.no_cache else Cache())
        self.progress = Progress()
        self.found: list[Folder] = []  # by the last call of `folders`
        self._configured = Configured(self.loader.reader)
        self._cleanup = ExitStack()
        self._assumed = lru_cache(AssumedCluster)
        self._assumed(options.kubernetes_version)  # a bad one stops the run, not each root
        self._targets = [parse_address(text) for text in options.assume_applied]
        self._live_views: dict[Connection, ClusterView] = {}
        self._earlier = (
            Earlier(options.since, self._cleanup, self.loader.reader) if options.since else None
        )
        self._given_state = _given_state(options.state) if options.state else None
        self._snapshot: dict[str, ClusterView] | None = None
        self._root_count = 1
        self._top: Path | None = None
        if options.snapshot:
            from tfk8s_doctor.kube.snapshot import read_snapshot

            self._snapshot = dict(read_snapshot(Path(options.snapshot)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.progress.close()
        self._cleanup.close()

    def engine_of(self, directory: Path) -> Engine:
        return self.options.engine or detect_engine(directory, self.environment, self.loader.reader)

    def folders(self, paths: Sequence[str]) -> list[Folder]:
        excluded = self._configured.excludes
        folders = discover(paths or ["."], self.loader, self.engine_of, excluded, self.environment)
        self.found = list(folders)
        self._root_count = sum(folder.is_root for folder in folders)
        roots = [folder.directory.resolve() for folder in folders if folder.is_root]
        self._top = Path(os.path.commonpath(roots)) if roots else None
        if self.options.state and self._root_count > 1:
            raise InputError(f"--state is for one root, and there are {self._root_count}: name one")
        if self._earlier:
            self._earlier.prepare(folders)
        return folders

    def only_folder(self, path: str) -> Folder:
        """For the commands that work on one root."""
        folders = self.folders([path])
        named = absolute(path) if Path(path).is_dir() else absolute(path).parent
        roots = [folder for folder in folders if folder.is_root] or folders
        chosen = [folder for folder in folders if folder.directory == named] or roots
        if not chosen:
            raise InputError(f"{path} holds no root that can be checked")
        if len(chosen) != 1:
            names = ", ".join(os.path.relpath(folder.directory) for folder in chosen[:5])
            raise InputError(f"{path} holds {len(chosen)} roots ({names}): name one of them")
        self._root_count = 1
        return chosen[0]

    def given_to(self, folder: Folder) -> list[Path]:
        """The files and folders that a root takes from its settings and from Terragrunt."""
        with suppress(InputError):
            return [*folder.borrowed, *self._configured.of(folder.directory)[0].var_files]
        return list(folder.borrowed)

    def options_for(self, folder: Folder) -> Options:
        """The command line's, with what it leaves open taken from the root's settings."""
        options, (settings, _) = self.options, self._configured.of(folder.directory)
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
        options = self.options_for(replace(folder, directory=today.directory) if today else folder)
        return load_root(
            folder,
            self.loader,
            variables=options.variables,
            workspace=options.workspace,
            environment=self.environment,
            today=today,
        )

    def examine(self, folder: Folder) -> Examination:
        """Raises InputError where the root cannot be checked."""
        settings, catalog = self._configured.of(folder.directory)
        options = self.options_for(folder)
        root = self.load(folder)
        graph = Graph(root.tree)
        clusters = Clusters(
            self.options,
            self._assumed(options.kubernetes_version),
            self._snapshot,
            self.progress.lookups,
            settings,
            self._live_views,
            self._top,
        )
        world = World(clusters.connect, catalog, self.environment)
        # A unit's cloud resources are none of our business, unless we cannot tell that they are.
        concerns_us = holds_objects(root.tree) or not root.fully_read
        unchecked = list(root.unchecked) if concerns_us else []
        state, described = self._state(root, unchecked)
        if state is not None:
            world = replace(world, state=state)
        elif self._earlier:
            earlier, described = self._earlier.root(folder, root, self.load)
            if earlier:
                world = world_since(earlier, world, replace(world, connect=clusters.offline))
        else:
            world = replace(world, state_unseen=root.backend is not None)
        if targeting := self._assumed_applied(graph):
            world = world.after(targeting)
            described += f", with {', '.join(map(str, targeting.targets))} applied"
        variables = options.variables if root.is_root else ()
        return Examination(
            Survey(Plan(root, world, graph)),
            clusters,
            invocation_for(root, variables, options.workspace),
            described,
            unchecked,
            Suppression(root, settings.levels),
            settings,
        )

    def _state(self, root: Root, unchecked: list[Unchecked]) -> tuple[State | None, str]:
        """The state, or None if we have not seen one, and the words for it."""
        if self.options.first_apply:
            return {}, "a first apply"
        if self._given_state is not None and root.is_root:
            return self._given_state, "the state that was given"
        if root.is_root and (path := local_state_path(root)):
            return read_state(path, os.path.relpath(path)), "the local state"
        if root.backend is None:
            return None, "an empty state"
        wanted = self.options.live and holds_objects(root.tree)
        if wanted and root.backend == TERRAGRUNT:
            reason = "Terragrunt is not run; pipe `terragrunt state pull` to `--state -`"
            unchecked.append(Unchecked("the state", reason, True))
        elif wanted:
            from tfk8s_doctor.config.remote_state import StateUnavailable, pull_state

            try:
                state = pull_state(root, self.environment, allow_exec=self.options.allow_exec)
                return state, "the remote state"
            except StateUnavailable as error:
                unchecked.append(Unchecked("the state", f"it could not be pulled: {error}", True))
        return None, "a remote state that we have not seen"

    def _assumed_applied(self, graph: Graph) -> Targeting | None:
        known = [target for target in self._targets if Targeting(graph, [target]).nodes]
        # With several roots, an address may be meant for another.
        for target in self._targets if self._root_count <= 1 else ():
            if target not in known:
                raise InputError(f"--assume-applied {target}: this root declares no such thing")
        return Targeting(graph, known) if known else None


def _given_state(name: str) -> State:
    if name == "-":
        return parse_state(sys.stdin.buffer.read(LARGEST_STATE + 1), "standard input")
    return read_state(Path(name), name)
