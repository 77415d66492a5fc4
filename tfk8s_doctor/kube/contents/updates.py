"""What the server adds to an updated DaemonSet, against the provider's plan."""

from __future__ import annotations

from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.kube.updates.immutable import is_rewritten
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Map, Value

DAEMON_SET = GroupVersionKind("apps", "v1", "DaemonSet")


def counts_a_generation(gvk: GroupVersionKind, before: Value, after: Value) -> bool:
    """A DaemonSet counts its templates in its annotations, planned anew only if they change."""
    annotations = (dig(body, "metadata", "annotations") for body in (before, after))
    is_planned_anew = next(annotations) != next(annotations)
    return (
        gvk == DAEMON_SET
        and isinstance(before, Map)
        and not is_planned_anew
        and is_rewritten(gvk, before, after, "spec.template")
    )
