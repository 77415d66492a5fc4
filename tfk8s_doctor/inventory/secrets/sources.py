"""Traces secrets back to their sources, by references alone and without evaluating.

A mark goes forward with a value. This goes back from where a value is first known to be secret,
through functions, templates, locals and modules, to the variables and literals that gave it.
"""

from __future__ import annotations

from collections.abc import Iterator

from tfk8s_doctor.config.module import Module, is_literally, literal_text
from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.hcl import syntax
from tfk8s_doctor.hcl.syntax import Block, Body, Expression
from tfk8s_doctor.hcl.walk import as_traversal, children, entry_of
from tfk8s_doctor.lang.values import ValuePath
from tfk8s_doctor.model.secrecy import KeyContext

_LONGEST_PATH = 8  # a loop of modules would lengthen it without end
_READS_A_PATH = ("file", "filebase64", "templatefile", "fileset")


class SecretSources:
    def __init__(self) -> None:
        self.variables: set[tuple[str, ValuePath]] = set()  # the root's, with the part that counts
        self.literals: set[str] = set()  # only those that surely are the whole secret
        self._seen: set[tuple[ModuleNode, int, ValuePath, bool]] = set()

    def follow(self, module: ModuleNode, start: Expression, block: Block | None = None) -> None:
        """`block` holds the expression, and says what `each` stands for."""
        pending: list[tuple[ModuleNode, Expression | None, ValuePath, Block | None, bool]]
        pending = [(module, start, (), block, True)]
        while pending:
            module, node, path, block, is_whole = pending.pop()
            if node is None or (module, id(node), path, is_whole) in self._seen:
                continue
            self._seen.add((module, id(node), path, is_whole))
            if is_whole and (text := literal_text(node)):
                self.literals.add(text)
            elif steps := as_traversal(node):
                named = self._named(module, (*steps, *path)[:_LONGEST_PATH], block)
                pending += ((*one, is_whole and steps[0] != "each") for one in named)
            elif path and (entry := _entry(node, path[0])):
                pending.append((module, entry, path[1:], block, is_whole))
            else:
                is_whole = is_whole and not path and _passes_on(node)
                pending += ((module, part, (), block, is_whole) for part in _carried(node))

    def _named(
        self, module: ModuleNode, steps: ValuePath, block: Block | None
    ) -> Iterator[tuple[ModuleNode, Expression | None, ValuePath, Block | None]]:
        kind, name, rest, declared = (
            steps[0],
            str(steps[1:2] and steps[1]),
            steps[2:],
            module.module,
        )
        if kind == "var" and name in declared.variables:
            yield module, declared.variables[name].body.expression("default"), rest, None
        if kind == "local" and name in declared.locals:
            yield module, declared.locals[name].expression, rest, None
        elif kind == "var" and module.parent and module.call:
            yield module.parent, module.call.body.expression(name), rest, module.call
        elif kind == "var":
            self.variables.add((name, rest))
        elif (kind, name) == ("each", "value") and block:
            yield module, block.body.expression("for_each"), (), None
        elif kind == "module" and (child := module.children.get(name)):
            for output in (step for step in rest[:2] if step in child.module.outputs):
                value = child.module.outputs[str(output)].body.expression("value")
                yield child, value, rest[rest.index(output) + 1 :], None


def secret_expressions(module: ModuleNode) -> Iterator[tuple[Expression, Block | None]]:
    """Those that a mark or a name shows to be secret, each with its block."""
    yield from module.module.once(_in_module)
    for child in module.children.values():
        for name in (name for name, one in child.module.variables.items() if is_marked(one)):
            if child.call and (given := child.call.body.expression(name)):
                yield given, child.call


def is_marked(variable: Block) -> bool:
    marks = (variable.body.expression(mark) for mark in ("sensitive", "ephemeral"))
    return any(is_literally(mark, True) for mark in marks)


def _in_module(module: Module) -> list[tuple[Expression, Block | None]]:
    found: list[tuple[Expression, Block | None]] = []
    for local in module.locals.values():
        found += ((one, None) for one in _in_expression(local.expression, local.name))
    for _, block in module.named_blocks:
        if block.type not in ("variable", "output"):
            found += ((one, block) for one in _in_body(block.body))
    return found


def _in_body(body: Body) -> Iterator[Expression]:
    for name, attribute in body.attributes.items():
        yield from _in_expression(attribute.expression, _name_of(name, body.expression("name")))
    for block in body.blocks:
        yield from _in_body(block.body)


def _in_expression(node: Expression, name: str = "") -> Iterator[Expression]:
    if KeyContext(name).is_secret or (isinstance(node, syntax.Call) and node.name == "sensitive"):
        yield node
    elif isinstance(node, syntax.ObjectOf):
        for key, item in node.items:
            yield from _in_expression(item, _name_of(literal_text(key), entry_of(node, "name")))
    elif isinstance(node, (syntax.TupleOf, syntax.Call)):
        for child in children(node):
            yield from _in_expression(child)


def _name_of(key: str | None, sibling: Expression | None) -> str:
    """In `{ name = "db.password", value = ... }`, the name speaks for the value."""
    return (literal_text(sibling) if key == "value" else key) or ""


def _entry(node: Expression, step: str | int) -> Expression | None:
    if isinstance(node, syntax.TupleOf) and isinstance(step, int) and step < len(node.items):
        return node.items[step]
    return entry_of(node, str(step))


def _passes_on(node: Expression) -> bool:
    is_wrapper = isinstance(node, syntax.Call) and len(node.arguments) == 1
    return is_wrapper or isinstance(node, syntax.Conditional)


def _carried(node: Expression) -> tuple[Expression, ...]:
    """The parts whose content goes into the result, and does not merely choose it."""
    if isinstance(node, syntax.Conditional):
        return node.if_true, node.if_false
    if isinstance(node, syntax.Index):
        return (node.target,)
    if isinstance(node, syntax.Call) and node.name in _READS_A_PATH:
        return tuple(node.arguments[1:])
    return () if isinstance(node, (syntax.Binary, syntax.Unary)) else tuple(children(node))
