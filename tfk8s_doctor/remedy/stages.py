"""The fewest applies that get a root past its ordering failures, found by simulating them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from tfk8s_doctor.model.address import Address, parse_address
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.plan.survey import Survey
from tfk8s_doctor.plan.targeting import Targeting
from tfk8s_doctor.remedy.blockers import Blockers
from tfk8s_doctor.remedy.loops import Loop, explain_loops, loop_through_move
from tfk8s_doctor.remedy.targets import beside_cluster, shortened
from tfk8s_doctor.rules.provider_unknown_at_plan import ID as PROVIDER_UNKNOWN
from tfk8s_doctor.rules.rule import listed

Judge = Callable[[Survey], list[Finding]]

_PURPOSES = {
    PROVIDER_UNKNOWN: "the provider can reach its cluster",
    "crd-created-in-same-plan": "the cluster serves the CRDs for {}",
    "namespace-needed-at-plan": "the namespace is there for {}",
    "namespace-race": "the namespace is there for {}",
}


@dataclass(frozen=True)
class Stage:
    """One apply with `-target`. The untargeted apply that ends every sequence is not a stage."""

    targets: tuple[str, ...]
    reasons: tuple[str, ...]  # each completes "so that ..."
    arrives_late: tuple[str, ...] = ()  # what to wait for before the next plan


@dataclass(frozen=True)
class Sequence:
    stages: tuple[Stage, ...] = ()
    loops: tuple[Loop, ...] = ()  # why the stages stop short, if they do
    # The errors that are left after the last stage, those that show only then included.
    remaining: tuple[Finding, ...] = ()


@dataclass
class Staging:
    """A sequence with the simulation behind it. The lists include the last, untargeted apply."""

    sequence: Sequence = field(default_factory=Sequence)
    surveys: list[Survey] = field(default_factory=list)  # the world before each apply
    findings: list[list[Finding]] = field(default_factory=list)


def plan_stages(survey: Survey, findings: list[Finding], judge: Judge) -> Staging:
    """`findings` are what `judge` says of `survey`. Blocks that adopt objects count as written."""
    moves = [(move.old, move.new) for move in survey.plan.prior.moves]
    adopted = {parse_address(f.address): f.adoption for f in findings if f.adoption}
    for address, adoption in adopted.items():
        old = parse_address(adoption.from_address) if adoption.from_address else None
        if old and old.resource_type == address.resource_type:
            moves.append((old, address))
    if adopted and any(finding.apply_first for finding in findings):
        world = replace(survey.plan.world, adopted=frozenset(adopted))
        survey = Survey(survey.plan.in_world(world))
        findings = judge(survey)
    # A need that shows only in a later stage may be met in an earlier one, so start over with it.
    wanted: dict[Address, Finding] = {}
    while True:
        known = len(wanted) or len(Blockers(survey.plan.graph, findings).wanted)
        staging = _simulate(survey, findings, judge, wanted, moves)
        if len(wanted) == known:
            return staging


def _simulate(
    survey: Survey,
    findings: list[Finding],
    judge: Judge,
    wanted: dict[Address, Finding],
    moves: list[tuple[Address, Address]],
) -> Staging:
    staging, stages, graph = Staging(), list[Stage](), survey.plan.graph
    loops: list[Loop] = []
    while True:
        staging.surveys.append(survey)
        staging.findings.append(findings)
        world, blockers = survey.plan.world, Blockers(graph, findings)
        for address, finding in blockers.wanted.items():
            wanted.setdefault(address, finding)
        needed = [address for address in blockers.wanted if not _is_done(survey, address)]
        if not any(map(blockers.allow, needed)):
            # What is only likely to fail must not stand in the way of what surely does.
            blockers = Blockers(graph, [f for f in findings if f.severity == "error"])
        if not any(map(blockers.allow, needed)):
            loops = explain_loops(graph, blockers)
            break
        ready = [a for a in wanted if not _is_done(survey, a) and blockers.allow(a)]
        ends = [] if stages else _ends_of(moves)
        if stuck := [end for end in ends if not blockers.allow(end)]:
            loops = [loop_through_move(survey.plan, stuck[0], blockers)]
            break
        makes_cluster = any(wanted[address].rule == PROVIDER_UNKNOWN for address in ready)
        extra = beside_cluster(survey.plan) if makes_cluster else []
        targets = shortened(survey.plan, ready, extra, ends, blockers)
        stages.append(_described(targets, ready, wanted, findings, bool(ends)))
        survey = Survey(survey.plan.in_world(world.after(Targeting(graph, targets))))
        findings = judge(survey)
    staging.sequence = Sequence(tuple(stages), tuple(loops), _remaining(staging.findings))
    return staging


def _is_done(survey: Survey, address: Address) -> bool:
    applied = survey.plan.world.applied
    return any(t.includes(address) or any(a.covers(address) for a in t.targets) for t in applied)


def _ends_of(moves: Iterable[tuple[Address, Address]]) -> list[Address]:
    """Terraform refuses `-target` unless both ends of each pending move are among the targets."""
    return list(dict.fromkeys(end for move in moves for end in move))


def _remaining(rounds: list[list[Finding]]) -> tuple[Finding, ...]:
    # An error that no order cures is gone from later rounds only since we pretended it applied.
    uncured = (f for found in rounds[:-1] for f in found if not f.apply_first)
    errors = (f for f in (*uncured, *rounds[-1]) if f.severity == "error" and not f.adoption)
    return tuple({(f.rule, f.address, f.primary.span): f for f in errors}.values())


def _described(
    targets: list[Address],
    ready: list[Address],
    wanted: dict[Address, Finding],
    findings: list[Finding],
    has_moves: bool,
) -> Stage:
    names = set(map(str, ready))
    served = [f for f in findings if f.severity != "note" and names.intersection(f.apply_first)]
    served += [wanted[address] for address in ready]
    users: dict[str, dict[str, None]] = {}
    for finding in served:
        purpose = _PURPOSES.get(finding.rule, "Terraform knows the values that {} is made from")
        users.setdefault(purpose, {})[parse_address(finding.address).node] = None
    reasons = [purpose.format(listed(list(nodes), 2)) for purpose, nodes in users.items()]
    if has_moves:
        reasons.append("the pending moves are made, without which Terraform refuses -target")
    late = dict.fromkeys(finding.arrives_late for finding in served if finding.arrives_late)
    return Stage(tuple(map(str, targets)), tuple(reasons), tuple(late))
