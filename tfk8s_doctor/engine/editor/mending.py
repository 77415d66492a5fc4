"""Makes a file with half-typed blocks fit to be checked, so that its other findings stay."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from itertools import pairwise

from tfk8s_doctor.engine.editor.outline import block_starts
from tfk8s_doctor.hcl.files import parse_text
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.span import Span


class Mended(NamedTuple):
    text: str
    # For each of its lines, the number of the same line in the editor. None: they are the same.
    lines: tuple[int | None, ...] | None = None
    faults: tuple[tuple[Span, str], ...] = ()  # in the editor's text

    def shown(self, span: Span) -> Span | None:
        """The same place in the editor, if its first line is there."""
        if self.lines is None:
            return span
        first, last = (self.lines[min(n, len(self.lines)) - 1] for n in (span.line, span.end_line))
        if first is None:
            return None
        return span._replace(line=first, end_line=last or first)

    def checked_line(self, shown: int) -> int | None:
        if self.lines is None:
            return shown
        return self.lines.index(shown) + 1 if shown in self.lines else None


def mended(
    text: str, path: str, earlier: str, refused: Collection[tuple[Span, str]] = ()
) -> Mended:
    """A broken block is taken as it was in `earlier`: without it, its objects would seem deleted.

    `refused` holds the faults in blocks that parse, and that no root can be read with.
    """
    blocks = _blocks(text, path)
    headers = Counter(header for header, _ in blocks)
    before = dict(_blocks(earlier, path))
    pieces, faults, first = [], list(refused), 1
    lines: list[int | None] = []
    for header, block in blocks:
        count, piece = block.count("\n"), block
        old = before.get(header) if headers[header] == 1 else None
        if any(first <= span.line < first + max(count, 1) for span, _ in refused):
            piece = old if old and old != block else ""
        elif error := _fault(block, path):
            span = error.span or Span(path)
            moved = span._replace(line=span.line + first - 1, end_line=span.end_line + first - 1)
            faults.append((moved, error.message))
            tries = (*filter(None, [old]), *_without_a_line(block, span.line))
            piece = next((one for one in tries if not _fault(one, path)), "")
        pieces.append(piece)
        lines += (n if n is None else first + n for n in _matching_lines(piece, block))
        first += count
    return Mended("".join(pieces), (*lines, first), tuple(faults))


def _blocks(text: str, path: str) -> list[tuple[str, str]]:
    """Each with its header. A file of another kind is one block."""
    text = text.removesuffix("\n") + "\n"
    if not path.endswith((".tf", ".tofu")):
        return [("", text)]
    blocks = (text[start:end] for start, end in pairwise([*block_starts(text), len(text)]))
    return [(_header(block), block) for block in blocks]


def _header(block: str) -> str:
    """What tells it from the others. Blocks without labels go by their first name."""
    header, _, body = block.partition("{")
    words = header.split()
    return " ".join(words if words[1:] else words + body.split()[:1])


def _fault(text: str, path: str) -> InputError | None:
    try:
        parse_text(text, path)
    except InputError as error:
        return error
    return None


def _without_a_line(block: str, at_fault: int) -> Iterator[str]:
    """The parser may notice an unfinished line only on the next."""
    lines = block.split("\n")
    for at in range(min(at_fault, len(lines)) - 1, max(at_fault - 4, 0), -1):
        yield "\n".join([*lines[:at], "", *lines[at + 1 :]])


def _matching_lines(piece: str, block: str) -> list[int | None]:
    own = piece.split("\n")[:-1]
    if piece == block:
        return list(range(len(own)))
    found: list[int | None] = [None] * len(own)
    for a, b, size in SequenceMatcher(None, own, block.split("\n")).get_matching_blocks():
        found[a : a + size] = range(b, b + size)
    return found
