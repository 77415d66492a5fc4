"""What a resource waits for, by its type and its settings."""

from __future__ import annotations

import re

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.objects import SECRET
from tfk8s_doctor.kube.waits.fields import each, text
from tfk8s_doctor.kube.waits.references import CLAIM, ROLLS_OUT, TOKEN_TYPE, has_pods, pod_of
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import NULL, Map, Null, Value
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.plan.instance import Instance, switch

TIMED_OUT = "context deadline exceeded"
HOOK_TIMED_OUT = "timed out waiting for the condition"
ROLLOUT = "Waiting for rollout to finish"
_ROLLOUT = ("wait_for_rollout", ROLLOUT)
# The argument that is on by default, and the words of the time-out.
_TYPED = {
    "DaemonSet": _ROLLOUT,
    "Deployment": _ROLLOUT,
    "StatefulSet": ("wait_for_rollout", "is not finished rolling out"),
    "Job": ("wait_for_completion", "is not in complete state"),
    "PersistentVolumeClaim": ("wait_until_bound", TIMED_OUT),
    "Secret": ("wait_for_service_account_token", "secrets not found"),
}
_READY_CONDITIONS = {"Deployment": "Available", "Job": "Complete", "Pod": "Ready"}
_READY_PHASES = {"PersistentVolumeClaim": "Bound", "Pod": "Running"}
_READY_COUNTS = ("status.readyReplicas", "status.availableReplicas", "status.succeeded")
_AMOUNT = lazy_pattern(r"(\d{1,9})(%?)", re.ASCII)


class Wait(NamedTuple):
    """A resource does not end until one of its objects is ready."""

    says: str  # Terraform's words when it gives up
    argument: str = ""  # which switches it off
    doubts: tuple[str, ...] = ()


def is_on(resource: Instance, argument: str) -> bool | None:
    """A switch that is on by default."""
    value = resource.argument(argument)
    return True if isinstance(value, Null) else switch(value)


def release_waits(resource: Instance) -> bool | None:
    waits, atomic = is_on(resource, "wait"), switch(resource.argument("atomic"))
    return waits or atomic or (None if None in (waits, atomic) else False)


def awaits_deletion(obj: KubeObject) -> bool | None:
    if obj.applier.is_release:
        return is_on(obj.resource, "wait")
    return switch(obj.resource.argument("wait")) if obj.applier.reads_at_apply else True


def wait_block(resource: Instance) -> Value:
    """A manifest's, in either spelling."""
    for name in ("wait_for", "wait"):
        given = resource.argument(name)
        if not isinstance(block := given if isinstance(given, Map) else dig(given, 0), Null):
            return block
    return NULL


def wait_of(obj: KubeObject) -> Wait | None:
    """When the object is applied. None if it is not waited for, or has nothing to wait for."""
    if obj.gvk is None or obj.gvk.kind == "CronJob":
        return None
    kind = obj.gvk.kind
    if obj.applier.plans_with_cluster:
        wait = _of_manifest(obj, kind)
    elif not (has_pods(obj.gvk) or obj.gvk in (CLAIM, SECRET)):
        return None
    elif obj.applier.is_release:
        wait = _of_chart(obj, kind)
    elif obj.applier.has_body:
        wait = _if_on(obj, "wait_for_rollout", TIMED_OUT) if kind in ROLLS_OUT else None
        if wait and kind != "Deployment":
            wait = _doubted(wait, f"not every kubectl provider waits for a {kind}")
    else:
        wait = _of_typed(obj, kind)
    if wait is None or (has_pods(obj.gvk) and not runs_pods(obj)):
        return None
    if kind == "DaemonSet":
        return _doubted(wait, "a DaemonSet that selects no node is ready at once")
    if has_pods(obj.gvk) and text(obj.body, "spec", "replicas") is None:
        return _doubted(wait, "it may have no replicas")
    return wait


def runs_pods(obj: KubeObject) -> bool:
    stopped = {"replicas": "0", "parallelism": "0", "suspend": "true", "paused": "true"}
    return all(text(obj.body, "spec", field) != value for field, value in stopped.items())


def is_new(inventory: Inventory, obj: KubeObject) -> bool:
    """Whether the next apply is the first to create the object."""
    if obj.resource.is_new or not obj.is_rendered:
        return obj.resource.is_new or inventory.makes_another(obj)
    is_added = inventory.chart_history.is_whole(obj.address) and obj.before is None
    return bool(obj.resource.pending) and is_added and not obj.is_passed_over


