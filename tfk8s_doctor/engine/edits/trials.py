"""Finds the edits that make their findings go, and bring no new one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.engine.edits.trees import EditSandbox, Tree, key_of
from tfk8s_doctor.engine.edits.vetting import RootFinding
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.edits import Edit
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.remedy.edits.addresses import moved_blocks
from tfk8s_doctor.remedy.edits.effects import ArgumentPath, stray_changes
from tfk8s_doctor.remedy.edits.patches import Patch, apart

MOST_TRIALS = 48  # each checks the roots again
_MOST_ROUNDS = 6  # of edits that show only once others have been made

_Targets = Mapping[Patch, list[RootFinding]]
_Harmed = set[tuple[Folder, Address]]  # empty where a trial fails for another reason


class Edited(NamedTuple):
    files: Mapping[Path, tuple[bytes, bytes]]  # by their real paths, before and after
    fixed: Sequence[RootFinding]
    secrets: frozenset[str] = frozenset()
    errors_left: int = 0
    uncovered: tuple[Finding, ...] = ()  # their places are in files that were never written


class Trials:
    def __init__(
        self,
        sandboxes: Sequence[EditSandbox],
        wanted: Collection[Folder],
        first: Tree,
        cleanup: ExitStack,
        left_alone: Collection[Hashable] = (),
    ) -> None:
        """Only the findings of the `wanted` roots are fixed. No other root may be harmed."""
        self._sandboxes, self._wanted, self._cleanup = sandboxes, wanted, cleanup
        self._first = first
        self._left = MOST_TRIALS
        self._refused = {(key, is_of_value) for key in left_alone for is_of_value in (True, False)}

    def run(self) -> Edited:
        first = tree = self._first
        while self._left > 0 and (targets := self._targets(tree)):
            tree = self._sift(tree, targets, [], list(targets))[1] or tree
        fixed = [
            pair
            for pair in first.findings
            if pair[0] in self._wanted and key_of(*pair) not in tree.keys
        ]
        checks = (*first.checks.values(), *tree.checks.values()) if tree.files else ()
        return Edited(
            {path: (first.sources[path].content, new) for path, new in tree.files.items()},
            fixed,
            frozenset(text for check in checks for text in check.inventory.secrets.texts),
            sum(f in self._wanted and one.severity == "error" for f, one in tree.findings),
            tree.uncovered,
        )

    def _open(self, pair: RootFinding, patches: list[Patch]) -> list[Patch]:
        return [one for one in patches if (key_of(*pair), one.is_of_value) not in self._refused]

    def _targets(self, tree: Tree, known: Collection[Hashable] = ()) -> _Targets:
        """A value's own edit goes first, since it may make one to its block needless."""
        targets: dict[Patch, list[RootFinding]] = {}
        for folder, finding, patches in tree.offers(self._wanted):
            if key_of(folder, finding) not in known:
                for patch in self._open((folder, finding), patches)[:1]:
                    targets.setdefault(patch, []).append((folder, finding))
        of_values = [patch for patch in targets if patch.is_of_value]
        return {patch: targets[patch] for patch in apart(of_values or targets)}

    def _sift(
        self, tree: Tree, targets: _Targets, kept: list[Patch], patches: list[Patch]
    ) -> tuple[list[Patch], Tree | None]:
        """Adds to `kept` those of the patches that do no harm, halving where none is to blame."""
        tried = {patch: targets[patch] for patch in (*kept, *patches)}
        outcome = self._tried(tree, tried) if self._left > 0 else set()
        if isinstance(outcome, Tree):
            return list(tried), outcome
        is_last = len(patches) == 1 or self._left <= 0
        harmful = patches if is_last else _alone_at(outcome, {p: targets[p] for p in patches})
        for patch in harmful:
            self._refused |= {(key_of(*pair), patch.is_of_value) for pair in targets[patch]}
        if harmful:
            rest = [patch for patch in patches if patch not in harmful]
            return self._sift(tree, targets, kept, rest) if rest else (kept, None)
        half = len(patches) // 2
        kept, early = self._sift(tree, targets, kept, patches[:half])
        kept, late = self._sift(tree, targets, kept, patches[half:])
        return kept, late or early

    def _tried(self, start: Tree, targets: _Targets) -> Tree | _Harmed:
        """The tree with these patches, and with those for the findings that they uncover."""
        tree, harmed, uncovered = start, _Harmed(), start.uncovered
        for _ in range(_MOST_ROUNDS):
            if not isinstance(after := self._step(tree, targets), Tree):
                return after
            if not (new := after.alarms - start.alarms):
                after.uncovered = uncovered
                return after
            harmed = _instances(p for p in after.findings if (p[1].severity, key_of(*p)) in new)
            if not (targets := self._targets(tree := after, start.keys)):
                break
            uncovered += tuple(finding for found in targets.values() for _, finding in found)
        return harmed

    def _step(self, tree: Tree, targets: _Targets) -> Tree | _Harmed:
        if (after := self._with(tree, list(targets))) is None:
            return set()
        found = [pair for pairs in targets.values() for pair in pairs]
        if left := _instances(pair for pair in found if key_of(*pair) in after.keys):
            return left
        if any(patch.is_of_value for patch in targets) and _has_strays(tree, after):
            return set()
        rekeyed = [
            pair for p in targets if not p.is_of_value for pair in targets[p] if pair[1].adds_keys
        ]
        if (moves := _moves(tree, after, rekeyed)) is None:
            return set()
        return (self._with(tree, [*targets, *moves]) or set()) if moves else after

    def _with(self, tree: Tree, patches: list[Patch]) -> Tree | None:
        self._left -= 1
        after = Tree(self._sandboxes, {**tree.files, **tree.sources.edited(patches)}, self._cleanup)
        return after if tree.checks.keys() <= after.checks.keys() else None


