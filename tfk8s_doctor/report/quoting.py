"""Fills labels with their source lines, rid of secrets, and makes their paths relative."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from tfk8s_doctor.hcl.source import read_text
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.secrecy import looks_secret
from tfk8s_doctor.remedy.stages import Sequence

LONGEST_QUOTED_LINE = 2000
_SHORTEST_SECRET_IN_PROSE = 8  # a shorter one is too likely to be a word of our own
_STRING = r'"(?:[^"\\]|\\.)*"'
_PAIR = re.compile(
    rf"""(?<![\w.-])([\w.-]+)["']?\s*(?:=\s*({_STRING})|:\s*({_STRING}|[^\s{{\[$].*))"""
)
_NAMED_VALUE = re.compile(rf"""name\W{{1,6}}([\w.-]+)\W{{1,6}}value\s*[=:]\s*({_STRING}|\w\S*)""")
_URL_PASSWORD = re.compile(r"://[^/\s:@]+:([^/\s@$]+)@")
_DOCUMENT_AS_KEY = re.compile(r'\["(?:[^"\\]|\\[^n])*\\n(?:[^"\\]|\\.)*"\]')


class Quoter:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._secrets = sorted(secrets, key=lambda secret: (-len(secret), secret))
        self._long_secrets = [s for s in self._secrets if len(s) >= _SHORTEST_SECRET_IN_PROSE]
        self._files: dict[str, list[str]] = {}
        self._labels: dict[Label, Label] = {}

    def finding(self, finding: Finding, root: str) -> Finding:
        return replace(
            finding,
            root=root,
            address=self.address(finding.address),
            message=self.prose(finding.message),
            advice=self.prose(finding.advice),
            terraform_says=self.prose(finding.terraform_says),
            replacement=finding.replacement and self.prose(finding.replacement),
            primary=self.label(finding.primary),
            related=tuple(map(self.label, dict.fromkeys(finding.related))),
        )

    def sequence(self, sequence: Sequence, root: str) -> Sequence:
        loops = (replace(loop, edge=loop.edge and self.label(loop.edge)) for loop in sequence.loops)
        remaining = (self.finding(finding, root) for finding in sequence.remaining)
        return replace(sequence, loops=tuple(loops), remaining=tuple(remaining))

    def address(self, address: str) -> str:
        """`for_each` over split YAML makes a whole document, perhaps a Secret, the key."""
        return _DOCUMENT_AS_KEY.sub(lambda key: _masked(key[0], self._secrets), address)

    def prose(self, text: str) -> str:
        return _masked(self.address(text), self._long_secrets)

    def label(self, label: Label) -> Label:
        if label not in self._labels:
            span = label.span
            lines = self._lines(span.path)
            source = (
                self._without_secrets(lines[span.line - 1]) if span.line <= len(lines) else None
            )
            path = os.path.relpath(span.path).replace(os.sep, "/") if span.path else ""
            self._labels[label] = Label(span._replace(path=path), self.prose(label.text), source)
        return self._labels[label]

    def _lines(self, path: str) -> list[str]:
        if path not in self._files:
            # Any line of a variable file may be a secret.
            quotable = path and not path.endswith((".tfvars", ".tfvars.json"))
            try:
                self._files[path] = read_text(Path(path)).split("\n") if quotable else []
            except InputError:
                self._files[path] = []
        return self._files[path]

    def _without_secrets(self, line: str) -> str | None:
        if len(line) > LONGEST_QUOTED_LINE:
            return None
        line = line.rstrip()
        guessed = [found[1] for found in _URL_PASSWORD.finditer(line)]
        for found in (*_PAIR.finditer(line), *_NAMED_VALUE.finditer(line)):
            value = found[found.lastindex or 2].strip('"')
            if looks_secret(found[1]) and value and not value.startswith("${"):
                guessed.append(value)
        return _masked(line, [*guessed, *self._secrets])


def _masked(text: str, secrets: Iterable[str]) -> str:
    """Keeps the length, so that columns hold. A short secret counts only as a whole word."""
    for secret in secrets:
        for spelling in {secret, secret.replace("\\", "\\\\").replace('"', '\\"')}:
            if spelling in text and len(spelling) >= _SHORTEST_SECRET_IN_PROSE:
                text = text.replace(spelling, "*" * len(spelling))
            elif spelling in text:
                word = rf"(?<![\w./-]){re.escape(spelling)}(?![\w./-])"
                text = re.sub(word, "*" * len(spelling), text)
    return text
