"""Edits for the near names that findings advise. They are guesses, so only a person makes them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tfk8s_doctor.engine.editor.outline import cursor_at
from tfk8s_doctor.engine.result import Diagnostic
from tfk8s_doctor.hcl.source import Source, Splice
from tfk8s_doctor.kube.builtin.spelling import near_name
from tfk8s_doctor.model.span import Span

_NAME = r"[\w./-]*\w"
_KEY_MEANT = re.compile(rf"\b[Rr]ename (?:it|'{_NAME}') to ({_NAME})\.")
_VALUE_MEANT = re.compile(rf'^(?:Write|Did you mean) "({_NAME})"[.?]')
_KIND_MEANT = re.compile(rf"^(?:Did you mean|Use) ([A-Z]\w+) \(({_NAME})\)[?,]")
_KEY = re.compile(rf"""({_NAME})["']?[ \t]*[=:]""")
_VALUE = re.compile(r"([\w-]+)(?![\w-]|[\"']?[ \t]*[=:])")
_LIKENESS = 0.6  # the lowest with which a rule advises a name


def guess(finding: Diagnostic, source: Source, span: Span) -> tuple[str, list[Splice]] | None:
    """A title and the edit, if what is misspelt is written at this one of the finding's places."""
    if kind := _KIND_MEANT.search(finding.advice):
        splices = list(_other_kind(source, span, {"apiVersion": kind[2], "kind": kind[1]}))
        return (f"Change to {kind[1]} ({kind[2]})", splices) if splices else None
    if meant := _KEY_MEANT.search(finding.advice):
        words, above = _KEY, 1  # in YAML, a value may start below its key
    elif meant := _VALUE_MEANT.search(finding.advice):
        words, above = _VALUE, 0
    else:
        return None
    said = set(re.findall(r"[\w-]+", f"{finding.message} {finding.advice}"))
    at = source.extent(span)[0]
    start, end = source.line(max(span.line - above, 1))[0], source.line(span.end_line + 1)[0]
    near = [
        found
        for found in words.finditer(source.text, start, end)
        if found[1] != meant[1]
        and said.issuperset(re.findall(r"[\w-]+", found[1]))
        and near_name(found[1], [meant[1]], _LIKENESS)
    ]
    if not near:
        return None
    written = min(near, key=lambda found: abs(found.start() - at))
    return f"Change {written[1]} to {meant[1]}", [Splice(*written.span(1), meant[1])]


def _other_kind(source: Source, span: Span, meant: dict[str, str]) -> Iterator[Splice]:
    start, end = source.line(span.line)[0], source.line(span.end_line + 1)[0]
    key = re.compile(r"\b(?:apiVersion|kind)\b").search(source.text, start, end)
    cursor = key and cursor_at(source.path, source.text, key.start())
    manifest = cursor.manifest if cursor else None
    words = [manifest.literal(name) for name in meant] if manifest else []
    for word, text in zip(words, meant.values(), strict=False) if all(words) else ():
        if word and word.text != text:
            yield Splice(word.start, word.end, text)
