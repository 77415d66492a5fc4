"""Syntax trees in the cache.

A file can hold a password, so an entry has no literal and no comment of it: only the tree's
shape, its identifiers, and the offsets at which each text is found in the file itself.

Most of a tree is spans and short texts, so an entry lists those apart, to be made in bulk. Each
other node follows its fields, which it names by their positions in all of the entry's tables.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import accumulate, chain, islice, repeat
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from tfk8s_doctor.hcl import syntax
from tfk8s_doctor.hcl.syntax import Attribute, Block, Body, Comment, File, Literal, ObjectOf
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.system.cache import Cache, stamp_of

T = TypeVar("T")
_Place: TypeAlias = tuple[int, int]  # one of an entry's tables, and a position in it
_NAMES, _SPANS, _PIECES, _TEXTS, _OTHERS = range(5)
_NODES: tuple[Any, ...] = (tuple, Attribute, Block, Comment, *syntax.Expression.__args__)
_TAGS = {node: tag for tag, node in enumerate(_NODES)}
# The last two are joined from pieces of the file.
_BODY, _OBJECT, _TEXT, _NUMBER = range(len(_NODES), len(_NODES) + 4)
# Escapes and numbers such as 1e3 stand for characters that need not be in the file.
_ESCAPED = '\n\r\t"\\0123456789/-'
_new: Callable[..., Any] = tuple.__new__


class _NotInSource(Exception):
    """A literal cannot be pieced together from the file, which is then not cached."""


def load_tree(cache: Cache, text: str, path: str) -> File | None:
    stored = cache.load(_kind(), _content(text, path))
    if stored is None:
        return None
    body, comments = _decode(stored, text + _ESCAPED, path)
    return File(path, body, comments)


def store_tree(cache: Cache, text: str, file: File) -> None:
    try:
        encoded = _Encoder(text).encode(file)
    except (_NotInSource, RecursionError):
        return
    cache.store(_kind(), _content(text, file.path), encoded)


def _content(text: str, path: str) -> bytes:
    return f"{Path(path).suffix == '.json'}\0{text}".encode(errors="surrogatepass")


def _kind() -> str:
    return f"tree {stamp_of(Path(__file__).parent)}"


class _Encoder:
    def __init__(self, text: str) -> None:
        self._source = text + _ESCAPED
        self._line_starts = [0, 0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        self._names: dict[str | bool | None, int] = {}
        self._spans: list[Span] = []
        self._offsets: list[tuple[int, int]] = []
        self._texts: list[tuple[tuple[int, int], Span]] = []  # literals that are in one piece
        self._nodes: list[tuple[int, list[_Place]]] = []

    def encode(self, file: File) -> list[Any]:
        self._add((file.body, file.comments))
        tables = self._names, self._spans, self._offsets, self._texts
        starts = [0, *accumulate(map(len, tables))]
        return [
            list(self._names),
            _packed(span[1:] for span in self._spans),
            _packed(self._offsets),
            _packed(piece for piece, _ in self._texts),
            _packed(span[1:] for _, span in self._texts),
            _packed((tag, len(fields)) for tag, fields in self._nodes),
            _packed(tuple(starts[table] + at for table, at in fields) for _, fields in self._nodes),
        ]

    def _add(self, item: Any) -> _Place:
        kind: Any = type(item)
        if not issubclass(kind, tuple):
            return _NAMES, self._names.setdefault(item, len(self._names))
        if kind is Span:
            return _SPANS, _appended(self._spans, item)
        if kind is Body:
            return self._node(_BODY, map(self._add, (item[1], *item[0].values())))
        if kind is ObjectOf:
            return self._node(_OBJECT, map(self._add, (item[1], *chain.from_iterable(item[0]))))
        if kind not in (Literal, Comment) or isinstance(item[0], bool | None):
            return self._node(_TAGS[kind], map(self._add, item))
        value, span = item
        pieces = self._pieces(str(value), span)
        if kind is Literal and isinstance(value, str) and len(pieces) == 1:
            return _TEXTS, _appended(self._texts, (pieces[0], span))
        places = ((_PIECES, _appended(self._offsets, piece)) for piece in pieces)
        joined = self._node(_TEXT if isinstance(value, str) else _NUMBER, places)
        return self._node(_TAGS[kind], (joined, self._add(span)))

    def _node(self, tag: int, fields: Iterable[_Place]) -> _Place:
        return _OTHERS, _appended(self._nodes, (tag, list(fields)))

    def _pieces(self, text: str, span: Span) -> list[tuple[int, int]]:
        """Start and end offsets. Escapes and heredoc indentation break a text into several."""
        source, offsets = self._source, []
        near = self._line_starts[span.line]
        end = self._line_starts[span.end_line + 1]
        for line in text.splitlines(keepends=True):
            while line:
                length = len(line)
                while (start := source.find(line[:length], near, end)) < 0 and length > 1:
                    length //= 2
                if start >= 0:
                    near = start
                elif (start := source.find(line[0])) < 0:
                    raise _NotInSource
                offsets.append((start, start + length))
                line = line[length:]
        return offsets


def _appended(table: list[T], item: T) -> int:
    table.append(item)
    return len(table) - 1


def _packed(rows: Iterable[tuple[int, ...]]) -> str:
    """As JSON, these numbers would take longer to read than all the rest."""
    numbers = list(chain.from_iterable(rows))
    width = "H" if max(numbers, default=0) < 1 << 16 else "I"
    return width + array(width, numbers).tobytes().hex()


def _unpacked(packed: str) -> Sequence[int]:
    return array(packed[0], bytes.fromhex(packed[1:]))


def _decode(stored: list[Any], source: str, path: str) -> Any:
    def spans_of(packed: str) -> Iterable[Span]:
        return map(_new, repeat(Span), zip(repeat(path), *[iter(_unpacked(packed))] * 4))

    def pieces_of(packed: str) -> Iterable[str]:
        offsets = _unpacked(packed)
        return map(source.__getitem__, map(slice, offsets[::2], offsets[1::2]))

    names, spans, offsets, text_offsets, text_spans, heads, positions = stored
    texts = zip(pieces_of(text_offsets), spans_of(text_spans), strict=True)
    made: list[Any] = [*names, *spans_of(spans), *pieces_of(offsets)]
    made += map(_new, repeat(Literal), texts)
    all_fields, nodes = map(made.__getitem__, _unpacked(positions)), iter(_unpacked(heads))
    for tag, length in zip(nodes, nodes, strict=True):
        fields = islice(all_fields, length)
        if tag < _BODY:
            made.append(_new(_NODES[tag], fields))
        elif tag == _OBJECT:
            span = next(fields)
            made.append(_new(ObjectOf, (tuple(zip(fields, fields, strict=True)), span)))
        elif tag == _BODY:
            blocks, *attributes = fields
            made.append(Body({one.name: one for one in attributes}, blocks))
        elif tag == _TEXT:
            made.append("".join(fields))
        else:
            digits = "".join(fields)
            made.append(Fraction(digits) if "/" in digits else int(digits))
    return made[-1]
