"""Which edits are safe to try, judged from the files and states without a new check."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import cache

from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.engine.root_check import RootCheck
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.remedy.edits.addresses import shows_what_is_applied
from tfk8s_doctor.remedy.edits.flow.following import Flows
from tfk8s_doctor.remedy.edits.flow.routes import Route, UsedElsewhereError, is_same_route
from tfk8s_doctor.remedy.edits.flow.written import EditedValue
from tfk8s_doctor.remedy.edits.patches import Patch, Sources

RootFinding = tuple[Folder, Finding]


class Vetting:
    def __init__(
        self, checks: Mapping[Folder, RootCheck], sources: Sources, pretended: Collection[Folder]
    ) -> None:
        """The states of the `pretended` roots were set aside."""
        self._checks, self._sources, self._pretended = checks, sources, pretended
        self._real_path = cache(os.path.realpath)
        self._flows = cache(lambda folder: Flows(checks[folder].plan.root))
        self._nodes = cache(self._nodes_by_block)
        roots = (check.plan.root for check in checks.values())
        self._states = Counter((root.directory, root.workspace) for root in roots if root.backend)

    def allows(self, patch: Patch, found: list[RootFinding]) -> bool:
        """`found` holds all the findings that the patch is for, in every root."""
        if patch.is_of_value:
            return self._ends_only_in(patch, found)
        users = (self.users(*pair) for pair in found if pair[1].adds_keys)
        return all(map(self._is_seen, {folder for each in users for folder in each}))

    def users(self, folder: Folder, finding: Finding) -> dict[Folder, set[str]]:
        """Each root that has the finding's block, with the nodes that it stands for there."""
        block = self._real(self._header(folder, finding))
        return {one: nodes for one in self._checks if (nodes := self._nodes(one).get(block))}

    def _real(self, span: Span) -> Span:
        return span._replace(path=self._real_path(span.path))

    def _header(self, folder: Folder, finding: Finding) -> Span:
        return self._checks[folder].plan.graph.nodes[finding.address.node].span

    def _nodes_by_block(self, folder: Folder) -> dict[Span, set[str]]:
        nodes: dict[Span, set[str]] = {}
        for name, node in self._checks[folder].plan.graph.nodes.items():
            if node.kind in ("resource", "data", "module"):
                nodes.setdefault(self._real(node.span), set()).add(name)
        return nodes

    def _is_seen(self, folder: Folder) -> bool:
        plan = self._checks[folder].plan
        # Environments in one workspace differ in their backend, of which we have seen one.
        is_shared = self._states[plan.root.directory, plan.root.workspace] > 1
        if folder in self._pretended or (is_shared and plan.world.previous is None):
            return False
        return shows_what_is_applied(plan)

    def _ends_only_in(self, patch: Patch, found: Iterable[RootFinding]) -> bool:
        edits = [(*pair, edit) for pair in found if (edit := pair[1].value_edit)]
        path, splice = patch.splices[-1]
        written = EditedValue(self._sources[path], splice, edits[0][2])
        try:
            ends = {
                (self._real(block), route)
                for folder in self._checks
                for block, route in self._flows(folder).ends(written)
            }
        except UsedElsewhereError:
            return False
        if written.is_separator:  # it goes no further than the call that decodes it
            return not ends
        by_block: dict[Span, set[Route]] = {}
        for folder, finding, edit in edits:
            by_block.setdefault(self._real(self._header(folder, finding)), set()).add(edit.path)
        # Where a faulty field is not reached, the value has taken a way that we cannot follow.
        return by_block.keys() == {block for block, _ in ends} and all(
            any(is_same_route(route, field) for field in by_block[block]) for block, route in ends
        )
