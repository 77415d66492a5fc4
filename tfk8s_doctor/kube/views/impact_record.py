"""The answers about a change, as a snapshot holds them."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, get_args

from tfk8s_doctor.kube.objects import GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.views.health import health_of, health_record
from tfk8s_doctor.kube.views.impact import (
    ChangeImpact,
    Count,
    HeldObjects,
    Holder,
    ImpactQuestions,
    RefusedChange,
    StoredCrd,
    Transition,
    Update,
)


def record_of(impact: ChangeImpact, questions: ImpactQuestions) -> dict[str, Any]:
    """Pairs of a question and its answer, each a nest of lists."""

    def pairs(answers: Mapping[Any, Any], asked: Any) -> list[Any]:
        return sorted(([key, answers[key]] for key in asked if key in answers), key=json.dumps)

    return {
        "refused": pairs(impact.refused, questions.updates),
        "contents": pairs(impact.contents, questions.holders),
        "crds": pairs(impact.crds, questions.crds),
        **health_record(impact.health, questions.health),
    }


def impact_of(record: Mapping[str, Any]) -> ChangeImpact:
    """Raises TypeError or ValueError for a damaged record."""
    impact = ChangeImpact(health=health_of(record))
    for (ref, checksum), changes in record.get("refused", ()):
        impact.refused[Update(_ref(*ref), checksum)] = tuple(_change(*one) for one in changes)
    for holder, (counts, whole) in record.get("contents", ()):
        counted = tuple(Count(str(kind), int(number)) for kind, number in counts)
        impact.contents[Holder(*holder)] = HeldObjects(counted, bool(whole))
    for ref, crds in record.get("crds", ()):
        impact.crds[_ref(*ref)] = tuple(_crd(*one) for one in crds)
    return impact


def _ref(gvk: list[str], namespace: str | None, name: str) -> ObjectRef:
    return ObjectRef(GroupVersionKind(*gvk), namespace, name)


def _change(
    path: list[Any], transition: Transition, part: str, says: str, doubt: str | None, seen: bool
) -> RefusedChange:
    if transition not in get_args(Transition) or not all(isinstance(s, str | int) for s in path):
        raise ValueError
    return RefusedChange(tuple(path), transition, str(part), str(says), doubt and str(doubt), seen)


def _crd(group: str, kind: str, served: list[str], stored: list[str], kept: bool) -> StoredCrd:
    versions = (tuple(map(str, names)) for names in (served, stored))
    return StoredCrd(str(group), str(kind), next(versions), next(versions), bool(kept))
