"""Where a module reads the attributes of a resource or a data source."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile

from tfk8s_doctor.config.module import Module
from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.hcl.syntax import Body, Expression
from tfk8s_doctor.hcl.walk import chains
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.instance import Instance


class AttributeRead(NamedTuple):
    reader: str  # "output.address", "local.token", "module.app" or a resource
    key: object  # of the instance. None where there is none, or it is computed
    path: tuple[object, ...]  # after the instance; None stands for a key that is computed
    spans: tuple[Span, ...]  # of the reference up to each step of the path
    is_sure: bool  # Terraform evaluates it whenever it evaluates the reader, and an error counts
    is_tried: bool  # it stands in try() or can()


def reads_of(node: ModuleNode, name: str) -> list[AttributeRead]:
    return node.module.once(_by_block).get(name, [])


def reads_of_instance(instance: Instance) -> list[AttributeRead]:
    step = instance.address.steps[-1]
    uses = reads_of(instance.scope.node, step.name)
    return [use for use in uses if use.key in (None, step.key) and _is_read(instance, use)]


def reader_of(instance: Instance, use: AttributeRead) -> Address:
    return instance.scope.address.child(use.reader)


def _is_read(instance: Instance, use: AttributeRead) -> bool:
    """A block with no instances evaluates nothing."""
    if use.reader.startswith(("output.", "local.", "provider.")):
        return True
    expansion = instance.scope.expansion(use.reader)
    return bool(expansion.slots) and not expansion.condition


def _by_block(module: Module) -> dict[str, list[AttributeRead]]:
    found = defaultdict(list)
    for used, use in _uses_in(module):
        found[used].append(use)
    return found


def _uses_in(module: Module) -> Iterator[tuple[str, AttributeRead]]:
    for name, block in module.named_blocks:
        if block.type != "variable":
            for expression, is_sure in _expressions(block.body, block.type != "provider"):
                yield from _uses_of(module, name, expression, is_sure)
    for name, attribute in module.locals.items():
        yield from _uses_of(module, f"local.{name}", attribute.expression, True)


def _expressions(body: Body, is_sure: bool) -> Iterator[tuple[Expression, bool]]:
    yield from ((a.expression, is_sure) for a in body.attributes.values() if a.name != "depends_on")
    for block in body.blocks:
        yield from _expressions(block.body, is_sure and block.type not in ("content", "lifecycle"))


def _uses_of(
    module: Module, reader: str, expression: Expression, is_sure: bool
) -> Iterator[tuple[str, AttributeRead]]:
    # Of equal uses in one expression, a finding points at the last.
    for whole, _, guards in reversed(list(chains(expression))):
        steps = list(takewhile(lambda step: step.kind != "splat", whole))
        length = 3 if steps[0].value == "data" else 2
        name = ".".join(str(step.value) for step in steps[:length])
        if (block := module.resources.get(name)) is None:
            continue
        key, rest = None, steps[length:]
        if rest and block.body.attributes.keys() & {"count", "for_each"}:
            key = rest.pop(0).value
        path, spans = tuple(s.value for s in rest), tuple(s.span for s in rest if s.span)
        counts = is_sure and guards <= {"deciding"}
        yield name, AttributeRead(reader, key, path, spans, counts, "tried" in guards)
