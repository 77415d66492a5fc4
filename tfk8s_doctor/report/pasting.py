"""Puts the user's own expression where a rule's replacement only has a word for it."""

from __future__ import annotations

import re
from dataclasses import replace

from tfk8s_doctor.model.findings import Finding

_DECODED = re.compile(r"yamldecode\((.+)\)|yaml_body\s*=\s*(.+)")
_MANIFEST = re.compile(r"manifest\s*=\s*(.+)")


def ready_to_paste(finding: Finding) -> Finding:
    """For a quoted finding. An expression of several lines, or with a secret, keeps the word."""
    span, line, text = finding.primary.span, finding.primary.source, finding.replacement
    if text is None or line is None or span.end_line != span.line:
        return finding
    written = line[span.column - 1 : span.end_column - 1]
    if re.search(r"\*(?!\])", written):
        return finding
    if finding.rule == "multi-document-yaml" and (found := _DECODED.fullmatch(written)):
        text = text.replace("TEXT", found[1] or found[2])
    elif " in manifest :" in text and (found := _MANIFEST.fullmatch(written)):
        text = "manifest = " + text.replace(" in manifest :", f" in {found[1]} :")
    return replace(finding, replacement=text)
