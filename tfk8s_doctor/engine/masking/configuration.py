"""The secrets in HCL."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import accumulate, pairwise

from tfk8s_doctor.config.module import literal_text, nested_type
from tfk8s_doctor.engine.masking.documents import in_string
from tfk8s_doctor.engine.masking.scalars import TextRange, as_a_whole, in_escaped, moved
from tfk8s_doctor.hcl import syntax
from tfk8s_doctor.hcl.native import parse_file
from tfk8s_doctor.hcl.syntax import Block, Body, Expression
from tfk8s_doctor.hcl.walk import children
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.secrecy import SECRET, KeyContext
from tfk8s_doctor.model.span import Span

# By function, the argument that chooses the result and is no part of it.
_CHOOSES = {"lookup": 1, "element": 1} | dict.fromkeys(
    ("file", "filebase64", "fileset", "get_env", "join", "split", "templatefile"), 0
)


def in_configuration(text: str) -> list[TextRange] | None:
    """None if it does not parse."""
    try:
        file = parse_file(text, "")
    except InputError:
        return None
    search = _SecretSearch(text)
    found = list(search.in_body(file.body, KeyContext()))
    for comment in file.comments:
        found += moved(in_string(comment.text), search.stretch(comment.span)[0])
    return found


class _SecretSearch:
    def __init__(self, text: str) -> None:
        self._text = text
        self._starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]

    def stretch(self, span: Span) -> tuple[int, int]:
        start = self._starts[span.line - 1] + span.column - 1
        return start, self._starts[span.end_line - 1] + span.end_column - 1

    def in_body(self, body: Body, place: KeyContext) -> Iterator[TextRange]:
        entries = {name: attribute.expression for name, attribute in body.attributes.items()}
        beside = partial(_beside, entries)
        for name, expression in entries.items():
            yield from self._in_expression(expression, place.below(name, beside))
        for block in body.blocks:
            inner = _place_of(block) or place.below(nested_type(block), beside)
            yield from self.in_body(block.body, inner)

    def _in_expression(self, top: Expression, place: KeyContext) -> Iterator[TextRange]:
        pending = [(top, place)]
        while pending:
            node, place = pending.pop()
            if isinstance(node, syntax.Literal):
                yield from self._in_literal(node, place)
            elif isinstance(node, syntax.Template):
                yield from self._in_template(node, place)
                pending += ((p, place) for p in node.parts if not isinstance(p, syntax.Literal))
            else:
                pending += _parts(node, place)

    def _in_literal(self, node: syntax.Literal, place: KeyContext) -> Iterator[TextRange]:
        start, end = self._inside_quotes(node.span)
        yield from as_a_whole(self._text, start, end, place)
        if not place.is_secret:
            yield from moved(in_escaped(self._text[start:end], in_string), start)

    def _in_template(self, node: syntax.Template, place: KeyContext) -> Iterator[TextRange]:
        start, end = self.stretch(node.span)
        written = self._text[start:end]
        if place.is_secret:
            texts = (part for part in node.parts if isinstance(part, syntax.Literal))
            yield from (TextRange(*self.stretch(part.span)) for part in texts)
        elif written.lstrip("( \n").startswith("<<"):
            first, last = (
                written.index("\n", written.index("<<")) + 1,
                written.rstrip(") \n").rfind("\n"),
            )
            yield from moved(in_string(written[first : last + 1]), start + first)
        elif written.lstrip("( \n").startswith('"'):  # or else it is the inside of a directive
            start, end = self._inside_quotes(node.span)
            yield from moved(in_escaped(self._text[start:end], in_string), start)

    def _inside_quotes(self, span: Span) -> tuple[int, int]:
        start, end = self.stretch(span)
        first, last = self._text.find('"', start, end), self._text.rfind('"', start, end)
        return (first + 1, last) if first < last else (start, end)


def _place_of(block: Block) -> KeyContext | None:
    """That of a block whose label says something of its arguments."""
    if block.type in ("variable", "output") and block.labels:
        return KeyContext(block.labels[0])
    if block.type == "resource" and block.labels[:1] and "kubernetes_secret" in block.labels[0]:
        return KeyContext(within="resource")
    return None


def _parts(node: Expression, place: KeyContext) -> Iterator[tuple[Expression, KeyContext]]:
    """What goes into a value has its place. What merely chooses it has none."""
    if isinstance(node, syntax.ObjectOf):
        beside = partial(_beside, {literal_text(key) or "": item for key, item in node.items})
        for key, item in node.items:
            yield item, place.below(literal_text(key) or "", beside)
            if not isinstance(key, syntax.Literal):
                yield key, KeyContext()
    elif isinstance(node, syntax.TupleOf):
        for previous, item in pairwise([node, *node.items]):
            yield item, place.after(literal_text(previous) or "")
    elif isinstance(node, syntax.Call):
        for at, argument in enumerate(node.arguments):
            inner = SECRET if node.name == "sensitive" else place
            yield argument, KeyContext() if _CHOOSES.get(node.name) == at else inner
    else:
        choosing = [getattr(node, name, None) for name in ("condition", "key", "left", "right")]
        for child in children(node):
            yield child, KeyContext() if any(child is one for one in choosing) else place


def _beside(entries: dict[str, Expression], key: str) -> str:
    """Of a name such as "${local.prefix}.password", the end is enough."""
    node = entries.get(key)
    if isinstance(node, syntax.Template) and node.parts:
        node = node.parts[-1]
    if not isinstance(node, syntax.Literal):
        return ""
    return "true" if node.value is True else str(node.value)
