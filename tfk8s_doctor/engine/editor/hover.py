"""A field's type, and what is known of the value under a cursor."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.engine.editor.outline import Cursor, Word, cursor_at, document_around
from tfk8s_doctor.engine.editor.schemas import ManifestSchema, is_in
from tfk8s_doctor.engine.masking.redaction import Redactor
from tfk8s_doctor.hcl import syntax
from tfk8s_doctor.hcl.syntax import Body, Expression
from tfk8s_doctor.hcl.walk import as_traversal, children, references
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.kube.contents.fault import described, path_text
from tfk8s_doctor.lang.convert import to_text
from tfk8s_doctor.lang.loops import Bindings
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Bool, Number, String, Unknown, Value, gaps, marked, origins_of
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.findings import Label
from tfk8s_doctor.model.secrecy import KeyContext, looks_secret
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.plan.bodies import META_ARGUMENTS
from tfk8s_doctor.plan.scope import ModuleInstance

_MOST_STATES, _MOST_INSTANCES, _LONGEST_VALUE = 5, 200, 120


class Hover(NamedTuple):
    word: Word
    lines: list[str]  # plain text


def hover(
    roots: Sequence[Inventory], path: Path, text: str, offset: int, checked: Span | None
) -> Hover | None:
    """`checked` is the cursor's place in the text that the roots were checked with."""
    if (cursor := cursor_at(path, text, offset)) is None or not cursor.word.text:
        return None
    lines = list(_about_field(roots, path, cursor))
    states: dict[str, None] = {}
    for root in roots if checked else ():
        if cursor.entry.is_yaml:
            first, last = (
                text.count("\n", 0, at) + 1 for at in document_around(path, text, offset)
            )
            values = list(_in_yaml(root, path, cursor, range(first, last + 1)))
        else:
            values = list(_in_hcl(root, path, checked)) if checked else []
        if values:
            secrets = root.secrets_to_mask()
            redactor = Redactor(secrets, root.plan.root.reader)
            for value in values:
                is_hidden = _is_secret(value, cursor, secrets, redactor)
                states[redactor.prose(_state(value, is_hidden))] = None
    lines += list(states)[:_MOST_STATES]
    if len(states) > _MOST_STATES:
        lines.append("Other instances have other values.")
    return Hover(cursor.word, lines) if lines else None


def _about_field(roots: Sequence[Inventory], path: Path, cursor: Cursor) -> Iterator[str]:
    if (manifest := cursor.manifest) is None:
        return
    schema, steps = ManifestSchema(roots, path, cursor, manifest), cursor.path_from(manifest)
    if (field := schema.field(steps)) and (parent := schema.field(steps[:-1])):
        is_required = steps[-1] in parent.node.get("required", ())
        yield f"{path_text(steps)}: {field.type}{', required' * is_required}"
        if choices := [str(one) for one in field.node.get("enum", ()) if one != ""]:
            yield f"One of {listed(choices, 12)}."


def _in_yaml(root: Inventory, path: Path, cursor: Cursor, lines: range) -> Iterator[Value]:
    manifest = cursor.manifest
    steps = cursor.path_from(manifest) if manifest else ()
    for obj in root.declared if steps else ():
        span = obj.config.body.span
        if span and span.line in lines and is_in(span.path, path):
            given = obj.resource.block.body.expression(obj.applier.defining_argument)
            is_filled = any("${" in word.text for word in cursor.entry.words)
            is_secret = is_filled and _reads_secret(obj.resource.scope.node, given)
            yield marked(dig(obj.config.body, *steps), is_secret)


def _in_hcl(root: Inventory, path: Path, place: Span) -> Iterator[Value]:
    """One value for each instance."""
    for node in root.plan.root.tree.walk():
        module = node.module
        calls = {f"module.{name}": block for name, block in module.calls.items()}
        bodies = {
            **{name: block.body for name, block in (module.resources | calls).items()},
            **{f"output.{name}": block.body for name, block in module.outputs.items()},
            "locals": Body(dict(module.locals), ()),
        }
        for name, body in bodies.items():
            if (found := _expression_at(body, place)) and is_in(found.span.path, path):
                is_secret = _reads_secret(node, found)
                for scope in root.plan.scopes_of(node)[:_MOST_INSTANCES]:
                    is_block = name in module.resources or name in calls
                    each = _bindings(scope, name) if is_block else [{}]
                    yield from (
                        marked(scope.evaluate(found, bindings), is_secret) for bindings in each
                    )


