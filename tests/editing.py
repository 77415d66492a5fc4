"""Applies the edits of findings, as a user would."""

from pathlib import Path


def edited(findings, name="main.tf"):
    edits = {edit for finding in findings for edit in finding.edits}
    assert edits and {Path(edit.span.path).name for edit in edits} == {name}
    text = Path(next(iter(edits)).span.path).read_text()
    starts = [0, *(at + 1 for at, character in enumerate(text) if character == "\n")]

    def cut(span):
        ends = (span.line, span.column), (span.end_line, span.end_column)
        return slice(*(starts[line - 1] + column - 1 for line, column in ends))

    result = text
    for span, parts in sorted(edits, key=lambda edit: edit.span, reverse=True):
        new = "".join(part if isinstance(part, str) else text[cut(part.span)] for part in parts)
        result = result[: cut(span).start] + new + result[cut(span).stop :]
    return result
