"""Workloads, autoscalers and disruption budgets."""

from __future__ import annotations

import re
from dataclasses import replace

from tfk8s_doctor.kube.validation.field import Field
from tfk8s_doctor.kube.validation.keywords import DUPLICATE_KEY
from tfk8s_doctor.kube.validation.metadata import check_selector, unmet_label, unmet_part
from tfk8s_doctor.kube.validation.names import DNS_LABEL, DNS_SUBDOMAIN
from tfk8s_doctor.kube.validation.pods import check_pod
from tfk8s_doctor.model.patterns import lazy_pattern

_ALWAYS_VALIDATED = (("restartPolicy",), ("activeDeadlineSeconds",))
_PERCENT = lazy_pattern(r"([0-9]{1,9})%")
_METRICS = {
    "Resource": "resource",
    "ContainerResource": "containerResource",
    "Pods": "pods",
    "Object": "object",
    "External": "external",
}


_DESCRIPTORS = ("@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly")
_FIELDS = (
    ("minute", 0, 59, ""),
    ("hour", 0, 23, ""),
    ("day of the month", 1, 31, ""),
    ("month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    ("day of the week", 0, 6, "sun mon tue wed thu fri sat"),
)
_RANGE = lazy_pattern(
    r"(?:[*?](?:-[^/]*)?|\+?(\w{1,9})(?:-\+?(\w{1,9}))?)(?:/\+?(\d{1,9}))?", re.ASCII
)


def _long_running(workload: Field) -> None:
    spec = workload["spec"]
    selector, pod = spec["selector"], spec["template"]["spec"]
    if selector["matchLabels"].empty and selector["matchExpressions"].empty:
        selector["matchLabels"].lacks("Select a label that the pod template has.")
    check_selector(selector)
    _refuse_unmet(unmet_part(selector, spec["template"]["metadata"]["labels"]))
    pod["restartPolicy"].expect_one_of("Always")
    if pod["activeDeadlineSeconds"].present:
        pod["activeDeadlineSeconds"].forbid("in a pod that is meant to keep running")
    check_pod(pod, spec["volumeClaimTemplates"])


def _refuse_unmet(part: Field | None) -> None:
    if part is not None:
        part.refuse(
            "does not match spec.template.metadata.labels",
            "Give the pod template every label that the selector asks for.",
            "`selector` does not match template `labels`",
            kind="missing",
        )


def _deployment(deployment: Field) -> None:
    _long_running(deployment)
    strategy = deployment["spec"]["strategy"]
    strategy["type"].expect_one_of("RollingUpdate", "Recreate")
    rolling = strategy["rollingUpdate"]
    if strategy["type"].text == "Recreate" and rolling.present:
        rolling.forbid("with the type Recreate")
        return
    surge, unavailable = _share(rolling["maxSurge"], most=None), _share(rolling["maxUnavailable"])
    if surge == unavailable == 0:
        problem = "may not be 0 when maxSurge is 0"
        rolling["maxUnavailable"].refuse(problem, "Raise one of the two.", "may not be 0")


def _daemon_set(daemon_set: Field) -> None:
    _long_running(daemon_set)
    strategy = daemon_set["spec"]["updateStrategy"]
    strategy["type"].expect_one_of("RollingUpdate", "OnDelete")
    if strategy["type"].choice("RollingUpdate") == "RollingUpdate":
        surge, unavailable = (strategy["rollingUpdate"][k] for k in ("maxSurge", "maxUnavailable"))
        surges = 0 if surge.absent else _share(surge)
        stops = 1 if unavailable.absent else _share(unavailable)
        if surges is not None and stops is not None and bool(surges) == bool(stops):
            problem = "needs exactly one of maxSurge and maxUnavailable to be 0"
            advice = "By default maxSurge is 0, and maxUnavailable is 1."
            strategy["rollingUpdate"].refuse(problem, advice)


def _stateful_set(stateful_set: Field) -> None:
    _long_running(stateful_set)
    stateful_set["metadata"]["name"].expect(DNS_LABEL, since=31)
    spec = stateful_set["spec"]
    spec["podManagementPolicy"].expect_one_of("OrderedReady", "Parallel")
    for claim in spec["volumeClaimTemplates"]:
        claim["metadata"]["name"].require()
    strategy = spec["updateStrategy"]
    strategy["type"].expect_one_of("RollingUpdate", "OnDelete")
    if strategy["type"].text == "OnDelete" and strategy["rollingUpdate"].present:
        strategy["rollingUpdate"].forbid("with the type OnDelete")


def relax_stateful_set_refusals(stateful_set: Field) -> None:
    """Older servers take any pod and any claim in a StatefulSet, whose pods then never come."""
    spec, refusals = stateful_set["spec"], stateful_set.verdict.refusals
    claims = {claim["metadata"]["name"].text for claim in spec["volumeClaimTemplates"]} - {""}
    # A claim takes the place of the volume of its name.
    hidden = {one.path for one in spec["template"]["spec"]["volumes"] if one["name"].text in claims}
    for path, found in list(refusals.items()):
        is_template = path[1:3] == ("template", "spec") or path[1:2] == ("volumeClaimTemplates",)
        if (
            not is_template
            or found.kind not in ("invalid", "missing")
            or found.says == DUPLICATE_KEY
        ):
            continue
        if path[:5] in hidden:
            del refusals[path]
        elif path[3:] not in _ALWAYS_VALIDATED:
            refusals[path] = replace(found, since=34)


def _replication_controller(controller: Field) -> None:
    spec = controller["spec"]
    _refuse_unmet(unmet_label(spec["selector"], spec["template"]["metadata"]["labels"]))
    spec["template"]["spec"]["restartPolicy"].expect_one_of("Always")
    check_pod(spec["template"]["spec"])


def _share(field: Field, most: int | None = 100) -> int | float | None:
    """Checks a count or a percentage, and returns its number."""
    if not isinstance(field.data, str):
        return field.number
    if (percent := _PERCENT.fullmatch(field.text)) is None:
        advice = 'Write a number without quotes, or a percentage such as "25%".'
        problem = f"is {field.shown}, which is no percentage"
        field.refuse(problem, advice, "a valid percent string", alone=True)
        return None
    if most is not None and int(percent[1]) > most:
        field.refuse(f"is {field.shown}, and must be at most 100%", "Lower it.")
    return int(percent[1])


def _job_spec(spec: Field) -> None:
    pod = spec["template"]["spec"]
    check_pod(pod)
    pod["restartPolicy"].require('Set it to "Never" or "OnFailure".', when="a Job")
    pod["restartPolicy"].expect_one_of("OnFailure", "Never")
    is_indexed = spec["completionMode"].text == "Indexed"
    if is_indexed and spec["parallelism"].present and spec["completions"].absent:
        spec["completions"].lacks(when="the completionMode Indexed")


def _job(job: Field) -> None:
    _job_spec(job["spec"])
    if job["spec"]["manualSelector"].empty:  # the name becomes a label of its pods
        job["metadata"]["name"].expect(DNS_SUBDOMAIN._replace(longest=63))


def _cron_job(cron_job: Field) -> None:
    spec = cron_job["spec"]
    _job_spec(spec["jobTemplate"]["spec"])
    schedule = spec["schedule"]
    schedule.require()
    if schedule.text.startswith(("TZ=", "CRON_TZ=")):
        says = "cannot use TZ or CRON_TZ in schedule"
        schedule.refuse("names a time zone", "Move that to timeZone.", says, since=31)
    elif schedule.text and (fault := schedule_fault(schedule.text)):
        advice = 'Write minute, hour, day of the month, month and day of the week: "0 3 * * 1".'
        schedule.refuse(fault, advice, alone=True)


def _autoscaler(autoscaler: Field) -> None:
    spec = autoscaler["spec"]
    target, least, most = spec["scaleTargetRef"], spec["minReplicas"], spec["maxReplicas"]
    for needed in (target["kind"], target["name"], most):
        needed.require()
    if least.number and most.number and least.number > most.number:
        most.refuse(f"is {most.shown}, which is less than minReplicas", "Raise it.")
    if target["kind"].text not in ("", "ReplicationController"):
        version = target["apiVersion"]
        if not version.unseen and "/" not in version.text:
            says = "apiVersion must specify API group"
            version.refuse("names no API group", 'Set it, such as "apps/v1".', says, since=34)


def _metric(metric: Field) -> None:
    metric.at_most_one(*_METRICS.values())
    if (name := _METRICS.get(metric["type"].text)) is None:
        return
    if metric[name].absent:
        metric[name].lacks(when=f"the type {metric['type'].text}")
        return
    target = metric[name]["target"]
    named = metric[name] if name in ("resource", "containerResource") else metric[name]["metric"]
    named["name"].require()
    target["type"].require()
    target["type"].expect_one_of("Utilization", "Value", "AverageValue")
    choices = {"pods": ("averageValue",), "object": ("value", "averageValue")}
    choices["external"] = choices["object"]
    wanted = choices.get(name, ("averageUtilization", "averageValue"))
    if name != "object":
        target.at_most_one(*wanted)
    if all(target[key].absent for key in wanted):
        target[wanted[0]].lacks(f"Set {' or '.join(wanted)}, and the type that goes with it.")
    for amount in (target["value"], target["averageValue"]):
        if amount.amount is not None and amount.amount <= 0:
            amount.refuse(f"is {amount.shown}, and must be above 0", "Raise it.")


def _disruption_budget(spec: Field) -> None:
    spec.at_most_one("minAvailable", "maxUnavailable")
    _share(spec["minAvailable"])
    _share(spec["maxUnavailable"])
    check_selector(spec["selector"])


def _priority_class(priority: Field) -> None:
    name, value = priority["metadata"]["name"], priority["value"]
    if name.text and not name.text.startswith("system-") and (value.number or 0) > 10**9:
        value.refuse(f"is {value.shown}, and must be at most 1000000000", "Lower it.", "Forbidden")


CHECKS = {
    "apps.v1.Deployment": _deployment,
    "apps.v1.DaemonSet": _daemon_set,
    "apps.v1.StatefulSet": _stateful_set,
    "apps.v1.ReplicaSet": _long_running,
    "core.v1.ReplicationController": _replication_controller,
    "batch.v1.Job": _job,
    "batch.v1.CronJob": _cron_job,
    "autoscaling.v1.HorizontalPodAutoscaler": _autoscaler,
    "autoscaling.v2.HorizontalPodAutoscaler": _autoscaler,
    "autoscaling.v2.MetricSpec": _metric,
    "policy.v1.PodDisruptionBudgetSpec": _disruption_budget,
    "scheduling.v1.PriorityClass": _priority_class,
}


def schedule_fault(text: str) -> str | None:
    """Completes "The schedule ...". It quotes nothing of the text."""
    if text.startswith("@"):
        is_known = text in _DESCRIPTORS or re.match(r"@every [+-]?[\d.]", text)
        return None if is_known else "is no known descriptor, such as @daily"
    parts = text.split()
    if len(parts) != len(_FIELDS):
        return f"must have 5 fields, and has {len(parts)}"
    for part, (noun, least, most, names) in zip(parts, _FIELDS, strict=True):
        if not all(_fits(piece, least, most, names.split()) for piece in part.split(",") if piece):
            return f"has a {noun} that is not a number, range or step from {least} to {most}"
    return None


def _fits(piece: str, least: int, most: int, names: list[str]) -> bool:
    if (found := _RANGE.fullmatch(piece.lower())) is None or int(found[3] or 1) == 0:
        return False
    ends = [
        int(end) if end.isdigit() else least + names.index(end) if end in names else -1
        for end in found.groups()[:2]
        if end
    ]
    return [least, *ends, most] == sorted([least, *ends, most])
