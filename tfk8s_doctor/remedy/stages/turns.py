"""The fewest applies that get several roots applied, where they need things of each other."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import field

from tfk8s_doctor.analysis.needs import needs_of
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.findings import Label
from tfk8s_doctor.model.needs import Need
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.plan.targeting import Targeting
from tfk8s_doctor.remedy.root_order import groups_in_order
from tfk8s_doctor.remedy.stages.blockers import Obstacles
from tfk8s_doctor.remedy.stages.loops import Loop
from tfk8s_doctor.remedy.stages.planner import Stage, Staging


class Turn(NamedTuple):
    """One apply: a stage of a root's own sequence, or of what other roots wait for."""

    root: str
    apply: int | Stage


@fast_dataclass(frozen=False)
class _Root:
    name: str
    staging: Staging
    done: int = 0  # of its own applies
    targetings: list[Targeting] = field(default_factory=list)

    @property
    def needs(self) -> list[Need]:
        return needs_of(self.staging.inventories[0])

    def provides(self, need: Need) -> bool:
        return need.source is not None and any(t.touches(need.source) for t in self.targetings)

    def own_turns(self, end: int) -> Iterator[Turn]:
        self.targetings += self.staging.targetings[self.done : end]
        start, self.done = self.done, max(self.done, end)
        return (Turn(self.name, at) for at in range(start, end))


def turns_of(stagings: Mapping[str, Staging]) -> tuple[list[Turn], list[Loop]]:
    """The loops say why the turns stop short, if they do."""
    roots = {name: _Root(name, staging) for name, staging in stagings.items()}
    turns: list[Turn] = []
    for group in groups_in_order({n: [need.root for need in r.needs] for n, r in roots.items()}):
        left = {name: roots[name] for name in group}
        while left:
            if free := next((root for root in left.values() if not _unmet(root, left)), None):
                turns += left.pop(free.name).own_turns(len(free.staging.targetings) + 1)
            elif offers := list(filter(None, (_offer(root, left) for root in left.values()))):
                turns += _taken(max(offers, key=lambda offer: offer.frees))
            else:
                return turns, [_loop(left)]
    return turns, []


def _unmet(root: _Root, left: Mapping[str, _Root]) -> list[Need]:
    waiting = (need for need in root.needs if need.is_pending and need.root in left)
    return [need for need in waiting if not left[need.root].provides(need)]


class _Offer(NamedTuple):
    """What one root can apply now that other roots wait for."""

    root: _Root
    after: int  # of its own applies
    needs: dict[Address, Need]  # by their source
    frees: int  # how many roots then wait for nothing


def _offer(root: _Root, left: Mapping[str, _Root]) -> _Offer | None:
    staging, own = root.staging, _unmet(root, left)
    waiting = Obstacles(staging.inventories[0].plan.graph, ((n.address, n) for n in own))
    unmet = [_unmet(other, left) for other in left.values()]
    wanted = {n.source: n for each in unmet for n in each if n.root == root.name and n.source}
    for at in range(root.done, len(staging.blockers)):
        ready = {
            a: n for a, n in wanted.items() if waiting.allow(a) and staging.blockers[at].allow(a)
        }
        if ready:
            frees = sum(all(n.root == root.name and n.source in ready for n in e) for e in unmet)
            return _Offer(root, at, ready, frees)
        if any(t.touches(need.address) for t in staging.targetings[at : at + 1] for need in own):
            break
    return None


def _taken(offer: _Offer) -> list[Turn]:
    root, plan = offer.root, offer.root.staging.inventories[0].plan
    turns = list(root.own_turns(offer.after))
    # Terraform refuses -target unless both ends of each pending move are targets.
    ends = [] if root.targetings else [end for move in plan.prior.moves for end in move[:2]]
    root.targetings.append(Targeting(plan.graph, [*offer.needs, *ends]))
    subjects = list(dict.fromkeys(need.subject for need in offer.needs.values()))
    targets = tuple(map(str, root.targetings[-1].targets))
    return [*turns, Turn(root.name, Stage(targets, (f"another root has {listed(subjects)}",)))]


def _loop(left: Mapping[str, _Root]) -> Loop:
    needs = {name: _unmet(root, left)[0] for name, root in left.items()}
    clauses = [f"{name} needs {need.subject} from {need.root}" for name, need in needs.items()]
    return Loop(
        f"No order of applies exists: {'; '.join(clauses)}.",
        "Move what they need of each other to a root that is applied before them.",
        Label(next(iter(needs.values())).span, "closes the loop"),
    )
