"""Checks one root with what the errors prove, in each state that the run may have met."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache

from tfk8s_doctor.analysis.needs import needs_of
from tfk8s_doctor.engine.check.outcome import RootOutcome, outcome_of
from tfk8s_doctor.engine.diagnosis.clues import Clue
from tfk8s_doctor.engine.diagnosis.confirmation import Findings, as_confirmed
from tfk8s_doctor.engine.diagnosis.facts import facts_from
from tfk8s_doctor.engine.diagnosis.from_words import from_words
from tfk8s_doctor.engine.diagnosis.imports import ImportAdvice
from tfk8s_doctor.engine.diagnosis.time_outs import from_cluster
from tfk8s_doctor.engine.result import RootResult
from tfk8s_doctor.engine.root_check import RootCheck
from tfk8s_doctor.inventory.clusters.provider import Provider
from tfk8s_doctor.kube.views.cluster import ClusterView
from tfk8s_doctor.kube.views.overrides import Facts, WithFacts
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.plan.world import World
from tfk8s_doctor.remedy.stages.blockers import without_futile_targets
from tfk8s_doctor.remedy.stages.planner import Staging, plan_stages
from tfk8s_doctor.rules.registry import ordered, run_rules


@fast_dataclass
class RootDiagnosis:
    outcome: RootOutcome
    explained: dict[Clue, list[Finding]]


class RootDiagnoser:
    """Ignore comments and the settings' severities do not count: the run has failed."""

    def __init__(self, check: RootCheck, clues: Sequence[Clue]) -> None:
        self.explained: dict[Clue, list[Finding]] = {}
        self._check = check
        self._clues = [clue for clue in clues if clue.matches]
        self._seen: list[Findings] = []
        self._telling: list[Findings] = []  # those of them that explain something
        worlds = list(_worlds(check.plan.world))
        # An object that the root declares twice needs no other reason to exist.
        for world in worlds:
            if left := [clue for clue in self._left() if "object-exists" in clue.facts]:
                self._consider(world, Facts(), left)
        for world in worlds:
            if left := self._left():
                self._consider(world, facts_from(left, check.inventory.in_world(world)), left)
        if left := [clue for clue in self._left() if clue.may_be_of_teardown]:
            # What went too early is no longer in the state.
            whole = replace(worlds[0], state={}, previous=None, destroying=True, all_applied=True)
            self._consider(whole, Facts(), left)

    @property
    def waiting(self) -> RootOutcome:
        """What it needs of other roots, from which a loop shows."""
        check = self._check
        waits = outcome_of(check).if_on_loop if needs_of(check.inventory) else ()
        name = check.environment.name if check.environment else ""
        return RootOutcome(result=RootResult(check.name, environment=name), if_on_loop=waits)

    @property
    def at_their_address(self) -> set[Clue]:
        return {
            clue
            for clue, findings in self.explained.items()
            if any(finding.address == clue.error.address for finding in findings)
        }

    def disown(self, clues: Collection[Clue]) -> None:
        """They are another root's."""
        nodes = self._check.plan.graph.nodes
        self.explained = {
            clue: findings
            for clue, findings in self.explained.items()
            if clue not in clues or clue.error.subject in nodes
        }

    def diagnosis(self, settled: Collection[Clue], loops: Sequence[Finding]) -> RootDiagnosis:
        """The words alone are taken for what no root's files have `settled`."""
        explained = dict(self.explained)
        on_loop = Findings(self._check.inventory, loops) if loops else None
        by_address: dict[Address | None, list[Clue]] = defaultdict(list)
        for clue in self._clues:
            by_address[clue.error.address].append(clue)
        for clue in self._clues:
            last = next(one for one in self._seen[::-1] if not one.inventory.plan.world.destroying)
            own = on_loop.confirmed_by(clue) if on_loop else []
            if not own and clue not in settled:
                beside = by_address[clue.error.address] if clue.error.address else [clue]
                own = from_words(last.inventory, last.subjects, clue, beside)
                own = own or from_cluster(last.inventory, last.subjects, clue)
            explained |= {clue: own} if own else {}
        return RootDiagnosis(_outcome(self._check, explained, self._telling, self._seen), explained)

    def _left(self) -> list[Clue]:
        return [clue for clue in self._clues if clue not in self.explained]

    def _consider(self, world: World, facts: Facts, clues: list[Clue]) -> None:
        found = _checked(self._check, world, facts)
        confirmed = {clue: tied for clue in clues if (tied := found.confirmed_by(clue))}
        if self._check.plan.world.state and not (world.state or world.destroying):
            # A failed plan creates nothing, so it had the state that we have seen.
            confirmed = {c: tied for c, tied in confirmed.items() if tied[0].phase == "apply"}
        self.explained |= confirmed
        self._seen.append(found)
        self._telling += [found] if confirmed else []


