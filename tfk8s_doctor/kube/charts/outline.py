"""Which parts of Helm's output do not depend on values that we cannot see.

Helm renders with stand-ins and with no cluster. Our own engine marks what may vary.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import field, replace

from tfk8s_doctor.kube.charts.doubt import HOLE, separate
from tfk8s_doctor.lang.values import Map, Opaque, Origin, Seq, Value, ValuePath
from tfk8s_doctor.model.fast_dataclass import fast_dataclass

_KEY = re.compile(r"""("[^"]*+"|'[^']*+'|[^\s"'{\[#](?:[^:]|:\S|(?!))*+) *+:(?: ++(.*)|$)""")
_VARIES = Origin("other", "the chart", "renders it from something that we cannot see")


@fast_dataclass(frozen=False)
class Outline:
    """One document of a template."""

    words: dict[ValuePath, str] = field(default_factory=dict)  # the scalars that are surely there
    varying: set[ValuePath] = field(default_factory=set)  # these may be anything, or absent
    open: set[ValuePath] = field(default_factory=set)  # these may have more keys or items
    # The steps from each path that lead to any of those. `close` fills it.
    _touched: dict[ValuePath, dict[str | int, None]] = field(default_factory=dict)

    @property
    def kind(self) -> str | None:
        """None unless the document is surely written."""
        return None if ("kind",) in self.varying else self.words.get(("kind",))

    @property
    def name(self) -> str | None:
        return self.words.get(("metadata", "name"))

    def masked(self, value: Value, path: ValuePath = ()) -> Value:
        """The rendered value, opaque wherever it may vary."""
        if path in self.varying:
            return _varying()
        if HOLE in self.words.get(path, ""):
            return value if isinstance(value, Opaque) else _varying()
        if path not in self._touched:
            return value
        if isinstance(value, Map):
            keys = dict.fromkeys([*value.entries, *map(str, self._touched[path])])
            entries = {k: self.masked(value.entries.get(k) or _varying(), (*path, k)) for k in keys}
            if path in self.open:
                return replace(_varying(), not_null=True, member=entries.get)
            return Map(entries)
        if isinstance(value, Seq) and path not in self.open:
            return Seq(tuple(self.masked(item, (*path, at)) for at, item in enumerate(value.items)))
        return _varying()

    def close(self) -> Outline:
        self._touched = {path: {} for path in self.open}
        holes = (path for path, word in self.words.items() if HOLE in word)
        for path in sorted({*self.varying, *self.open, *holes}, key=str):
            for depth, step in enumerate(path):
                self._touched.setdefault(path[:depth], {})[step] = None
        return self


def _varying() -> Opaque:
    return Opaque(object(), (_VARIES,))


@fast_dataclass(frozen=False)
class _Level:
    """A key or a list item under which later lines may stand."""

    indent: int
    path: ValuePath
    is_key: bool = True
    has_text: bool = False  # its value began on its own line, so deeper lines only continue it
    items: int = 0


def outlines(marked: str) -> Iterator[Outline]:
    text, doubts = separate(marked)
    outline, levels = Outline(), [_Level(-1, ())]
    for number, line in enumerate(text.split("\n")):
        if line.startswith("---"):
            yield outline.close()
            outline, levels, line = Outline(), [_Level(-1, ())], line[3:].lstrip()
        content = line.strip()
        if content and (levels[-1].has_text or not content.startswith("#")):
            _read(outline, levels, len(line) - len(line.lstrip()), content, number in doubts)
    yield outline.close()


def _read(outline: Outline, levels: list[_Level], indent: int, text: str, doubted: bool) -> None:
    is_item = text == "-" or text.startswith("- ")
    # A list may stand as far left as its key, and a hole may be a list.
    flush = is_item or text.startswith(HOLE)
    while (top := levels[-1]).indent >= indent:
        if top.indent == indent and flush and top.is_key and not top.has_text:
            if is_item:
                break
            outline.open.add(top.path)
        levels.pop()
    if top.has_text:
        if doubted or HOLE in text:
            outline.varying.add(top.path)
    elif is_item:
        if doubted:
            outline.varying.add(top.path)
        levels.append(_Level(indent, (*top.path, top.items), is_key=False))
        top.items += 1
        if rest := text[1:].lstrip():
            _read(outline, levels, indent + len(text) - len(rest), rest, doubted)
    elif (entry := _KEY.fullmatch(text)) and HOLE not in entry[1]:
        path = (*top.path, entry[1].strip().strip("\"'"))
        word = (entry[2] or "") if HOLE in text else (entry[2] or "").partition(" #")[0]
        has_text = bool(word) and not word.startswith(("#", "&"))
        levels.append(_Level(indent, path, has_text=has_text))
        if doubted:
            outline.varying.add(path)
        elif has_text:
            outline.words[path] = word.strip().strip("\"'")
    elif not text.startswith("#") and (doubted or HOLE in text):
        outline.open.add(top.path)
