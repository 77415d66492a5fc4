"""The baseline file: findings that a team has accepted, so that only new ones fail."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeAlias
from unicodedata import normalize

from tfk8s_doctor.engine.result import Diagnostic
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.findings import SEVERITIES
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.system.reader import Reader

FORMAT = "tfk8s-doctor-baseline"
FORMAT_VERSION = 1
_KEY = lazy_pattern(r'\["((?:[^"\\]|\\.)*)"\]')
_LONGEST_PLAIN_KEY = 200


class BaselineEntry(NamedTuple):
    """It holds no position and no message, so it outlives moved lines and new wording."""

    root: str
    address: str
    rule: str
    severity: str
    line_digest: str  # tells apart two findings of one rule in one object


Baseline: TypeAlias = Counter[BaselineEntry]


def entry_for(finding: Diagnostic, root: str) -> BaselineEntry:
    """`finding` has been quoted, so its line is masked."""
    line = "".join((finding.primary.source or "").split())
    address = _KEY.sub(_short_key, finding.address)
    digest = _digest(re.sub(r"\*+", "*", line))
    return _composed(root, address, finding.rule, finding.severity, digest)


def new_findings(findings: Sequence[Diagnostic], root: str, baseline: Baseline) -> list[Diagnostic]:
    """An entry hides as many findings as it counts, and none that has grown more severe."""
    spent: Baseline = Counter()
    new = []
    for finding in findings:
        entry = entry_for(finding, root)
        severities = SEVERITIES[SEVERITIES.index(finding.severity) :: -1]
        candidates = (entry._replace(severity=severity) for severity in severities)
        if known := next((one for one in candidates if spent[one] < baseline[one]), None):
            spent[known] += 1
        else:
            new.append(finding)
    return new


def baseline_text(baseline: Baseline) -> str:
    """One entry a line, in order, so that a change reads well in a diff."""
    rows = [json.dumps(one._asdict() | {"count": baseline[one]}) for one in sorted(baseline)]
    listed = "[\n" + ",\n".join(f"    {row}" for row in rows) + "\n  ]" if rows else "[]"
    head = f'  "format": "{FORMAT}",\n  "format_version": {FORMAT_VERSION},'
    return f'{{\n{head}\n  "findings": {listed}\n}}\n'


def read_baseline(path: Path, reader: Reader) -> Baseline:
    where = Span(str(path))
    if not reader.exists(path, follow=True):
        raise InputError("there is no baseline here; `check --write-baseline` writes one", where)
    try:
        document = json.loads(text := reader.read_text(path))
    except json.JSONDecodeError as error:
        why = "it holds a merge conflict" if "\n<<<<<<<" in text else "it is not valid JSON"
        where = Span(str(path), error.lineno, error.colno, error.lineno, error.colno)
        raise InputError(f"this baseline cannot be read: {why}", where) from None
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError("this is not a baseline that `check --write-baseline` wrote", where)
    version = document.get("format_version")
    if type(version) is int and version > FORMAT_VERSION:
        message = f"this baseline has format {version}, and this release reads {FORMAT_VERSION}"
        raise InputError(f"{message}: upgrade tfk8s-doctor", where)
    if version != FORMAT_VERSION or not isinstance(document.get("findings"), list):
        raise InputError('this baseline lacks a valid "format_version" or "findings"', where)
    return _entries(document["findings"], text, str(path))


def _entries(rows: Iterable[Any], text: str, path: str) -> Baseline:
    baseline: Baseline = Counter()
    for number, row in enumerate(rows, 1):
        row = row if isinstance(row, dict) else {}
        wrong = [key for key in BaselineEntry._fields if not isinstance(row.get(key), str)]
        wrong += ["severity"] * (row.get("severity") not in SEVERITIES)
        wrong += ["count"] * (type(row.get("count")) is not int or row["count"] < 1)
        if wrong:
            starts = [found.start() for found in re.finditer(r'\{\s*"', text)]  # of each object
            line = text.count("\n", 0, starts[min(number, len(starts) - 1)]) + 1
            where = Span(path, line, 1, line, 1)
            raise InputError(f'finding {number} of this baseline lacks a valid "{wrong[0]}"', where)
        baseline[_composed(*(row[key] for key in BaselineEntry._fields))] += row["count"]
    return baseline


def _composed(*fields: str) -> BaselineEntry:
    """macOS may spell a folder's accents as separate characters."""
    return BaselineEntry(*(normalize("NFC", text) for text in fields))


def _short_key(key: re.Match[str]) -> str:
    """`for_each` over split YAML makes a whole document the key."""
    is_document = "\\n" in key[1] or len(key[1]) > _LONGEST_PLAIN_KEY
    return f'["sha256:{_digest(key[1])}"]' if is_document else key[0]


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:12]