def _reads_secret(start: ModuleNode, expression: Expression | None) -> bool:
    """Whether it is made from anything that has a secret's name, in any module."""
    pending, seen = [(start, expression)], set()
    while pending:
        node, expression = pending.pop()
        for steps in (one.steps for one in references(expression)) if expression else ():
            if any(looks_secret(str(step)) for step in steps[1:]):
                return True
            if (node, steps) not in seen:
                seen.add((node, steps))
                pending += _sources(node, *map(str, steps[:2]))
    return False


def _sources(
    node: ModuleNode, kind: str, name: str = ""
) -> Iterator[tuple[ModuleNode, Expression | None]]:
    if kind == "local" and name in node.module.locals:
        yield node, node.module.locals[name].expression
    elif kind == "var" and node.parent and node.call:
        yield node.parent, node.call.body.expression(name)
    elif kind == "module" and (child := node.children.get(name)):
        yield from ((child, one.body.expression("value")) for one in child.module.outputs.values())


def _bindings(scope: ModuleInstance, name: str) -> list[Bindings]:
    return [slot.bindings for slot in scope.expansion(name).slots[:_MOST_INSTANCES]]


def _expression_at(body: Body, place: Span) -> Expression | None:
    """On a key, its value. None for what has no single value, such as a loop's variable."""

    def holds(span: Span) -> bool:
        return span.contains(place._replace(path=span.path))

    for block in body.blocks:
        if holds(block.span) and block.type not in ("dynamic", "lifecycle"):
            return _expression_at(block.body, place)
    attribute = next((one for one in body.attributes.values() if holds(one.span)), None)
    if attribute is None or attribute.name in {*META_ARGUMENTS, "providers"} - {
        "count",
        "for_each",
    }:
        return None
    node, bound = attribute.expression, set[str | None]()
    while not (as_traversal(node) or isinstance(node, syntax.Splat)):
        if isinstance(node, syntax.ObjectOf):
            inner = [value for key, value in node.items if holds(key.span.to(value.span))]
        else:
            inner = [child for child in children(node) if holds(child.span)]
        if not inner or (isinstance(node, syntax.Template) and type(inner[0]) is syntax.Literal):
            break
        if isinstance(node, (syntax.For, syntax.TemplateFor)):
            bound |= {node.key_name, node.value_name}
        node = inner[0]
    return None if any(one.steps[0] in bound for one in references(node)) else node


def _state(value: Value, is_hidden: bool) -> str:
    missing = gaps(value)
    if not missing:
        return f"Known: {'(sensitive)' if is_hidden else _shown(value)}"
    unknown = [gap for gap in missing if isinstance(gap, Unknown)]
    state = "unknown until apply" if unknown else "not seen"
    state = state.capitalize() if missing[0] is value else f"In part {state}"
    reasons = [f"{one.subject} {one.reason}" for one in origins_of(unknown or missing)]
    return f"{state}: {'; '.join(reasons[:3])}." if reasons else f"{state}."


def _shown(value: Value) -> str:
    """Never the content of a collection or of a long text, where a secret may hide."""
    if isinstance(value, String):
        is_short = len(value.text) <= _LONGEST_VALUE and "\n" not in value.text
        return quote(value.text) if is_short else f"a string of {len(value.text):,} characters"
    return to_text(value) if isinstance(value, (Number, Bool)) else described(value)


def _is_secret(value: Value, cursor: Cursor, secrets: set[str], redactor: Redactor) -> bool:
    """By its mark, by where it is used, or by where it is written."""
    if value.sensitive or not isinstance(value, (String, Number)):
        return value.sensitive
    context = KeyContext()
    for parent, entry in pairwise(cursor.entry.lineage):
        beside = defaultdict(
            str, {one.step: one.words[0].text for one in parent.children if one.words}
        )
        for key in entry.labels or ([entry.step] if isinstance(entry.step, str) else []):
            context = context.below(key, beside.__getitem__)
    if context.is_secret or to_text(value) in secrets:
        return True
    if value.span is None or not value.span.path:
        return False
    line = redactor.label(Label(value.span, "")).source
    return line is None or ("*" in line[value.span.column - 1 :] and to_text(value) not in line)
