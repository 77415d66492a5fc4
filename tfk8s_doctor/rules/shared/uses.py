"""Where a module reads the attributes of a resource or a data source."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tfk8s_doctor.config.module import Module
from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.hcl import syntax
from tfk8s_doctor.hcl.syntax import Body, Expression, GetAttr, Index, Literal, Name
from tfk8s_doctor.hcl.walk import children
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.instance import Instance


class Use(NamedTuple):
    reader: str  # "output.address", "local.token", "module.app" or a resource
    key: object  # of the instance. None where there is none, or it is computed
    path: tuple[object, ...]  # after the instance; None stands for a key that is computed
    spans: tuple[Span, ...]  # of the reference up to each step of the path
    is_sure: bool  # Terraform evaluates it whenever it evaluates the reader, and an error counts
    is_tried: bool  # it stands in try() or can()


class Uses:
    def __init__(self) -> None:
        self._modules: dict[int, dict[str, list[Use]]] = {}

    def of(self, node: ModuleNode, name: str) -> list[Use]:
        if id(node.module) not in self._modules:
            found = self._modules[id(node.module)] = defaultdict(list)
            for used, use in _uses_in(node.module):
                found[used].append(use)
        return self._modules[id(node.module)].get(name, [])

    def of_instance(self, instance: Instance) -> list[Use]:
        step = instance.address.steps[-1]
        uses = self.of(instance.scope.node, step.name)
        return [use for use in uses if use.key in (None, step.key) and _is_read(instance, use)]


def reader_of(instance: Instance, use: Use) -> Address:
    return instance.scope.address.child(use.reader)


def _is_read(instance: Instance, use: Use) -> bool:
    """A block with no instances evaluates nothing."""
    if use.reader.startswith(("output.", "local.", "provider.")):
        return True
    expansion = instance.scope.expansion(use.reader)
    return bool(expansion.slots) and not expansion.condition


def _uses_in(module: Module) -> Iterator[tuple[str, Use]]:
    tables = {"": module.resources, "module.": module.calls, "output.": module.outputs}
    for prefix, table in {**tables, "provider.": module.providers}.items():
        for name, block in table.items():
            for expression, is_sure in _expressions(block.body, prefix != "provider."):
                yield from _uses_of(module, prefix + name, expression, is_sure)
    for name, attribute in module.locals.items():
        yield from _uses_of(module, f"local.{name}", attribute.expression, True)


def _expressions(body: Body, is_sure: bool) -> Iterator[tuple[Expression, bool]]:
    yield from ((a.expression, is_sure) for a in body.attributes.values() if a.name != "depends_on")
    for block in body.blocks:
        yield from _expressions(block.body, is_sure and block.type not in ("content", "lifecycle"))


def _uses_of(
    module: Module, reader: str, expression: Expression, is_sure: bool
) -> Iterator[tuple[str, Use]]:
    pending = [(expression, is_sure, False)]
    while pending:
        node, is_sure, is_tried = pending.pop()
        chain: list[GetAttr | Index] = []
        while isinstance(node, (GetAttr, Index)):
            chain.insert(0, node)
            pending += [(node.key, is_sure, is_tried)] if isinstance(node, Index) else []
            node = node.target
        if isinstance(node, Name):
            yield from _use(module, node.name, chain, Use(reader, None, (), (), is_sure, is_tried))
            continue
        tries = isinstance(node, syntax.Call) and node.name in ("try", "can")
        is_lazy = isinstance(node, (syntax.Conditional, syntax.For, syntax.TemplateFor)) or (
            isinstance(node, syntax.Binary) and node.operator in ("&&", "||")
        )
        for position, inner in enumerate(children(node)):
            may_be_skipped = tries or (is_lazy and position > 0)
            pending.append((inner, is_sure and not may_be_skipped, is_tried or tries))


def _use(
    module: Module, start: str, chain: list[GetAttr | Index], use: Use
) -> Iterator[tuple[str, Use]]:
    steps = [link.name if isinstance(link, GetAttr) else _literal(link.key) for link in chain]
    length = 2 if start == "data" else 1
    name = ".".join(map(str, [start, *steps[:length]]))
    if (block := module.resources.get(name)) is None:
        return
    key = None
    if block.body.attributes.keys() & {"count", "for_each"}:
        key, length = next(iter(steps[length:]), None), length + 1
    spans = tuple(link.span for link in chain[length:])
    yield name, use._replace(key=key, path=tuple(steps[length:]), spans=spans)


def _literal(key: Expression) -> object:
    return key.value if isinstance(key, Literal) else None
