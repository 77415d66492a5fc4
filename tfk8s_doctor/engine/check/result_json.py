"""A masked outcome as JSON, for the cache. Only the records that are listed here can get in."""

from __future__ import annotations

from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

from tfk8s_doctor.engine.check.ignore_audit import Audit
from tfk8s_doctor.engine.check.outcome import MaskedOutcome, Wait
from tfk8s_doctor.engine.result import Diagnostic, EnvironmentResult, RootNeed, RootResult
from tfk8s_doctor.model.edits import Replacement
from tfk8s_doctor.model.findings import Label, Unchecked
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.remedy.invocation import Invocation
from tfk8s_doctor.remedy.stages.loops import Loop
from tfk8s_doctor.remedy.stages.planner import Sequence, Stage

_COLLECTIONS = (tuple, frozenset, dict)
_TYPES: tuple[Any, ...] = (
    *_COLLECTIONS,
    *(type(Path()), Span, Label, Replacement, Unchecked, Diagnostic, Loop, Stage, Sequence),
    *(Invocation, EnvironmentResult, RootNeed, RootResult, Audit, Wait, MaskedOutcome),
)
_TAGS = {kind: tag for tag, kind in enumerate(_TYPES)}


def encoded(item: Any) -> Any:
    """Raises KeyError for any other type."""
    if item is None or type(item) in (str, int, bool):
        return item
    tag = _TAGS[type(item)]
    if is_dataclass(item):
        return [tag, *(encoded(getattr(item, one.name)) for one in fields(item))]
    parts = item.items() if type(item) is dict else getattr(item, "parts", item)
    return [tag, *map(encoded, parts)]


def decoded(data: Any) -> Any:
    if type(data) is not list:
        return data
    kind, parts = _TYPES[data[0]], map(decoded, data[1:])
    if kind in _COLLECTIONS:
        return kind(parts)
    if hasattr(kind, "__dataclass_fields__"):
        return kind(**dict(zip(kind.__dataclass_fields__, parts, strict=True)))
    return kind(*parts)
