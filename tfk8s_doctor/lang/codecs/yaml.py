"""YAML to values that remember where they were written."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from enum import Enum
from functools import lru_cache

from tfk8s_doctor.lang.codecs.tokens import TOKEN, Encoded, Tokens
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.values import Null, Opaque, String, Value, marked
from tfk8s_doctor.model.conflicts import CONFLICT, conflict_marker
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.model.span import LineMap

_SEPARATOR = lazy_pattern(r"^---(?:[ \t]+(?:#.*)?)?\r?$\n?", re.MULTILINE)
_CONTENT = lazy_pattern(r"^[ \t\ufeff]*[^#\s\ufeff]", re.MULTILINE)
_BEFORE_INDENTATION = lazy_pattern(rf"{TOKEN.pattern}++(?=  +\S)")
_ALONE_ON_LINE = lazy_pattern(rf"[ \t]*+{TOKEN.pattern}(?:[ \t\r]|{TOKEN.pattern}|(?!))*+$")


class Dialect(Enum):
    TERRAFORM = "terraform"  # yamldecode
    KUBERNETES = "kubernetes"  # manifest_decode, kubectl_manifest and Helm


def decode_documents(text: String | Opaque, dialect: Dialect) -> list[Value] | None:
    """One value for each document, null for an empty one. None if we cannot see the shape."""
    if isinstance(text, String):
        documents = _decode_known(text.text, text.lines, dialect)
    else:
        documents = _decode_in_part(text, dialect)
    if documents is None:
        return None
    return [marked(document, text.sensitive) for document in documents]


def decode_document(text: String | Opaque, dialect: Dialect) -> Value | None:
    """The only document of a text. None if opaque parts hide its shape."""
    documents = decode_documents(text, dialect)
    if documents is None:
        return None
    if not documents:
        source = text.lines.span(1) if text.lines else None
        raise EvalError("this YAML holds no document", kind="bad-document", source=source)
    if len(documents) > 1:
        message = f"this YAML holds {len(documents)} documents, and only one can be decoded"
        error = EvalError(message, kind="multi-document", source=documents[1].span)
        error.is_one_document = sum(not isinstance(one, Null) for one in documents) == 1
        raise error
    return documents[0]


def split_documents(text: String | Opaque) -> list[String | Opaque]:
    """The texts between `---` lines, without those that hold only comments or nothing."""
    tokens = Tokens(text)
    source = tokens.hide(text)
    bounds = [0, *(at for line in _SEPARATOR.finditer(source) for at in line.span()), len(source)]
    documents: list[String | Opaque] = []
    line = counted = 0
    for start, end in zip(bounds[::2], bounds[1::2], strict=True):
        line, counted = line + source.count("\n", counted, start), start
        if _CONTENT.search(piece := source[start:end]):
            document = tokens.reveal(piece, excerpt(text.lines, line, piece))
            documents.append(replace(document, sensitive=text.sensitive, span=text.span))
    return documents


def excerpt(lines: LineMap | None, skipped: int, piece: str) -> LineMap | None:
    """The line map of a piece of a text that starts after so many line breaks."""
    if lines is None:
        return None
    end = skipped + piece.count("\n") + 1
    if lines.lines is None:
        return LineMap(lines.path, tuple(range(skipped + 1, end + 1)))
    return LineMap(lines.path, lines.lines[skipped:end] or lines.lines[-1:])


@lru_cache(maxsize=4096)
def _decode_known(source: str, lines: LineMap | None, dialect: Dialect) -> list[Value] | None:
    """Each root, environment and stage that decodes a text gets the very same values."""
    from tfk8s_doctor.lang.codecs.yaml_reader import read  # PyYAML is slow to import

    try:
        return read(source, Tokens(), lines, dialect is Dialect.KUBERNETES)
    except EvalError as error:
        if error.kind == "limit":
            return None
        if conflict := conflict_marker(source):
            where = lines.span(conflict) if lines else None
            raise EvalError(CONFLICT, kind="bad-document", source=where) from None
        raise


def forget_decoded() -> None:
    """The values hold what `once_for` worked out for them, which grows with every run."""
    _decode_known.cache_clear()


def _decode_in_part(text: Opaque, dialect: Dialect) -> list[Value] | None:
    from tfk8s_doctor.lang.codecs.yaml_reader import read

    tokens = Tokens(text)
    source = tokens.hide(text)
    kubernetes = dialect is Dialect.KUBERNETES
    hidden = [part for part in text.parts or (text,) if isinstance(part, Opaque)]
    one_value = len(hidden) == 1 and isinstance(hidden[0].identity, Encoded)
    if not one_value and not TOKEN.sub("", source).strip():
        return None
    # What a template directive leaves behind most likely stands for more keys or items.
    lines, holes = source.split("\n"), []
    for leftover in (_BEFORE_INDENTATION, _ALONE_ON_LINE):
        for position, line in enumerate(lines):
            if found := leftover.match(line):
                lines[position] = line[found.end() :]
                holes.append(position)
        with suppress(EvalError):
            return read("\n".join(lines), tokens, text.lines, kubernetes, holes) or None
    return None
