"""Amounts of CPU, memory and the like: of a container, in a quota, and in a LimitRange."""

from __future__ import annotations

import math
from itertools import combinations

from tfk8s_doctor.kube.builtin.spelling import near_name
from tfk8s_doctor.kube.validation.field import Field
from tfk8s_doctor.kube.validation.names import QUALIFIED_NAME

_OF_CONTAINERS = ("cpu", "memory", "ephemeral-storage")
_COUNTS = """pods services replicationcontrollers resourcequotas secrets configmaps
    persistentvolumeclaims services.nodeports services.loadbalancers""".split()
_OF_QUOTAS = (
    *_OF_CONTAINERS,
    *(f"{side}.{name}" for side in ("requests", "limits") for name in _OF_CONTAINERS),
    *("storage", "requests.storage", *_COUNTS),
)
_RISING = ("min", "defaultRequest", "default", "max")


def _amounts(amounts: Field, standard: tuple[str, ...]) -> None:
    _names(amounts, standard)
    for name, entry in amounts.entries.items():
        if (entry.amount or 0) < 0:
            entry.refuse(f"is {entry.shown}, and must be at least 0", "Change it to fit.")
        elif (name in _COUNTS or _is_extended(name)) and _milli(entry) % 1000:
            entry.refuse(f"is {entry.shown}, and must be whole", "Round it.", "must be an integer")


def _names(amounts: Field, standard: tuple[str, ...]) -> None:
    for name, entry in amounts.entries.items():
        entry.expect_key(QUALIFIED_NAME)
        is_open = "/" in name or name.removeprefix("requests.").startswith("hugepages-")
        if not is_open and name not in standard and not entry.unseen:
            meant = near_name(name, standard, 0.7)
            entry.refuse(
                "is not a resource that Kubernetes knows",
                f"Rename it to {meant}." if meant else 'Give it a domain: "example.com/name".',
                "must be a standard resource type or fully qualified",
            )


def _milli(quantity: Field) -> int:
    """The server rounds each amount in a list of resources up to thousandths."""
    return math.ceil((quantity.amount or 0) * 1000)


def _is_above(one: Field, other: Field) -> bool:
    return one.amount is not None and other.amount is not None and _milli(one) > _milli(other)


def _is_extended(name: str) -> bool:
    return "/" in name and "kubernetes.io/" not in name and not name.startswith("requests.")


def check_resources(container: Field) -> None:
    resources = container["resources"]
    _amounts(resources["limits"], _OF_CONTAINERS)
    _amounts(resources["requests"], _OF_CONTAINERS)
    for name, request in resources["requests"].entries.items():
        limit = resources["limits"][name]
        if _is_above(request, limit):
            request.refuse(
                f"is {request.shown}, which is above its limit of {limit.shown}",
                "Lower the request, or raise the limit.",
                f"must be less than or equal to {name} limit",
            )
        elif _is_extended(name) and request.present and (limit.absent or _is_above(limit, request)):
            problem = "must have an equal limit, since this resource cannot be overcommitted"
            request.refuse(problem, "Set the limit to the same amount.", kind="missing")


def _limit(limit: Field) -> None:
    kind = limit["type"].text
    if "/" not in kind:
        limit["type"].expect_one_of("Container", "Pod", "PersistentVolumeClaim")
    for name in (*_RISING, "maxLimitRequestRatio"):
        if kind == "Pod" and name.startswith("default") and limit[name].filled:
            limit[name].forbid("with the type Pod")
        _names(limit[name], _OF_CONTAINERS if kind in ("Container", "Pod") else _OF_QUOTAS)
    for lower, higher in combinations(_RISING, 2):
        for key, entry in limit[lower].entries.items():
            if _is_above(entry, limit[higher][key]):
                problem = f"is {entry.shown}, which is above {higher}"
                entry.refuse(problem, "Keep min, defaultRequest, default and max in that order.")


CHECKS = {
    "core.v1.ResourceQuotaSpec": lambda spec: _amounts(spec["hard"], _OF_QUOTAS),
    "core.v1.LimitRangeItem": _limit,
}
