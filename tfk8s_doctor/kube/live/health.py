"""Asks a cluster for its storage, and for the webhooks and APIs that nothing serves."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tfk8s_doctor.kube.live import lookups
from tfk8s_doctor.kube.live.api import Api, Document, Limits, mapping_at, mappings_at, text_at
from tfk8s_doctor.kube.live.discovery import Resource
from tfk8s_doctor.kube.live.errors import RequestFailed
from tfk8s_doctor.kube.live.owners import printable
from tfk8s_doctor.kube.live.stalls import Stalls
from tfk8s_doctor.kube.objects import GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.views.health import (
    DeadBackend,
    Health,
    HealthQuestions,
    Storage,
    StorageClass,
    Topic,
)
from tfk8s_doctor.kube.waits.references import SERVICE, STORAGE_CLASS, VOLUME
from tfk8s_doctor.kube.waits.storage import DEFAULT_MARKS
from tfk8s_doctor.kube.waits.webhooks import CONFIGURATIONS

_CLASSES = Resource(STORAGE_CLASS, "storageclasses", False)
_VOLUMES = Resource(VOLUME, "persistentvolumes", False)
_SERVICES = Resource(SERVICE, "services", True)
_SLICES = Resource(
    GroupVersionKind("discovery.k8s.io", "v1", "EndpointSlice"), "endpointslices", True
)
_APIS = Resource(
    GroupVersionKind("apiregistration.k8s.io", "v1", "APIService"), "apiservices", False
)
_KEPT = ("name", "rules", "objectSelector", "namespaceSelector")


class LiveHealth:
    def __init__(
        self,
        answers: Health,
        limits: Limits,
        each: Callable[[Iterable[Any], Callable[[Any], Any]], dict[Any, Any]],
        resource_of: Callable[[GroupVersionKind], object],
    ) -> None:
        self._answers = answers
        self._limits = limits
        self._each = each
        self._resource_of = resource_of
        self._asked: set[Topic] = set()

    def fetch(self, api: Api, questions: HealthQuestions) -> None:
        answers, new = self._answers, questions.topics - self._asked
        self._asked |= new
        if "storage" in new:
            answers.storage = self._storage(api)
        if "webhooks" in new:
            answers.webhooks = tuple(sorted(self._dead_webhooks(api)))
        if "api-services" in new:
            answers.api_services = tuple(sorted(self._dead_apis(api)))
        stalls = Stalls(api, self._limits, self._resource_of)
        answers.stalls |= {ref: stalls.of(ref) for ref in questions.stalled - answers.stalls.keys()}

    def _storage(self, api: Api) -> Storage | None:
        classes = lookups.list_objects(api, _CLASSES, None, self._limits)
        volumes = classes is not None and lookups.list_objects(api, _VOLUMES, None, self._limits)
        if classes is None or not isinstance(volumes, list):
            return None
        free = (one for one in volumes if text_at(one, "status", "phase") != "Bound")
        return Storage(
            tuple(sorted(map(_storage_class, classes))),
            tuple(sorted({printable(text_at(one, "spec", "storageClassName")) for one in free})),
        )

    def _dead_webhooks(self, api: Api) -> Iterator[DeadBackend]:
        resources = [Resource(gvk, f"{gvk.kind.lower()}s", False) for gvk in CONFIGURATIONS]
        listed = self._each(resources, lambda r: lookups.list_objects(api, r, None, self._limits))
        webhooks = [
            (text_at(configuration, "metadata", "name"), webhook, _service(webhook, "clientConfig"))
            for configurations in listed.values()
            for configuration in configurations or ()
            for webhook in mappings_at(configuration, "webhooks")
            if text_at(webhook, "failurePolicy") == "Fail" and not webhook.get("matchConditions")
        ]
        services = {ref for _, _, ref in webhooks if not lookups.unaddressable(ref, True)}
        gone = self._each(services, lambda ref: self._is_gone(api, ref))
        for name, webhook, ref in webhooks:
            if gone.get(ref) is not None:
                kept = json.dumps({key: webhook[key] for key in _KEPT if key in webhook})
                yield _dead(name, ref, gone[ref])._replace(webhook=kept)

    def _is_gone(self, api: Api, ref: ObjectRef) -> bool | None:
        """False for a Service with no ready pod. None if it answers, or may."""
        service = api.get(_SERVICES.path(ref.namespace, ref.name), topic=_SERVICES.name)
        if isinstance(service, RequestFailed):
            return service.status == 404 or None
        if not mapping_at(service, "spec", "selector"):
            return None
        selector = f"kubernetes.io/service-name={ref.name}"
        slices = lookups.list_objects(api, _SLICES, ref.namespace, self._limits, selector)
        endpoints = (one for item in slices or () for one in mappings_at(item, "endpoints"))
        is_ready = any(mapping_at(one, "conditions").get("ready") is not False for one in endpoints)
        return None if slices is None or is_ready else False

    def _dead_apis(self, api: Api) -> Iterator[DeadBackend]:
        for item in lookups.list_objects(api, _APIS, None, self._limits) or ():
            for condition in mappings_at(mapping_at(item, "status"), "conditions"):
                if (condition.get("type"), condition.get("status")) == ("Available", "False"):
                    is_gone = condition.get("reason") == "ServiceNotFound"
                    yield _dead(text_at(item, "metadata", "name"), _service(item, "spec"), is_gone)


def _storage_class(item: Document) -> StorageClass:
    return StorageClass(
        printable(text_at(item, "metadata", "name")),
        any(text_at(item, "metadata", "annotations", mark) == "true" for mark in DEFAULT_MARKS),
        text_at(item, "volumeBindingMode") == "WaitForFirstConsumer",
    )


def _service(holder: Document, key: str) -> ObjectRef:
    service = mapping_at(holder, key, "service")
    return ObjectRef(SERVICE, text_at(service, "namespace"), text_at(service, "name"))


def _dead(name: str, service: ObjectRef, is_gone: bool) -> DeadBackend:
    namespace = printable(service.namespace or "")
    return DeadBackend(printable(name), namespace, printable(service.name), is_gone)
