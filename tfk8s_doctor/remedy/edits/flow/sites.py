"""Every expression of a root, even those that we never evaluate."""

from __future__ import annotations

from collections.abc import Iterator

from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.hcl.syntax import Block, Expression
from tfk8s_doctor.hcl.walk import expressions_in
from tfk8s_doctor.model.fast_dataclass import fast_dataclass

_IN_TABLES = {"resource", "data", "ephemeral", "action", "module", "variable", "output", "provider"}
_ADDRESSES = {("import", "to"), ("moved", "from"), ("moved", "to"), ("removed", "from")}


@fast_dataclass(frozen=False, eq=False)
class ExprSite:
    owner: ModuleNode
    block: Block | None  # None for a local value
    name: str  # what references call its block: local.cpu, var.size, module.app
    argument: str | None  # None in a nested block
    expression: Expression

    def node_for(self, steps: tuple[str | int, ...]) -> tuple[str, tuple[str | int, ...]]:
        """What a reference that stands here names, and the steps that follow."""
        if steps[0] in ("each", "self"):
            return f"{self.owner.prefix}{self.name}({steps[0]})", steps[1:]
        steps = steps[1:] if steps[0] == "resource" else steps
        return self.owner.prefix + ".".join(map(str, steps[:2])), steps[2:]


def sites_in(owner: ModuleNode) -> Iterator[ExprSite]:
    module = owner.module
    for name, local in module.locals.items():
        yield ExprSite(owner, None, f"local.{name}", "", local.expression)
    blocks = list(module.named_blocks)
    others = (block for file in module.files for block in file.body.blocks)
    blocks += [(one.type, one) for one in others if one.type not in {"locals", *_IN_TABLES}]
    for name, block in blocks:
        for key, attribute in block.body.attributes.items():
            if key != "depends_on" and (block.type, key) not in _ADDRESSES:
                yield ExprSite(owner, block, name, key, attribute.expression)
        for nested in block.body.blocks:
            yield from (
                ExprSite(owner, block, name, None, one) for one in expressions_in(nested.body)
            )
