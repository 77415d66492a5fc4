"""A change of a workload's update strategy that trips over a default which the server stored."""

from __future__ import annotations

from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.kube.validation.apply_method import ApplyMethod
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import NULL, Map, String, Value, gaps

_DEPLOYMENT = GroupVersionKind("apps", "v1", "Deployment")
_STATEFUL_SET = GroupVersionKind("apps", "v1", "StatefulSet")


def strategy_with_leftover(
    gvk: GroupVersionKind, before: Value, after: Value, apply_method: ApplyMethod
) -> str | None:
    """The field of `spec` whose stored `rollingUpdate` stays, although its new type forbids one."""
    field = "strategy" if gvk == _DEPLOYMENT else "updateStrategy"
    old, new = dig(before, "spec", field), dig(after, "spec", field)
    is_seen = isinstance(before, Map) and isinstance(new, Map) and not gaps(old, new)
    if not is_seen or not isinstance(new, Map) or "rollingUpdate" in new.entries:
        return None
    was, written = dig(old, "type"), dig(old, "rollingUpdate")
    if gvk == _STATEFUL_SET:  # it gets the default only where the type is left out too
        is_left = was == written == NULL and dig(new, "type") == String("OnDelete")
    elif gvk == _DEPLOYMENT and was != String("Recreate") == dig(new, "type"):
        # A client's patch clears the whole block. The provider of manifests needs both its fields.
        has_both = NULL not in (dig(written, "maxSurge"), dig(written, "maxUnavailable"))
        is_owned = has_both if apply_method.converts else written != NULL
        is_left = apply_method.server_side and not is_owned
    else:
        is_left = False
    return field if is_left else None