def _instances(found: Iterable[RootFinding]) -> _Harmed:
    return {(folder, finding.address) for folder, finding in found}


def _alone_at(harmed: _Harmed, targets: _Targets) -> list[Patch]:
    """The patches that are the only one for an instance that came to harm."""
    own = {patch: _instances(found) & harmed for patch, found in targets.items()}
    counts = Counter(instance for instances in own.values() for instance in instances)
    return [patch for patch in own if any(counts[instance] == 1 for instance in own[patch])]


def _moves(before: Tree, after: Tree, rekeyed: list[RootFinding]) -> list[Patch] | None:
    """None where an instance would be lost, or where roots would need different blocks."""
    moves: dict[Patch | None, None] = {}
    for folder, finding in {(f, one.address.node): (f, one) for f, one in rekeyed}.values():
        node = before.checks[folder].plan.graph.nodes[finding.address.node]
        block = node.owner.module.resources[node.name] if node.kind != "module" else node
        needed: set[Edit] = set()
        for user, nodes in before.vetting.users(folder, finding).items():
            if (edits := moved_blocks(after.checks[user].inventory, nodes, block.span)) is None:
                return None
            needed |= edits
        if len(needed) > 1:
            return None
        if needed:
            moves[before.sources.patch(list(needed), before.scopes[folder])] = None
    patches = apart(filter(None, moves))
    return patches if len(patches) == len(moves) else None


def _has_strays(before: Tree, after: Tree) -> bool:
    """Whether an instance with nothing wrong has changed too, which its block does not show."""
    meant: dict[Folder, set[ArgumentPath]] = {folder: set() for folder in before.checks}
    for folder, finding in before.findings:
        if finding.value_edit and key_of(folder, finding) not in after.keys:
            meant[folder].add((finding.address, finding.value_edit.path))
    return any(
        stray_changes(check.plan, after.checks[folder].plan, meant[folder])
        for folder, check in before.checks.items()
    )