def starts_anew(obj: KubeObject) -> bool | None:
    """Whether the next apply creates the object, or new pods of it."""
    resource = obj.resource
    if not resource.pending or (obj.is_rendered and obj.is_passed_over):
        return False
    if resource.action in ("create", "replace") or obj.origin.hooks:
        return True
    if isinstance(obj.body_before, Null) or not has_pods(obj.gvk):
        return None if obj.is_rendered and obj.before is None else False
    if obj.is_rendered or obj.applier.reads_at_apply:
        return pod_of(obj.gvk, obj.body) != pod_of(obj.gvk, obj.body_before)
    # A state holds the server's defaults too, which the change has left out.
    return any("template" in path for path in resource.change.paths)


def step_of(obj: KubeObject) -> tuple[int, int]:
    """When Helm gets to it: crds/, the hooks before, the templates, and the hooks after."""
    is_install = obj.resource.action in ("create", "replace")
    event = "install" if is_install else "upgrade"
    if not obj.origin.hooks:
        return (0 if obj.origin.in_crds_folder or not obj.is_rendered else 2), 0
    weight = text(obj.body, "metadata", "annotations", "helm.sh/hook-weight") or ""
    is_number = re.fullmatch(r"[-+]?\d{1,18}", weight, re.ASCII)
    return (1 if f"pre-{event}" in obj.origin.hooks else 3), int(weight) if is_number else 0


def _doubted(wait: Wait, doubt: str) -> Wait:
    return wait._replace(doubts=(*wait.doubts, doubt))


def _if(waits: bool | None, argument: str, says: str) -> Wait | None:
    doubts = (f"we cannot see {argument}",) if waits is None else ()
    return None if waits is False else Wait(says, argument, doubts)


def _if_on(obj: KubeObject, argument: str, says: str) -> Wait | None:
    return _if(is_on(obj.resource, argument), argument, says)


def _of_typed(obj: KubeObject, kind: str) -> Wait | None:
    if kind == "Pod":
        return Wait(TIMED_OUT) if isinstance(obj.resource.argument("target_state"), Null) else None
    if kind not in _TYPED or (kind == "Secret" and text(obj.body, "type") != TOKEN_TYPE):
        return None
    return _if_on(obj, *_TYPED[kind])


def _of_chart(obj: KubeObject, kind: str) -> Wait | None:
    if obj.origin.hooks:
        return Wait(HOOK_TIMED_OUT) if kind in ("Job", "Pod") else None
    strategy = text(obj.body, "spec", "updateStrategy", "type")
    if kind in ("Secret", "ReplicaSet", "ReplicationController") or strategy == "OnDelete":
        return None
    if kind == "Job" and not switch(obj.resource.argument("wait_for_jobs")):
        return None
    if kind == "Deployment" and _may_have_none_ready(obj.body):
        return None
    return _if(release_waits(obj.resource), "wait", TIMED_OUT)


def _of_manifest(obj: KubeObject, kind: str) -> Wait | None:
    block = wait_block(obj.resource)
    if isinstance(block, Null):
        return None
    wait = Wait("Operation timed out")
    if switch(dig(block, "rollout")):
        return wait if kind in ROLLS_OUT else None
    if obj.resource.action == "update":  # what it waits for may hold still
        return None
    if conditions := list(each(block, "condition", "*")):
        wanted = _READY_CONDITIONS.get(kind, "Ready"), "True"
        is_ready = wanted in [(text(one, "type"), text(one, "status")) for one in conditions]
        is_lax = kind == "Deployment" and _may_have_none_ready(obj.body)
        return wait if is_ready and not is_lax else None
    fields = dig(block, "fields")
    counts = (text(fields, name) or "" for name in _READY_COUNTS)
    is_phase = kind in _READY_PHASES and text(fields, "status.phase") == _READY_PHASES[kind]
    return wait if is_phase or any(c.isdecimal() and c.strip("0") for c in counts) else None


def _may_have_none_ready(deployment: Value) -> bool:
    """It counts as available with all but `maxUnavailable` of its replicas."""
    replicas = text(deployment, "spec", "replicas") or "1"
    rolling = dig(deployment, "spec", "strategy", "rollingUpdate")
    amount = _AMOUNT.fullmatch(text(rolling, "maxUnavailable") or "25%")
    if text(rolling, "maxUnavailable") is None or not amount or not _AMOUNT.fullmatch(replicas):
        return True
    wanted = int(replicas.rstrip("%"))
    unavailable = int(amount[1]) * wanted // 100 if amount[2] else int(amount[1])
    if text(rolling, "maxSurge") in ("0", "0%"):
        unavailable = max(unavailable, 1)
    return unavailable >= wanted
