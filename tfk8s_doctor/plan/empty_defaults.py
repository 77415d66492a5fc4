"""An empty default is mostly a placeholder for a value that each run sets."""

from __future__ import annotations

from collections.abc import Iterable

from tfk8s_doctor.config.module import literal_text
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.plan.instance import Instance

_HOLE = lazy_pattern(r"^$|^[-./:]|[-./:]$|\.\.")


def has_a_hole(text: str) -> bool:
    """Whether a name looks as "${var.prefix}-web" does with an empty prefix."""
    return bool(_HOLE.search(text))


def empty_defaults(instance: Instance, *arguments: str) -> list[str]:
    """A doubt for each root variable that is left at "" and reaches the arguments, or else any."""
    root, graph = instance.plan.root, instance.plan.graph
    blank = [
        f"var.{name}"
        for name, block in root.tree.module.variables.items()
        if literal_text(block.body.expression("default")) == "" and name not in root.inputs
    ]
    starts: Iterable[str] = [instance.node]
    expressions = [instance.block.body.expression(name) for name in arguments]
    if blank and expressions and not any(map(instance.block.body.blocks_of, arguments)):
        module = instance.scope.node
        starts = [node for one in expressions if one for node in graph.referred_to(module, one)]
    return [
        f"{variable} is left at its empty default"
        for variable in blank
        if any(start == variable or graph.needs(start, variable) for start in starts)
    ]
