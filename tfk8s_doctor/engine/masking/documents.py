"""The secrets in YAML and JSON, in templates of them, and in the documents inside their strings."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import field
from functools import partial
from itertools import pairwise
from typing import Any

from tfk8s_doctor.engine.masking.scalars import (
    TextRange,
    as_a_whole,
    in_escaped,
    in_template,
    moved,
)
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.secrecy import SECRET, KeyContext, looks_secret
from tfk8s_doctor.model.secret_text import secrets_in_string

_DEEPEST_NESTING = 128
_DEEPEST_DOCUMENT = 4  # in a string in a document in a string...
_COMMENT = re.compile(r"(?<!\S)#.*")
_ENTRY = re.compile(r"""^[ \t-]*+(?:["']?([\w./-]++)["']?:(?:[ \t]++|$))?(.*)""", re.MULTILINE)


@fast_dataclass(frozen=False, eq=False)
class _Node:
    start: int = 0
    end: int = 0
    text: str | None = None  # of a scalar
    is_map: bool = False
    items: list[_Node] = field(default_factory=list)  # of a map, keys and values in turn


def in_string(text: str, depth: int = 0) -> Iterator[TextRange]:
    """A string that is no secret as a whole, and may hold one."""
    if ("\n" in text.strip() or text.lstrip().startswith(("{", "["))) and ":" in text:
        return in_documents(text, depth + 1)
    return in_template(text, _in_text)


def in_documents(text: str, depth: int = 0) -> Iterator[TextRange]:
    def search(filled: str) -> Iterator[TextRange]:
        # A heredoc or a block scalar is indented as a whole, and so are its separators.
        margin = min(re.findall(r"(?m)^ *+(?=\S)", filled), default="")
        separators = re.finditer(rf"(?m)^{margin}---(?!\S)", filled)
        edges = [0, *(at for one in separators for at in one.span()), len(filled)]
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            yield from moved(_in_document(filled[start:end], depth), start)

    return in_template(text, search)


def _in_text(text: str) -> Iterator[TextRange]:
    return (TextRange(*stretch) for stretch in secrets_in_string(text))


def _in_document(text: str, depth: int) -> Iterator[TextRange]:
    top = _parsed(text) if depth <= _DEEPEST_DOCUMENT else None
    if top is None:
        yield from _without_a_tree(text)
        return
    for comment in _COMMENT.finditer(text):
        yield from moved(_in_text(comment[0]), comment.start())
    pending, seen = [(top, KeyContext())], set()
    while pending:
        if (visit := pending.pop()) in seen:  # an alias leads here again
            continue
        seen.add(visit)
        node, place = visit
        if node.text is not None:
            yield from _in_scalar(text, node, place, depth)
        elif node.is_map:
            pairs = list(zip(node.items[::2], node.items[1::2], strict=True))
            beside = partial(_beside, {key.text: item.text for key, item in pairs})
            for key, item in pairs:
                yield from moved(_in_text(text[key.start : key.end]), key.start)
                # In `{hunter2}`, what was meant as a value has become a key.
                is_bare = item.start == item.end and text[key.end : key.end + 1] != ":"
                pending.append(
                    (key, place) if is_bare else (item, place.below(key.text or "", beside))
                )
        else:
            for previous, item in pairwise([_Node(), *node.items]):
                pending.append((item, place.after(previous.text or "")))


def _beside(texts: dict[str | None, str | None], key: str) -> str:
    return texts.get(key) or ""


def _in_scalar(text: str, node: _Node, place: KeyContext, depth: int) -> Iterator[TextRange]:
    start, end, style = node.start, node.end, text[node.start : node.end][:1]
    if block := re.compile(r"(?:[&!]\S* +)*[|>][\d+-]*(?: +#.*| *)\n").match(text, start, end):
        start, style = block.end(), "|"
    elif style in ("'", '"'):
        start, end = start + 1, end - 1
    yield from as_a_whole(text, start, end, place)
    if place.is_secret:
        return
    inner, search = text[start:end], partial(in_string, depth=depth)
    if style == '"':
        yield from moved(in_escaped(inner, search), start)
    else:
        yield from moved(search(inner) if style in ("|", "'") else _in_text(inner), start)


def _parsed(text: str) -> _Node | None:
    import yaml  # slow to import

    # Only places matter, and libyaml counts some characters twice and refuses others.
    parser: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)(re.sub(r"[^\t\n -~]", "x", text))
    opened, anchors = [_Node()], dict[str, _Node]()
    try:
        while (event := parser.get_event()) is not None and len(opened) <= _DEEPEST_NESTING:
            if isinstance(event, yaml.CollectionEndEvent):
                opened.pop()
            elif isinstance(event, yaml.NodeEvent):
                marks: Any = event
                node = _Node(marks.start_mark.index, marks.end_mark.index)
                if isinstance(event, yaml.AliasEvent):  # or a password that starts with a star
                    node.text = ""
                    opened[-1].items.append(anchors.get(event.anchor or "", node))
                    continue
                anchors[event.anchor or ""] = node
                opened[-1].items.append(node)
                if isinstance(event, yaml.ScalarEvent):
                    node.text = event.value
                else:
                    node.is_map = isinstance(event, yaml.MappingStartEvent)
                    opened.append(node)
    except yaml.YAMLError:
        return None
    return opened[0] if event is None else None


def _without_a_tree(text: str) -> Iterator[TextRange]:
    """No path can decide here. So one word that hints at a secret hides all but kinds and names."""
    yield from _in_text(text)
    words = set(re.findall(r"[\w.-]+", text))
    is_suspect = "stringData" in words or any(map(looks_secret, words))
    for entry in _ENTRY.finditer(text):
        place = KeyContext(entry[1] or "")
        is_header = entry[1] in ("apiVersion", "kind")
        is_shown = place.is_plain and (is_header or "Secret" not in words) and " " not in entry[2]
        yield from as_a_whole(
            text, *entry.span(2), SECRET if is_suspect and not is_shown else place
        )
