"""Syntax trees in the cache.

A file can hold a password, so an entry has no literal and no comment of it: only the tree's
shape, its identifiers, and the offsets at which each text is found in the file itself.
"""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import cache as memoised
from itertools import accumulate
from pathlib import Path
from typing import Any

from tfk8s_doctor.hcl import syntax
from tfk8s_doctor.hcl.syntax import Body, Comment, File, Literal
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.system.cache import Cache

_NODES: tuple[Any, ...] = (
    *syntax.Expression.__args__,
    syntax.Attribute,
    syntax.Block,
    Span,
)
_TAGS = {node: tag for tag, node in enumerate(_NODES)}
_TEXT, _NUMBER, _COMMENT, _TUPLE, _BODY = range(-1, -6, -1)
_SPAN = _TAGS[Span]
# Escapes and numbers such as 1e3 stand for characters that need not be in the file.
_ESCAPED = '\n\r\t"\\0123456789/-'
_new: Callable[..., Any] = tuple.__new__


class _NotInSource(Exception):
    """A literal cannot be pieced together from the file, which is then not cached."""


def load_tree(cache: Cache, text: str, path: str) -> File | None:
    stored = cache.load(_kind(), _content(text, path))
    if stored is None:
        return None
    try:
        body, comments = _decoder(text + _ESCAPED, path)(stored)
    except RecursionError:
        return None
    return File(path, body, comments)


def store_tree(cache: Cache, text: str, file: File) -> None:
    try:
        encoded = _Encoder(text).encode((file.body, file.comments))
    except (_NotInSource, RecursionError):
        return
    cache.store(_kind(), _content(text, file.path), encoded)


def _content(text: str, path: str) -> bytes:
    return f"{Path(path).suffix == '.json'}\0{text}".encode(errors="surrogatepass")


@memoised
def _kind() -> str:
    """An install from git can change the parser and keep the version."""
    parts = (file.stat() for file in sorted(Path(__file__).parent.glob("*.*")) if file.is_file())
    return f"tree {[(part.st_size, part.st_mtime_ns) for part in parts]}"


class _Encoder:
    def __init__(self, text: str) -> None:
        self._source = text + _ESCAPED
        self._line_starts = [0, 0, *accumulate(len(line) + 1 for line in text.split("\n"))]

    def encode(self, item: Any) -> Any:
        kind = type(item)
        if kind is Span:
            return [_SPAN, *item[1:]]
        if kind is Comment or (kind is Literal and isinstance(item.value, str)):
            tag = _COMMENT if kind is Comment else _TEXT
            return [tag, *item[1][1:], *self._pieces(item[0], item[1])]
        if kind is Literal and item.value is not None and not isinstance(item.value, bool):
            return [_NUMBER, *item.span[1:], *self._pieces(str(item.value), item.span)]
        if kind is Body:
            return [_BODY, [*map(self.encode, item.attributes.values())], self.encode(item.blocks)]
        if isinstance(item, tuple):
            return [_TAGS.get(kind, _TUPLE), *map(self.encode, item)]
        return item

    def _pieces(self, text: str, span: Span) -> list[int]:
        """Start and end offsets. Escapes and heredoc indentation break a text into several."""
        source, offsets = self._source, list[int]()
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
                offsets += (start, start + length)
                line = line[length:]
        return offsets


def _decoder(source: str, path: str) -> Callable[[Any], Any]:
    def decode(data: list[Any]) -> Any:
        tag = data[0]
        if tag == _SPAN:
            data[0] = path
            return _new(Span, data)
        if tag >= 0 or tag == _TUPLE:
            fields = [decode(item) if type(item) is list else item for item in data[1:]]
            return _new(_NODES[tag] if tag >= 0 else tuple, fields)
        if tag == _BODY:
            attributes = {attribute.name: attribute for attribute in map(decode, data[1])}
            return Body(attributes, decode(data[2]))
        value: Any
        if len(data) == 7:
            value = source[data[5] : data[6]]
        else:
            value = "".join(source[data[at] : data[at + 1]] for at in range(5, len(data), 2))
        if tag == _NUMBER:
            value = Fraction(value) if "/" in value else int(value)
        data[0] = path
        return _new(Comment if tag == _COMMENT else Literal, (value, _new(Span, data[:5])))

    return decode
