"""Races: they need an added reference, and no layer of their own."""

from __future__ import annotations

from dataclasses import field

from tfk8s_doctor.model.address import parse_address
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.remedy.split.layering import Layering


@fast_dataclass(frozen=False)
class Races:
    """Those between two blocks of one layer."""

    # By resource and layer, what its `depends_on` gains.
    added: dict[tuple[str, int], dict[str, None]] = field(default_factory=dict)
    left: dict[str, None] = field(default_factory=dict)  # each says what the user must add


def races_in(layering: Layering) -> Races:
    races = Races()
    for wait in layering.races:
        layer = layering.level(wait.waiter, wait.waiter_key)
        if layer != layering.level(wait.first, wait.first_key):
            continue
        own, other = parse_address(wait.waiter), parse_address(wait.first)
        depth = next(at for at, step in enumerate(own.steps) if step != other.steps[at])
        prefix = "".join(f"{step}." for step in own.steps[:depth])
        waiter, awaited = prefix + own.steps[depth].name, other.steps[depth].name
        # On a module call, depends_on would also defer the module's data sources.
        is_safe = waiter == wait.waiter and not layering.graph.needs(prefix + awaited, waiter)
        if is_safe and layering.count > 1 and layering.graph.nodes[waiter].owner.parent is None:
            races.added.setdefault((waiter, layer), {})[awaited] = None
        elif wait.prerequisite != "namespace":
            advice = f"add {awaited} to the depends_on of {waiter}"
            races.left[f"{wait.waiter} does not wait for {wait.first}: {advice}."] = None
        else:
            advice = f"take its name from {awaited}, or add that to the depends_on of {waiter}"
            races.left[f"{wait.waiter} does not wait for its namespace: {advice}."] = None
    return races
