"""Where the files spell the type of a resource or a data source."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from tfk8s_doctor.config.engine import configuration_names
from tfk8s_doctor.config.module import Module, literal_text
from tfk8s_doctor.hcl.source import Source, Splice
from tfk8s_doctor.hcl.syntax import Block, Body, Expression, GetAttr, Index, TupleOf
from tfk8s_doctor.hcl.walk import chains, expressions_in
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.lifecycle import listed_in_lifecycle
from tfk8s_doctor.plan.moves import address_in
from tfk8s_doctor.system.boundary import Boundary
from tfk8s_doctor.system.reader import Reader

_TESTS = (".tftest.hcl", ".tftest.json", ".tofutest.hcl", ".tofutest.json", ".tfmock.hcl")
_NAME = re.compile(r"(?=\b((?:data\.)?kubernetes_\w+\.[\w-]+))")


class Mention(NamedTuple):
    node: str  # from the module on: kubernetes_secret.tls, module.app.kubernetes_secret.tls
    span: Span  # it holds the type
    is_last: bool = False  # the type ends it, where otherwise it is the first such word

    def splice(self, source: Source, old: str, new: str) -> Splice | None:
        start, end = source.extent(self.span)
        found = list(re.finditer(rf"(?<![\w-]){old}(?![\w-])", source.text[start:end]))
        at = start + found[-self.is_last].start() if found else None
        return None if at is None else Splice(at, at + len(old), new)


def mentions_in(module: Module) -> Iterator[Mention]:
    """Overridden text counts too.

    `moved` and `removed` blocks speak of the state, where the old type stays until the apply.
    """
    for block in (block for file in module.files for block in file.body.blocks):
        if block.type in ("moved", "removed"):
            continue
        yield from (Mention(name, one.header) for name, one in _declared_by(block))
        if block.type == "import":
            yield from _target(block.body.expression("to"))
        yield from _quoted_dependencies(block.body)
        for expression in expressions_in(block.body):
            yield from _references(expression)


def typed_blocks(module: Module) -> dict[str, Block]:
    """Its resources and data sources, with those inside `check` blocks."""
    checks = (block for file in module.files for block in file.body.blocks_of("check"))
    return module.resources | {name: one for block in checks for name, one in _declared_by(block)}


def _declared_by(block: Block) -> Iterator[tuple[str, Block]]:
    for one in block.body.blocks_of("data") if block.type == "check" else [block]:
        if one.type in ("resource", "data") and len(one.labels) == 2:
            yield "data." * (one.type == "data") + ".".join(one.labels), one


def triggers_in(module: Module) -> set[str]:
    """The resources whose change replaces another."""
    lists = (listed_in_lifecycle(one, "replace_triggered_by") for one in module.resources.values())
    return {one.node for items in lists for item in items for one in _references(item)}


def unloaded_mentions(module: Module, reader: Reader, within: Boundary) -> dict[str, Path]:
    """By name, a test or a file of the other engine that seems to declare it or refer to it."""
    folder, loaded = module.directory, {Path(file.path).name for file in module.files}
    paths = [folder / name for name in configuration_names(folder, reader) if name not in loaded]
    for place in (folder, folder / "tests"):
        paths += (place / name for name in reader.listing(place) if name.endswith(_TESTS))
    return {
        name: path
        for path in paths
        if within.holds(path) and reader.is_file(path)
        for name in _NAME.findall(re.sub(r'"?[ \t]+"', ".", reader.read_text(path)))
    }


def _references(expression: Expression) -> Iterator[Mention]:
    for chain in chains(expression):
        names = [str(step.value) for step in chain.steps[:3]]
        at = int(names[0] in ("data", "resource"))
        if len(names) > at + 1 and (span := chain.steps[at].span):
            yield Mention(".".join(names[names[0] == "resource" : at + 2]), span, is_last=True)


def _target(to: Expression | None) -> Iterator[Mention]:
    name = to.target if isinstance(to, Index) else to
    if isinstance(name, GetAttr) and (address := address_in(to, lambda _: None)):
        yield Mention(address.node, name.target.span, is_last=True)


def _quoted_dependencies(body: Body) -> Iterator[Mention]:
    """Terraform still takes `depends_on = ["a.b"]`, with a warning."""
    listed = body.expression("depends_on")
    for item in listed.items if isinstance(listed, TupleOf) else ():
        if found := _NAME.match(literal_text(item) or ""):
            yield Mention(found[1], item.span)


def named_by(block: Block) -> Iterator[str]:
    """The nodes at the ends of a `moved` or a `removed` block."""
    ends = (address_in(block.body.expression(end), lambda _: None) for end in ("from", "to"))
    return (address.node for address in ends if address)
