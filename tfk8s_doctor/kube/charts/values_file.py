"""Whether the provider can read a text as values. It stops at the end of the first document."""

from __future__ import annotations

from typing import Any

import yaml

from tfk8s_doctor.lang.values import String
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.span import Span

_Parser: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = ("", "~", "null", "Null", "NULL")


class ValuesFault(NamedTuple):
    reason: str  # it quotes nothing of the text, which may be secret
    span: Span | None = None


def values_fault(text: String) -> ValuesFault | None:
    top = None
    try:
        for event in yaml.parse(text.text, _Parser):
            if isinstance(event, yaml.DocumentEndEvent):
                break
            top = top or (event if isinstance(event, yaml.NodeEvent) else None)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line, column = (mark.line + 1, mark.column + 1) if mark else (1, 1)
        problem = (error.problem or "it is malformed").split("'")[0].strip()
        if "".join(text.text.split("\n")[line - 1 : line]).lstrip(" ").startswith("\t"):
            problem = "a tab cannot indent"
        if text.lines is None:
            return ValuesFault(f"its line {line} does not parse as YAML ({problem})")
        return ValuesFault(f"it does not parse as YAML ({problem})", text.lines.span(line, column))
    except (yaml.YAMLError, UnicodeError):
        return None  # it may be encrypted in this checkout
    if isinstance(top, yaml.SequenceStartEvent):
        return ValuesFault("it is a list, and not a mapping")
    if isinstance(top, yaml.ScalarEvent) and (top.style or top.value not in _NULLS):
        return ValuesFault("it is plain text, and not a mapping (a colon needs a space after it)")
    return None
