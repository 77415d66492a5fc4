"""A file whose lines may be quoted. Only the block or document around a line is searched."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from itertools import accumulate
from pathlib import Path
from typing import TypeAlias

from tfk8s_doctor.engine.masking.configuration import in_configuration
from tfk8s_doctor.engine.masking.documents import in_documents
from tfk8s_doctor.engine.masking.scalars import TextRange, by_line
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.system.reader import Reader

_BLOCK = re.compile(r'(?:resource|data|module|variable|output|provider) ".*\{')
_SEPARATOR = re.compile(r"---(?!\S)")
_ByLine: TypeAlias = dict[int, list[TextRange]]


class QuotableFile:
    def __init__(self, text: str, name: str) -> None:
        self.lines = text.split("\n") if text else []
        self._is_hcl = name.endswith((".tf", ".tofu", ".hcl"))
        opens = (_BLOCK if self._is_hcl else _SEPARATOR).match
        self._edges = [0, *(at for at, line in enumerate(self.lines) if opens(line))]
        self._edges.append(len(self.lines))
        self._searched: dict[tuple[int, int], _ByLine | None] = {}

    def found_in(self, at: int) -> list[TextRange] | None:
        """In a line, counted from 0. None if there is no such line, or its HCL does not parse."""
        if not 0 <= at < len(self.lines):
            return None
        after = bisect_right(self._edges, at)
        # What looks like the start of a block may be inside a heredoc or a comment.
        for part in ((self._edges[after - 1], self._edges[after]), (0, len(self.lines))):
            if part not in self._searched:
                self._searched[part] = self._search(*part)
            if (found := self._searched[part]) is not None:
                return found[at]
        return None

    def _search(self, first: int, last: int) -> _ByLine | None:
        lines = self.lines[first:last]
        text = "\n".join(lines) + "\n"
        found = in_configuration(text) if self._is_hcl else in_documents(text)
        if found is None:
            return None
        starts = [0, *accumulate(len(line) + 1 for line in lines)]
        table: _ByLine = defaultdict(list)
        for start, end, is_secret in by_line(text, found):
            at = bisect_right(starts, start) - 1
            table[first + at].append(TextRange(start - starts[at], end - starts[at], is_secret))
        return table


def source_of(path: str, reader: Reader) -> QuotableFile:
    def read() -> QuotableFile:
        name = Path(path).name
        # Any line of a variable file or a state may be a secret.
        if not path or ".tfvars" in name or ".tfstate" in name:
            return QuotableFile("", name)
        try:
            return QuotableFile(reader.read_text(Path(path)), name)
        except InputError:
            return QuotableFile("", name)

    return reader.decoded(("quotable", path), read)