def _worlds(given: World) -> Iterator[World]:
    yield replace(given, state_unseen=False)
    # A failed apply leaves in the state what it did create, which hides the cause.
    if given.state and given.previous is None:
        yield replace(given, state={})


def _checked(check: RootCheck, world: World, facts: Facts) -> Findings:
    @cache
    def connect(provider: Provider) -> ClusterView:
        return WithFacts(check.clusters.connect(provider), facts)

    inventory = check.inventory.in_world(world, connect)
    return Findings(inventory, run_rules(inventory))


def _outcome(
    check: RootCheck,
    explained: dict[Clue, list[Finding]],
    telling: list[Findings],
    seen: list[Findings],
) -> RootOutcome:
    confirmed = {finding: clue for clue, tied in explained.items() for finding in tied}
    has_answered = any(clue.facts for clue in explained)
    stagings = [_staging(found, confirmed, has_answered) for found in telling]
    imports = ImportAdvice(check, stagings)
    staging = next((one for one in stagings if not one.sequence.is_plain), Staging())
    findings = [
        imports.added_to(check.with_options(_restoring(as_confirmed(finding))), clue)
        for finding, clue in confirmed.items()
    ]
    inventories = [check.inventory, *(found.inventory for found in seen)]
    result = RootResult(
        check.name,
        objects=len(check.inventory.declared),
        checked=len(check.inventory.declared),
        state=check.state,
        clusters=check.clusters.names,
        assumed_cluster=check.clusters.assumed_name,
        sequence=staging.sequence,
        invocation=check.invocation,
        environment=check.environment.name if check.environment else "",
    )
    return RootOutcome(
        result=result,
        findings=tuple(without_futile_targets(check.plan.graph, ordered(findings))),
        remaining=staging.remaining,
        secrets=frozenset().union(*(one.secrets_to_mask() for one in inventories)),
    )


def _restoring(finding: Finding) -> Finding:
    """A teardown can go on only once what it removed too early is back."""
    if finding.must_precede is None:
        return finding
    return replace(finding, apply_first=(finding.must_precede,), must_precede=None)


def _staging(found: Findings, confirmed: Collection[Finding], has_answered: bool) -> Staging:
    """The stages also get past what would fail next, unless the log shows that it does not."""
    own = [finding for finding in found.all if finding in confirmed]
    if not any(finding.apply_first or finding.adoption or finding.replace for finding in own):
        return Staging()
    has_planned = all(finding.phase == "apply" for finding in confirmed)
    refuted = {
        (finding.rule, finding.address)
        for finding in found.all
        if finding not in confirmed
        and finding.phase == "plan"
        and (has_planned or (has_answered and finding.prerequisite == "cluster"))
    }
    sure = {(finding.rule, finding.address) for finding in own}

    def sifted(findings: list[Finding]) -> list[Finding]:
        kept = (finding for finding in findings if (finding.rule, finding.address) not in refuted)
        return [as_confirmed(f) if (f.rule, f.address) in sure else f for f in kept]

    return plan_stages(found.inventory, sifted(found.all), lambda other: sifted(run_rules(other)))
