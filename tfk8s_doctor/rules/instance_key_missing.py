"""A reference reads an attribute of a resource that has `count` or `for_each`, with no key."""

from collections.abc import Iterator

from tfk8s_doctor.config.module import Module
from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.hcl.syntax import Block, Body, Expression
from tfk8s_doctor.hcl.walk import chains, references
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.address import parse_address
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.blocks import is_own
from tfk8s_doctor.rules.symptom import Symptom

ID = "instance-key-missing"
_MISSING = "Missing resource instance key"
_ADVICE = {
    "count": "Name the instance, as with [0] or [count.index]. Where there may be none, write"
    " one(NAME[*].ATTRIBUTE).",
    "for_each": 'Name the instance, as with ["key"] or [each.key].',
}


def check(inventory: Inventory) -> Iterator[Finding]:
    first_calls = {id(node.module): node for node in [*inventory.plan.root.tree.walk()][::-1]}
    for owner in first_calls.values():
        for reader, expression, wanted in owner.module.once(_naming_repeated):
            yield from _of_expression(owner, reader, expression, wanted)


def _naming_repeated(module: Module) -> list[tuple[str | None, Expression, dict[str, Block]]]:
    """Each expression that refers to a block with instances, after its reader if that is ours."""
    blocks = module.resources.items()
    repeated = {name: block for name, block in blocks if block.body.attributes.keys() & _ADVICE}
    own = {name: block for name, block in repeated.items() if is_own(block)}
    return [
        (reader if is_ours else None, expression, wanted)
        for reader, expression, is_ours in (_expressions(module, bool(own)) if repeated else ())
        if (wanted := repeated if is_ours else own)
        and any(_name(reference.steps) in wanted for reference in references(expression))
    ]


def _expressions(module: Module, with_others: bool) -> Iterator[tuple[str, Expression, bool]]:
    """Terraform does not validate a provider that nothing uses."""
    for name, block in module.named_blocks:
        if is_own(block) or (with_others and block.type not in ("provider", "variable")):
            yield from ((name, one, is_own(block)) for one in _evaluated(block.body))
    for name, attribute in module.locals.items() if with_others else ():
        yield f"local.{name}", attribute.expression, False


def _evaluated(body: Body) -> Iterator[Expression]:
    yield from (one.expression for one in body.attributes.values() if one.name != "depends_on")
    for block in body.blocks:
        if block.type not in ("lifecycle", "provisioner", "connection"):
            yield from _evaluated(block.body)


def _of_expression(
    owner: ModuleNode, reader: str | None, expression: Expression, wanted: dict[str, Block]
) -> Iterator[Finding]:
    """Neither try() nor an untaken branch hides this error."""
    for steps, span, _ in chains(expression):
        name = _name(tuple(step.value for step in steps))
        following = steps[name.count(".") + 1 :]
        if name not in wanted or not following or following[0].kind != "name":
            continue
        argument = next(filter(wanted[name].body.attributes.__contains__, _ADVICE))
        yield Finding(
            rule=ID,
            severity="error",
            phase="plan",
            address=parse_address(owner.prefix + (reader or name)),
            message=f"{name} has {argument}, so its attributes belong to its instances.",
            primary=Label(span, "names no instance"),
            related=(Label(wanted[name].body.attributes[argument].span, "makes instances"),),
            terraform_says=_MISSING,
            advice=_ADVICE[argument],
            cause=str(span),
        )


def _name(steps: tuple[object, ...]) -> str:
    return ".".join(map(str, steps[: 3 if steps[0] == "data" else 2]))


RULE = Rule(
    id=ID,
    summary="A reference to a resource with count or for_each names no instance",
    check=check,
    symptoms=(
        Symptom(
            "plan",
            "a reference to a resource with count or for_each names no instance",
            _MISSING,
            cure="Name the instance, as with [0] or [each.key].",
        ),
    ),
)
