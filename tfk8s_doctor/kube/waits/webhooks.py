"""Admission webhooks that fail closed, and the requests that go to them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Literal, TypeAlias

from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.kube.waits.fields import each, text, texts
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Map, Null, Value

Operation: TypeAlias = Literal["CREATE", "UPDATE", "DELETE"]
# A label's value: empty if the object lacks the label, and None if we cannot tell.
Labels: TypeAlias = Callable[[str], str | None]

GROUP = "admissionregistration.k8s.io"
CONFIGURATIONS = (
    GroupVersionKind(GROUP, "v1", "MutatingWebhookConfiguration"),
    GroupVersionKind(GROUP, "v1", "ValidatingWebhookConfiguration"),
)


def failing_closed(configuration: Value) -> Iterator[Value]:
    """Its webhooks that refuse a request which their Service does not answer."""
    for webhook in each(configuration, "webhooks", "*"):
        has_service = isinstance(dig(webhook, "clientConfig", "service"), Map)
        if has_service and text(webhook, "failurePolicy") in ("", "Fail"):
            yield webhook


def covers(webhook: Value, operation: Operation, gvk: GroupVersionKind, namespaced: bool) -> bool:
    """By its rules alone."""
    kind = gvk.kind.lower()
    wanted: dict[str, set[str]] = {
        "operations": {operation},
        "apiGroups": {gvk.group},
        "apiVersions": {gvk.version},
        "resources": {"*/*", kind, f"{kind}s", f"{kind}es", f"{kind.removesuffix('y')}ies"},
    }
    return gvk not in CONFIGURATIONS and any(
        text(rule, "scope") in ("", "*", "Namespaced" if namespaced else "Cluster")
        and all({"*", *words}.intersection(texts(rule, key)) for key, words in wanted.items())
        for rule in each(webhook, "rules", "*")
    )


def picks(webhook: Value, labels: Labels, namespace_labels: Labels | None) -> bool:
    """Whether its selectors surely take an object, which may be outside namespaces."""
    return (
        not any(each(webhook, "matchConditions", "*"))
        and _selects(dig(webhook, "objectSelector"), labels)
        and (not namespace_labels or _selects(dig(webhook, "namespaceSelector"), namespace_labels))
    )


def _selects(selector: Value, labels: Labels) -> bool:
    return has_labels(dig(selector, "matchLabels"), labels) and all(
        _holds(one, labels) for one in each(selector, "matchExpressions", "*")
    )


def has_labels(wanted: Value, labels: Labels) -> bool:
    if not isinstance(wanted, Map):
        return isinstance(wanted, Null)
    return all(text(value) and text(value) == labels(key) for key, value in wanted.entries.items())


def labels_of(body: Value) -> Labels:
    labels = dig(body, "metadata", "labels")

    def label(key: str) -> str | None:
        is_empty = isinstance(labels, Map) and key in labels.entries and not text(labels, key)
        return None if is_empty else text(labels, key)

    return label


def _holds(expression: Value, labels: Labels) -> bool:
    key, values = text(expression, "key"), texts(expression, "values")
    value = labels(key) if key else None
    if value is None or None in values:
        return False
    is_among = bool(value) and value in values
    outcomes = {"In": is_among, "NotIn": not is_among, "Exists": value, "DoesNotExist": not value}
    return bool(outcomes.get(text(expression, "operator") or ""))
