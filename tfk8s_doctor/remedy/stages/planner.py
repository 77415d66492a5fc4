"""The fewest applies that get a root past its ordering failures, found by simulating them.

Each stage takes all that is wanted and can be planned. Applying more never holds anything up,
so no sequence is shorter.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import field, replace
from functools import cache, partial
from typing import Literal, TypeAlias

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.findings import Finding, Prerequisite
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.plan.targeting import Targeting
from tfk8s_doctor.remedy.adoption.takeovers import Takeover, takeovers
from tfk8s_doctor.remedy.stages.beside_cluster import beside_cluster, creates_cluster
from tfk8s_doctor.remedy.stages.blockers import Blockers, Obstacles
from tfk8s_doctor.remedy.stages.doubts import left_open, missing_prerequisites
from tfk8s_doctor.remedy.stages.exclusions import exclusions
from tfk8s_doctor.remedy.stages.loops import Loop, circles, explain, loop_through_move
from tfk8s_doctor.remedy.stages.readiness import awaited_beside, held_back
from tfk8s_doctor.remedy.stages.targets import mostly_others, shortened
from tfk8s_doctor.remedy.stages.unreported import doubtful, unknown_counts

Check: TypeAlias = Callable[[Inventory], list[Finding]]


_PURPOSES: dict[Prerequisite, str] = {
    "cluster": "the provider can reach its cluster",
    "crd": "the cluster serves the CRDs for {}",
    "namespace": "the namespace is there for {}",
    "webhook": "a webhook answers for {}",
    "instances": "Terraform can list the instances of {}",
    "values": "Terraform knows the values that go into {}",
}


@fast_dataclass
class Stage:
    """One apply with `-target`. The untargeted apply that ends every sequence is not a stage."""

    targets: tuple[str, ...]
    reasons: tuple[str, ...]  # each completes "so that ..."
    arrives_late: tuple[str, ...] = ()  # what to wait for before the next plan
    excludes: tuple[str, ...] = ()  # a shorter spelling for OpenTofu, if there is one
    replaces: tuple[str, ...] = ()  # for `-replace`


@fast_dataclass
class Sequence:
    stages: tuple[Stage, ...] = ()
    loops: tuple[Loop, ...] = ()  # why the stages stop short, if they do
    doubts: tuple[str, ...] = ()  # why they may not be enough
    replaces: tuple[str, ...] = ()  # for `-replace` in the last apply
    verb: Literal["apply", "destroy"] = "apply"

    @property
    def is_plain(self) -> bool:
        """Whether one run with no options is all that it takes."""
        return not (self.stages or self.loops or self.replaces)


@fast_dataclass(frozen=False)
class Staging:
    """A sequence with the simulation behind it. The lists include the last, untargeted apply."""

    sequence: Sequence = field(default_factory=Sequence)
    # The errors that are left after the last stage, those that show only then included.
    remaining: tuple[Finding, ...] = ()
    inventories: list[Inventory] = field(default_factory=list)  # the world before each apply
    findings: list[list[Finding]] = field(default_factory=list)
    blockers: list[Blockers] = field(default_factory=list)
    targetings: list[Targeting] = field(default_factory=list)  # one for each stage
    takeovers: list[Takeover] = field(default_factory=list)  # what the stages count on
    # The takeovers that `state mv` must make, since no stage could take in a `moved` block.
    moved_beforehand: set[Address] = field(default_factory=set)

    @property
    def secrets(self) -> set[str]:
        """Those that can be evaluated only after some stage included."""
        return self.inventories[0].secrets_to_mask() | self.inventories[-1].secrets.texts

    def stage_of(self, address: Address) -> int:
        """The position of the first apply that takes in any of it."""
        touching = (at for at, stage in enumerate(self.targetings) if stage.touches(address))
        return next(touching, len(self.targetings))


def plan_stages(inventory: Inventory, findings: list[Finding], check: Check) -> Staging:
    """`findings` are what `check` gives now. Blocks that adopt objects count as written."""
    planner = _Planner(inventory, findings, check)
    # What shows only in a later stage may be met in an earlier one, so start over with it.
    while (staging := planner.attempt()) is None:
        pass
    return staging


class _Planner:
    def __init__(self, inventory: Inventory, findings: list[Finding], check: Check) -> None:
        self._start = inventory, findings
        self._check = check
        self._graph = inventory.plan.graph
        self._takeovers: dict[Hashable, Takeover] = {}
        self._wanted: dict[Address, Finding] = {}
        self._waived: set[tuple[str, str]] = set()  # warnings that no order solves: rule and node
        # Attempts mostly repeat their stages, and checking one means evaluating the root.
        self._checked: dict[
            tuple[Inventory, tuple[Address, ...]], tuple[Inventory, list[Finding]]
        ] = {}

    def attempt(self) -> Staging | None:
        """None once it has learnt something that earlier stages should have known."""
        (inventory, findings), stages = self._start, list[Stage]()
        staging = Staging(takeovers=list(self._takeovers.values()))
        counts_matter, has_cluster, learnt = True, False, False
        while True:
            if self._adopts_more(inventory, findings) or self._replaces_more(findings):
                return None
            blockers = self._blockers(inventory, findings)
            # Only an unknown count can have held back some of what belongs beside a cluster.
            has_cluster &= counts_matter
            if counts_matter and (stages or blockers.wanted):
                counts = list(unknown_counts(inventory))
                blockers = self._blockers(inventory, [*findings, *counts]) if counts else blockers
                counts_matter = bool(counts)
            staging.inventories.append(inventory)
            staging.findings.append(findings)
            staging.blockers.append(blockers)
            learnt |= bool(stages and blockers.wanted.keys() - self._wanted.keys())
            self._wanted |= blockers.wanted
            loops = self._loops(staging, inventory, blockers)
            if loops is None:
                return None
            if loops or not blockers.wanted:
                break
            stage, targeting, has_cluster = self._stage(staging, has_cluster)
            stages.append(stage)
            staging.targetings.append(targeting)
            inventory, findings = self._after(inventory, targeting)
        if learnt:
            return None
        staging.sequence = _with_replacements(
            Sequence(_with_waits(stages, staging), tuple(loops), doubts=self._doubts(staging)),
            staging,
        )
        staging.remaining = _remaining(staging)
        return staging

    def _doubts(self, staging: Staging) -> tuple[str, ...]:
        is_done = partial(_is_done, staging.inventories[-1])
        waived = (
            finding
            for finding in staging.findings[-1]
            if finding.severity == "warning"
            and not finding.doubts  # or what we cannot see may decide otherwise
            and _kind_of(finding) in self._waived
            and not all(map(is_done, finding.apply_first))
        )
        missing = missing_prerequisites(staging.inventories[0])
        return (*missing, *left_open(waived, staging.findings[0]))

    def _adopts_more(self, inventory: Inventory, findings: list[Finding]) -> bool:
        found = takeovers(inventory, findings)
        if found.keys() <= self._takeovers.keys():
            return False
        self._takeovers, self._wanted = found | self._takeovers, {}
        first = self._start[0]
        adopted = frozenset(takeover.address for takeover in self._takeovers.values())
        start = first.in_world(replace(first.plan.world, adopted=adopted))
        self._start = start, self._check(start)
        return True

    def _replaces_more(self, findings: list[Finding]) -> bool:
        """A replacement makes values unknown again, so the rules must see it too."""
        first = self._start[0]
        world = first.plan.world
        found = {f.address for f in findings if f.replace and f.severity == "error"}
        if found <= world.replaced:
            return False
        start = first.in_world(replace(world, replaced=world.replaced | found))
        self._start, self._wanted = (start, self._check(start)), {}
        return True

    def _after(self, inventory: Inventory, targeting: Targeting) -> tuple[Inventory, list[Finding]]:
        key = (inventory, targeting.targets)
        if key not in self._checked:
            later = inventory.in_world(inventory.plan.world.after(targeting))
            self._checked[key] = later, self._check(later)
        return self._checked[key]

    def _blockers(self, inventory: Inventory, findings: list[Finding]) -> Blockers:
        is_done = cache(partial(_is_done, inventory))
        curable = []
        for finding in findings:
            firsts = tuple(first for first in finding.apply_first if not is_done(first))
            is_waived = (
                firsts and finding.severity != "error" and (_kind_of(finding) in self._waived)
            )
            if firsts and not is_waived:
                same = firsts == finding.apply_first
                curable.append(finding if same else replace(finding, apply_first=firsts))
        blockers = Blockers(self._graph, curable)
        held = [f for f in held_back(inventory, blockers) if _kind_of(f) not in self._waived]
        return Blockers(self._graph, [*curable, *held]) if held else blockers

    def _loops(
        self, staging: Staging, inventory: Inventory, blockers: Blockers
    ) -> list[Loop] | None:
        """What is only likely to fail must not rule out an order: None once it is waived."""
        found = [] if any(map(blockers.allow, blockers.wanted)) else circles(blockers)
        obstacles = [finding for circle in found for _, finding in circle]
        loops = [explain(self._graph, circle) for circle in found]
        if blockers.wanted and not staging.targetings:
            for move in inventory.plan.prior.moves:
                if obstacle := blockers.in_the_way_of(move.new) or blockers.in_the_way_of(move.old):
                    obstacles.append(obstacle)
                    loops.append(loop_through_move(move, obstacle, inventory.plan.root.engine))
        if warnings := {_kind_of(f) for f in obstacles if f.severity != "error"}:
            self._waived |= warnings
            self._wanted = {}
            return None
        return loops

    def _stage(self, staging: Staging, has_cluster: bool) -> tuple[Stage, Targeting, bool]:
        inventory, blockers = staging.inventories[-1], staging.blockers[-1]
        plan, graph = inventory.plan, self._graph
        ready = [a for a in self._wanted if not _is_done(inventory, a) and blockers.allow(a)]
        ready += (awaited := list(filter(blockers.allow, awaited_beside(inventory, ready))))
        ends = [] if staging.targetings else self._ends_of_moves(staging)
        least = Targeting(graph, [*ready, *ends])
        unsure = [address for address in doubtful(inventory) if not least.touches(address)]
        doubts = Obstacles(graph, ((address, True) for address in unsure))
        too_wide: set[str] = set()

        def can_go(address: Address) -> bool:
            return (
                address.node not in too_wide and blockers.allow(address) and doubts.allow(address)
            )

        choose = partial(shortened, can_go=can_go)
        targeting = Targeting(graph, choose(plan, ready, ends))
        has_cluster = has_cluster or creates_cluster(inventory, targeting)
        beside = filter(blockers.allow, beside_cluster(inventory) if has_cluster else ())
        if extra := [address for address in beside if not _takes_in(targeting, address)]:
            too_wide |= mostly_others(graph, [*ready, *ends], extra)
            targeting = Targeting(graph, choose(plan, [*ready, *extra], ends))
        if not all(_takes_in(targeting, address) for address in ready):
            targeting = least  # blocks that need each other, which Terraform will refuse
        excludes: tuple[str, ...] = ()
        if plan.root.engine == "tofu":
            waiting = [address for found in blockers.by_node.values() for address, _ in found]
            excludes = exclusions(graph, targeting, [*waiting, *unsure])
        names = set(ready)
        served = [f for f in blockers.findings if names.intersection(f.apply_first)]
        served += [self._wanted[address] for address in ready if address not in awaited]
        reasons = reasons_for(served, moves=bool(ends), beside_cluster=bool(extra))
        reasons += ("their pods have what they need to start",) if awaited else ()
        stage = Stage(tuple(map(str, targeting.targets)), reasons, (), excludes)
        return stage, targeting, has_cluster

    def _ends_of_moves(self, staging: Staging) -> list[Address]:
        """Terraform refuses `-target` unless both ends of each pending move are targets."""
        ends = [end for move in staging.inventories[0].plan.prior.moves for end in move[:2]]
        for takeover in staging.takeovers:
            if takeover.is_move and takeover.old:
                if all(map(staging.blockers[0].allow, (takeover.old, takeover.address))):
                    ends += [takeover.old, takeover.address]
                else:
                    staging.moved_beforehand.add(takeover.address)
        return list(dict.fromkeys(ends))


def _kind_of(finding: Finding) -> tuple[str, str]:
    return finding.rule, finding.address.node


def _takes_in(targeting: Targeting, address: Address) -> bool:
    return targeting.includes(address) or targeting.covers(address)


def _is_done(inventory: Inventory, address: Address) -> bool:
    return any(_takes_in(targeting, address) for targeting in inventory.plan.world.applied)


def _with_waits(stages: list[Stage], staging: Staging) -> tuple[Stage, ...]:
    """A late CRD is waited for just before the apply that plans an object of its kind."""
    late: list[dict[str, None]] = [{} for _ in stages]
    for finding in (f for blockers in staging.blockers for f in blockers.findings):
        if finding.arrives_late:
            installed = max(map(staging.stage_of, finding.apply_first))
            used = staging.stage_of(finding.address)
            for at in range(installed, used):
                # With -exclude, the next stage takes in all that it can.
                if at + 1 == used or stages[at + 1].excludes:
                    late[at][finding.arrives_late] = None
    return tuple(replace(stage, arrives_late=tuple(late[at])) for at, stage in enumerate(stages))


def _with_replacements(sequence: Sequence, staging: Staging) -> Sequence:
    """Each goes with the first apply that takes in its instance."""
    by_apply: list[list[str]] = [[] for _ in range(len(sequence.stages) + 1)]
    for address in sorted(staging.inventories[0].plan.world.replaced, key=str):
        by_apply[staging.stage_of(address)].append(str(address))
    stages = (replace(s, replaces=tuple(by_apply[at])) for at, s in enumerate(sequence.stages))
    return replace(sequence, stages=tuple(stages), replaces=tuple(by_apply[-1]))


def _remaining(staging: Staging) -> tuple[Finding, ...]:
    # An error that no order solves is gone from later rounds only since we pretended it applied.
    rounds, adopted = staging.findings, {item.address for item in staging.takeovers}
    uncured = (f for found in rounds[:-1] for f in found if not f.apply_first)
    errors = (f for f in (*uncured, *rounds[-1]) if f.severity == "error")
    left = (f for f in errors if not (f.adoption and f.address in adopted))
    return tuple({(f.rule, f.address, f.primary.span): f for f in left}.values())


def reasons_for(served: Iterable[Finding], *, moves: bool, beside_cluster: bool) -> tuple[str, ...]:
    users: dict[str, dict[str, None]] = {}
    for finding in served:
        purpose = _PURPOSES[finding.prerequisite]
        users.setdefault(purpose, {})[finding.address.node] = None
    reasons = [purpose.format(listed(list(nodes), 2)) for purpose, nodes in users.items()]
    if beside_cluster:
        reasons.append("the cluster has what it needs to run pods, such as its nodes")
    if moves:
        reasons.append("the pending moves are made, without which Terraform refuses -target")
    return tuple(reasons)
