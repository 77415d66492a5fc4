"""What in a cluster would hold a run up, or has."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import field
from typing import Any, Literal, TypeAlias

from tfk8s_doctor.kube.objects import ObjectRef
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple

Topic: TypeAlias = Literal["storage", "webhooks", "api-services"]
Cause: TypeAlias = Literal[
    "placement", "admission", "image", "configuration", "volume", "crash", "probe", "address",
    "finalizer", "condition",
]  # fmt: skip


class StorageClass(NamedTuple):
    name: str
    is_default: bool
    waits_for_consumer: bool


class Storage(NamedTuple):
    classes: tuple[StorageClass, ...]
    free: tuple[str, ...]  # the classes of the volumes that no claim has; "" for none


class DeadBackend(NamedTuple):
    """A webhook that fails closed or an APIService, whose Service does not answer."""

    name: str  # of the webhook configuration or the APIService
    namespace: str
    service: str
    is_gone: bool  # otherwise it has no ready pod
    webhook: str = ""  # JSON: its name, rules and selectors


class Stall(NamedTuple):
    """Why an object is not ready, or not gone."""

    subject: str  # 'the Deployment "web"'
    cause: Cause
    says: str


@fast_dataclass(frozen=False)
class HealthQuestions:
    topics: set[Topic] = field(default_factory=set)
    stalled: set[ObjectRef] = field(default_factory=set)  # a release stands for its objects


@fast_dataclass(frozen=False)
class Health:
    """The answers. What the cluster would not list is None, or empty."""

    storage: Storage | None = None
    webhooks: tuple[DeadBackend, ...] = ()
    api_services: tuple[DeadBackend, ...] = ()
    stalls: dict[ObjectRef, tuple[Stall, ...]] = field(default_factory=dict)


def health_record(health: Health, questions: HealthQuestions) -> dict[str, Any]:
    """For a snapshot, which holds no stalls."""
    answers: dict[Topic, Any] = {
        "storage": health.storage,
        "webhooks": health.webhooks,
        "api-services": health.api_services,
    }
    return {topic: answers[topic] for topic in questions.topics if answers[topic]}


def health_of(record: Mapping[str, Any]) -> Health:
    """Raises TypeError or ValueError for a damaged record."""

    def dead(topic: Topic) -> tuple[DeadBackend, ...]:
        return tuple(
            DeadBackend(str(name), str(space), str(service), bool(gone), hook and normal(hook))
            for name, space, service, gone, hook in record.get(topic, ())
        )

    def normal(text: str) -> str:
        return json.dumps(json.loads(text))

    health = Health(None, dead("webhooks"), dead("api-services"))
    if "storage" in record:
        classes, free = record["storage"]
        health.storage = Storage(
            tuple(StorageClass(str(name), bool(one), bool(other)) for name, one, other in classes),
            tuple(map(str, free)),
        )
    return health
