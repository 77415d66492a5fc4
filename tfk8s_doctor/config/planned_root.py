"""A root as a saved plan knows it: with its variables, and an outline of each unread module."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from tfk8s_doctor.config.module import Module, is_literally, literal_text
from tfk8s_doctor.config.root import Root
from tfk8s_doctor.config.saved_plan import SavedPlan
from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.hcl.syntax import (
    Attribute,
    Block,
    Body,
    Call,
    Expression,
    GetAttr,
    Name,
    ObjectOf,
    TupleOf,
)
from tfk8s_doctor.model.address import without_keys
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.span import Span

Json = Mapping[str, Any]
Nested = Mapping[str, set[str]]
_REPEATERS = {"count_expression": "count", "for_each_expression": "for_each"}
_NOT_DECLARED = ("each", "count", "path", "terraform", "tofu", "self", "local", "ephemeral")


def as_planned(root: Root, saved: SavedPlan) -> Root:
    """Raises InputError for a plan that was made from other files."""
    try:
        if difference := next(_differences(root.tree, saved.configuration, root.fully_read), None):
            raise InputError(
                f"{saved.name} is the plan of another root, or of other files: {difference}"
            )
        _outline_unread(root.tree, saved.configuration, _nested_blocks(saved))
    except (KeyError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{saved.name}: the plan's configuration is damaged") from None
    # A plan does not keep an ephemeral value, and may show the default in its place.
    given = {
        name: saved.variables.attribute(name)
        for name, block in root.tree.module.variables.items()
        if not is_literally(block.body.expression("ephemeral"), True)
    }
    known = {name: value for name, value in given.items() if value is not None}
    return replace(root, inputs={**root.inputs, **known})


def _blocks(planned: Json) -> dict[str, Json]:
    resources = {one["address"]: one for one in planned.get("resources", ())}
    return resources | {f"module.{n}": one for n, one in planned.get("module_calls", {}).items()}


def _differences(node: ModuleNode, planned: Json, is_whole: bool) -> Iterator[str]:
    declared = node.module.resources | {f"module.{n}": b for n, b in node.module.calls.items()}
    theirs = _blocks(planned)
    for name in sorted(declared.keys() | theirs.keys()):
        address = node.prefix + name
        if name.startswith(("data.", "ephemeral.")):
            continue
        if name not in theirs:
            yield f"it lacks {address}"
        elif name not in declared:
            yield from [f"it has {address}, which is not declared here"] if is_whole else []
        else:
            changed = _changed(declared[name].body, theirs[name].get("expressions", {}))
            yield from (f"it has another {argument} for {address}" for argument in changed)
    for name, child in node.children.items():
        if not child.unread:
            yield from _differences(child, theirs[f"module.{name}"].get("module", {}), True)


def _changed(body: Body, planned: Json) -> Iterator[str]:
    """The arguments and nested blocks that hold another literal string than the plan's."""
    for name, attribute in body.attributes.items():
        said = planned.get(name)
        if isinstance(said, dict) and _differs(attribute.expression, said.get("constant_value")):
            yield name
    for name in dict.fromkeys(block.type for block in body.blocks):
        blocks, listed = body.blocks_of(name), planned.get(name)
        if isinstance(listed, list) and len(listed) == len(blocks):
            pairs = zip(blocks, listed, strict=True)
            yield from (name for block, said in pairs if any(_changed(block.body, said)))


def _differs(written: Expression, constant: object) -> bool:
    if isinstance(written, ObjectOf) and isinstance(constant, dict):
        return any(_differs(item, constant.get(literal_text(key))) for key, item in written.items)
    if isinstance(written, TupleOf) and isinstance(constant, list):
        return len(written.items) != len(constant) or any(map(_differs, written.items, constant))
    text = literal_text(written)
    if not text or not isinstance(constant, str):
        return False
    # Terraform normalises Unicode, and shows a template of a .tf.json file as it is written.
    return text.isascii() and "${" not in constant and "%{" not in constant and text != constant


def _nested_blocks(saved: SavedPlan) -> Nested:
    """By node. A plan's configuration leaves `dynamic` blocks out, and its values have them."""
    nested: dict[str, set[str]] = {}
    for address, change in saved.changes.items():
        lists = ((n, v) for n, v in change.after.attributes.items() if isinstance(v, list) and v)
        nested.setdefault(address.node, set()).update(n for n, v in lists if isinstance(v[0], dict))
    return nested


def _outline_unread(node: ModuleNode, planned: Json, nested: Nested) -> None:
    for name, child in node.children.items():
        inner = planned["module_calls"][name].get("module", {})
        if child.unread and child.call:
            _outline(child, inner, child.call.header, nested)
        else:
            _outline_unread(child, inner, nested)


def _outline(node: ModuleNode, planned: Json, span: Span, nested: Nested) -> None:
    """Blocks that say what they need and which arguments they set. The plan has the values."""
    assert node.parent is not None
    module = Module(node.parent.module.directory)
    node.module, node.unread = module, None
    blocks = _blocks(planned)
    # A plan leaves locals out, so one that is used may lead anywhere.
    everything = [*blocks, *(f"var.{name}" for name in planned.get("variables", ()))]

    def block(kind: str, labels: tuple[str, ...], written: Json, names: list[str]) -> Block:
        named = [without_keys(one) for one in _references(written)]
        needs = everything if any(one.startswith("local.") for one in named) else named
        values: dict[str, Expression] = dict.fromkeys(names, Call("unread", (), False, span))
        values |= {
            name: Call("unread", (), False, span) for k, name in _REPEATERS.items() if k in written
        }
        wanted = (one for one in needs if one.partition(".")[0] not in _NOT_DECLARED)
        values["depends_on"] = TupleOf(tuple(_traversal(one, span) for one in wanted), span)
        provider = written.get("provider_config_key", "")
        if "." in provider and ":" not in provider:
            values["provider"] = _traversal(provider, span)
        attributes = {name: Attribute(name, value, span) for name, value in values.items()}
        return Block(kind, labels, Body(attributes, ()), span, span)

    for name in planned.get("variables", ()):
        module.variables[name] = Block("variable", (name,), Body({}, ()), span, span)
    for name, written in planned.get("outputs", {}).items():
        module.outputs[name] = block("output", (name,), written, ["value"])
    for written in planned.get("resources", ()):
        kind = "resource" if written["mode"] == "managed" else written["mode"]
        labels, names = (written["type"], written["name"]), list(written.get("expressions", ()))
        names += sorted(nested.get(node.prefix + written["address"], ()))
        module.resources[written["address"]] = block(kind, labels, written, names)
    for name, written in planned.get("module_calls", {}).items():
        own = {key: value for key, value in written.items() if key != "module"}
        call = module.calls[name] = block("module", (name,), own, [])
        child = node.children[name] = ModuleNode(module, node, call, f"{node.prefix}module.{name}.")
        _outline(child, written.get("module", {}), span, nested)


def _references(written: Any) -> Iterator[str]:
    if isinstance(written, list):
        for item in written:
            yield from _references(item)
    elif isinstance(written, dict):
        for key, item in written.items():
            if key in ("references", "depends_on") and isinstance(item, list):
                yield from (one for one in item if isinstance(one, str))
            elif key != "constant_value":
                yield from _references(item)


def _traversal(dotted: str, span: Span) -> Expression:
    first, *rest = dotted.split(".")
    expression: Expression = Name(first, span)
    for name in rest:
        expression = GetAttr(expression, name, span)
    return expression
