"""Decides which blocks get their new type, and works out the edits and the blocks for those."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import field
from functools import cache
from pathlib import Path

from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.config.engine import is_configuration
from tfk8s_doctor.config.state import local_state_path
from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.engine.edits.trees import EditSandbox, Tree
from tfk8s_doctor.engine.fix.other_environments import among, given_variables
from tfk8s_doctor.engine.migrate.deployments import deployments_of
from tfk8s_doctor.engine.root_check import RootCheck
from tfk8s_doctor.hcl.source import Splice
from tfk8s_doctor.model.edits import Edit
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.provider_configs import provider_config_of, selection_of
from tfk8s_doctor.remedy.abilities import abilities_of, program_version
from tfk8s_doctor.remedy.adoption.blocks import NewBlock
from tfk8s_doctor.remedy.adoption.environments import OtherEnvironment, RootEnvironments
from tfk8s_doctor.remedy.migration import mentions
from tfk8s_doctor.remedy.migration.handover import blocks_for
from tfk8s_doctor.remedy.migration.successors import (
    KUBERNETES,
    CannotMigrateError,
    renamed,
    require_same_schema,
    successor_of,
)
from tfk8s_doctor.system.boundary import relative


@fast_dataclass(frozen=False, eq=False)
class Rename:
    """One block, however many roots and calls have it."""

    name: str  # kubernetes_secret.tls
    header: Span
    nodes: dict[tuple[Folder, str], None] = field(default_factory=dict)
    splices: set[tuple[Path, Splice]] = field(default_factory=set)
    blocks: dict[tuple[Path, str], list[NewBlock]] = field(default_factory=dict)  # by root and node
    left: str = ""  # why it stays as it is

    def leave(self, reason: str) -> None:
        self.left = self.left or reason


def blocks_by_root(going: Sequence[Rename]) -> dict[Path, list[NewBlock]]:
    by_root: dict[Path, list[NewBlock]] = {}
    for one in going:
        for (root, _), blocks in one.blocks.items():
            by_root.setdefault(root, []).extend(blocks)
    return by_root


def deprecated_in(check: RootCheck) -> Iterator[tuple[ModuleNode, str]]:
    for node in check.plan.root.tree.walk():
        for name, block in node.module.once(mentions.typed_blocks).items():
            if successor_of(name) and provider_config_of(node, block).source == KUBERNETES:
                yield node, name


class Renames:
    def __init__(self, tree: Tree, own: EditSandbox, may_edit: Callable[[Path], bool]) -> None:
        """`tree` also has the other environments of the `own` roots, and the roots beside them."""
        self._tree, self._own, self._may_edit = tree, own, may_edit
        self._wanted = {folder.directory for folder in own.folders}
        self._found: dict[tuple[str, str], Rename] = {}
        self._called = {
            node.module.directory.resolve()
            for folder, check in tree.checks.items()
            for node in check.plan.root.tree.walk()
            if not node.unread and node.module.directory != folder.directory
        }
        roots: dict[Path, dict[Folder, RootCheck]] = {}
        for folder, check in tree.checks.items():
            roots.setdefault(folder.directory, {})[folder] = check
            self._look_at(folder, check)
        self.all = [
            one
            for one in self._found.values()
            if any(folder.directory in self._wanted for folder, _ in one.nodes)
        ]
        self.deployments = {root: deployments_of(checks, own) for root, checks in roots.items()}
        for root in (root for root in roots if root in self._wanted):
            self._hand_over(root, list(roots[root].values()))

    def going(self) -> list[Rename]:
        """A file that is linked into several modules may tie one block's references to another."""
        while True:
            stuck = {site: one for one in self._found.values() if one.left for site in one.splices}
            going = [one for one in self.all if not one.left]
            tied = [(one, stuck[site]) for one in going for site in one.splices if site in stuck]
            if not tied:
                return going
            for one, other in tied:
                one.leave(f"it shares a file with {relative(Path(other.header.path))}, which stays")

    def _look_at(self, folder: Folder, check: RootCheck) -> None:
        root, by_node = check.plan.root, dict[str, Rename]()
        modules = list(root.tree.walk())
        history = {
            node.prefix + end
            for node in modules
            for block in (*node.module.moved, *node.module.removed)
            for end in mentions.named_by(block)
        }
        triggers = cache(lambda node: mentions.triggers_in(node.module))
        unloaded = cache(lambda n: mentions.unloaded_mentions(n.module, root.reader, root.boundary))
        constraint = selection_of(root, KUBERNETES)
        for node, name in deprecated_in(check):
            declared = node.module.once(mentions.typed_blocks)
            block = declared[name]
            key = os.path.realpath(block.header.path), name
            one = by_node[node.prefix + name] = self._found.setdefault(
                key, Rename(name, block.header)
            )
            one.nodes[folder, node.prefix + name] = None
            try:
                require_same_schema(name, block, constraint)
            except CannotMigrateError as error:
                one.leave(str(error))
            if not all(each.is_local for each in node.ancestors() if each.parent):
                one.leave("its module is not called by a local path")
            if renamed(name) in declared or node.prefix + renamed(name) in history:
                one.leave(f"the name {renamed(name)} is taken")
            if name in triggers(node):
                one.leave("replace_triggered_by names it, and an import may count as a change")
            if path := unloaded(node).get(name) or unloaded(root.tree).get(name):
                one.leave(f"{relative(path)} names it too, and is not edited")
            if reason := self._against(folder, check, has_state=block.type == "resource"):
                one.leave(reason)
        for node in modules if by_node else ():
            for mention in mentions.mentions_in(node.module):
                if found := by_node.get(node.prefix + mention.node):
                    self._add(found, mention, folder)

    def _against(self, folder: Folder, check: RootCheck, *, has_state: bool) -> str | None:
        root, world = check.plan.root, check.plan.world
        if folder.directory not in self._wanted:
            return f"{check.name} uses it too: name a folder above both"
        if not root.fully_read:
            return f"we have not read all of {check.name}"
        if not has_state:
            return None
        if root.may_be_library and not (root.is_root and world.state and not world.previous):
            return f"{check.name} seems to be a module, and we do not see the roots that call it"
        if folder.directory.resolve() in self._called:
            return f"{check.name} is also called as a module, which cannot hold import blocks"
        if self._own.run.options.first_apply and (root.backend or local_state_path(root)):
            return f"--first-apply sets aside the state of {check.name}, which may hold it"
        return None

    def _add(self, one: Rename, mention: mentions.Mention, folder: Folder) -> None:
        sources, written = self._tree.sources, Path(mention.span.path)
        probe = [Edit(mention.span, (one.name,))]
        patch = is_configuration(written.name) and sources.patch(probe, self._tree.scopes[folder])
        if not patch:
            why = "JSON is not edited" if written.suffix == ".json" else "that is not ours to edit"
            one.leave(f"{relative(written)} names it, and {why}")
            return
        [path] = patch.paths
        if not self._may_edit(path):
            one.leave(f"a root that cannot be read may use {relative(written)}")
        old, new = (name.split(".")[-2] for name in (one.name, renamed(one.name)))
        if splice := mention.splice(sources[path], old, new):
            one.splices.add((path, splice))
        else:
            one.leave(f"we cannot edit the reference at {relative(written)}:{mention.span.line}")

    def _hand_over(self, directory: Path, checks: Sequence[RootCheck]) -> None:
        run, root, deployments = self._own.run, checks[0].plan.root, self.deployments[directory]
        nodes = {
            node: one
            for one in self.all
            for folder, node in one.nodes
            if folder.directory == directory and not (one.left or one.name.startswith("data."))
        }
        asks = run.options.live and nodes
        abilities = abilities_of(root, program_version(root, run.environment) if asks else None)

        @cache
        def seen_from(at: int) -> RootEnvironments:
            others = (one for one in deployments if one is not deployments[at])
            given = set(given_variables(run, checks[at], with_files=True))
            if not all(one.is_seen for one in deployments):
                # A default may not be what was applied, and a wrong ID takes another's object.
                given |= root.tree.module.variables.keys()
            return among(checks[at], [OtherEnvironment(o.name, o.inventory) for o in others], given)

        for node, one in nodes.items():
            try:
                one.blocks[directory, node] = blocks_for(node, deployments, abilities, seen_from)
            except CannotMigrateError as error:
                one.leave(str(error))
