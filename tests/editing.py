"""Applies the edits of findings, without trying them first."""

from pathlib import Path

from tfk8s_doctor.hcl.source import Source


def edited(findings, name="main.tf"):
    edits = dict.fromkeys(edit for finding in findings for edit in finding.edits)
    assert edits and {Path(edit.span.path).name for edit in edits} == {name}
    path = Path(next(iter(edits)).span.path)
    source = Source(path, path.read_bytes())
    edited = source.edited([one for edit in edits for one in source.splices(edit)])
    return source.tidied(edited).decode()
