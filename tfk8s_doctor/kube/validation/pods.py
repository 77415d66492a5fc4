"""A pod's spec: containers, volumes and scheduling."""

from __future__ import annotations

import re

from tfk8s_doctor.kube.validation.by_release import check_variable_name
from tfk8s_doctor.kube.validation.field import Field, unique
from tfk8s_doctor.kube.validation.metadata import check_requirement, check_selector
from tfk8s_doctor.kube.validation.resources import check_resources
from tfk8s_doctor.model.patterns import lazy_pattern

_HANDLERS = ("exec", "httpGet", "tcpSocket", "grpc")
_PROBES = ("livenessProbe", "readinessProbe", "startupProbe")
_ENV_FIELDS = """metadata.name metadata.namespace metadata.uid spec.nodeName spec.serviceAccountName
    status.hostIP status.hostIPs status.podIP status.podIPs""".split()
_OTHER_ENV_FIELDS = lazy_pattern(r"metadata\.(?:labels|annotations)\['.*'\]|spec\.host", re.DOTALL)


def _pod_spec(spec: Field) -> None:
    containers = [*spec["containers"], *spec["initContainers"]]
    unique(container["name"] for container in containers)
    unique(volume["name"] for volume in spec["volumes"])
    if spec["dnsPolicy"].text == "None":
        spec["dnsConfig"]["nameservers"].require(when="the dnsPolicy None")
    for container in spec["initContainers"]:
        if container["restartPolicy"].absent:
            for name in (*_PROBES, "lifecycle"):
                if container[name].present:
                    advice = (
                        'Delete it, or make the container a sidecar with restartPolicy "Always".'
                    )
                    container[name].forbid("in an init container", advice)
    for container in spec["containers"] if spec["hostNetwork"].data is True else ():
        for port in container["ports"]:
            outer, inner = port["hostPort"].number, port["containerPort"].number
            if outer and inner and outer != inner:
                problem = f"is {port['hostPort'].shown}, but hostNetwork needs the containerPort"
                port["hostPort"].refuse(
                    problem, "Make the two equal.", "must match `containerPort`"
                )


def check_pod(spec: Field, claims: Field | None = None) -> None:
    """`claims` are the templates from which a StatefulSet adds volumes."""
    spec["containers"].require()
    names = [volume["name"] for volume in spec["volumes"]]
    names += [claim["metadata"]["name"] for claim in claims or ()]
    if any(one is not None and one.unseen for one in (spec["volumes"], claims, *names)):
        return
    declared = {name.text for name in names}
    for container in (*spec["containers"], *spec["initContainers"]):
        for mount in (*container["volumeMounts"], *container["volumeDevices"]):
            if mount["name"].text and mount["name"].text not in declared:
                mount["name"].refuse(
                    f"is {mount['name'].shown}, and the pod has no such volume",
                    "Add the volume, or correct the name.",
                    "Not found",
                    kind="missing",
                )


def _container(container: Field) -> None:
    container["image"].require()
    check_resources(container)
    unique(port["name"] for port in container["ports"])
    unique(mount["mountPath"] for mount in container["volumeMounts"])
    for name in ("livenessProbe", "startupProbe"):
        threshold = container[name]["successThreshold"]
        if threshold.number not in (None, 0, 1):
            threshold.refuse(f"is {threshold.shown}, and must be 1", "Delete it.", "must be 1")
    context = container["securityContext"]
    if context["allowPrivilegeEscalation"].data is False and context["privileged"].data is True:
        context["allowPrivilegeEscalation"].refuse(
            "is false in a privileged container",
            "Delete one of the two.",
            "cannot set `allowPrivilegeEscalation` to false and `privileged` to true",
        )
    for mount in container["volumeMounts"]:
        if mount["mountPropagation"].text == "Bidirectional" and context["privileged"].empty:
            problem = 'is "Bidirectional", which only a privileged container may use'
            mount["mountPropagation"].refuse(problem, 'Use "HostToContainer".', "Forbidden")


def _mount(mount: Field) -> None:
    mount.at_most_one("subPath", "subPathExpr")
    _relative(mount["subPath"])


def _relative(path: Field) -> None:
    if path.text.startswith("/") or ".." in path.text.split("/"):
        advice = 'Write it with no leading slash and no "..".'
        path.refuse(f"is {path.shown}, and must stay inside the volume", advice, "relative path")


def _variable(variable: Field) -> None:
    if "=" in variable["name"].text:
        variable["name"].refuse('holds a "="', "Put the value in `value`.")
    check_variable_name(variable["name"])
    variable.at_most_one("value", "valueFrom")
    source = variable["valueFrom"]
    source.exactly_one(
        "fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"
    )
    for reference in (source["configMapKeyRef"], source["secretKeyRef"]):
        if reference.present:
            reference["name"].require()
            reference["key"].require()
    if source["fieldRef"].present:
        path = source["fieldRef"]["fieldPath"]
        path.require()
        if not _OTHER_ENV_FIELDS.fullmatch(path.text):
            path.expect_one_of(*_ENV_FIELDS)


def _variables_from(source: Field) -> None:
    check_variable_name(source["prefix"])
    source.exactly_one("configMapRef", "secretRef")
    for reference in (source["configMapRef"], source["secretRef"]):
        if reference.present:
            reference["name"].require()


def _probe(probe: Field) -> None:
    probe.exactly_one(*_HANDLERS)
    for name, setting in probe.entries.items():
        if name not in _HANDLERS and (setting.number or 0) < 0:
            setting.refuse(
                f"is {setting.shown}, and must be at least 0", "Change it to fit.", alone=True
            )


def _volume(volume: Field) -> None:
    volume.at_most_one(*(name for name in volume.entries if name != "name"))
    for source, name in (("secret", "secretName"), ("configMap", "name")):
        if volume[source].present:
            volume[source][name].require()


def _toleration(toleration: Field) -> None:
    operator = toleration["operator"].choice("Equal")
    if operator == "Equal":
        advice = 'Set it, or use the operator "Exists" to tolerate every taint.'
        toleration["key"].require(advice, when="the operator Equal")
    if operator == "Exists" and toleration["value"].filled:
        toleration["value"].forbid("with the operator Exists")
    if toleration["tolerationSeconds"].present and toleration["effect"].choice("") not in (
        None,
        "NoExecute",
    ):
        toleration["tolerationSeconds"].forbid("unless the effect is NoExecute")


def _node_selector_term(term: Field) -> None:
    for requirement in term["matchExpressions"]:
        check_requirement(requirement, "Gt", "Lt")


def _affinity_term(term: Field) -> None:
    check_selector(term["labelSelector"])
    check_selector(term["namespaceSelector"])


def _seccomp(profile: Field) -> None:
    if profile["type"].text == "Localhost" and profile["localhostProfile"].absent:
        profile["localhostProfile"].lacks(when="the type Localhost")


CHECKS = {
    "core.v1.Pod": lambda pod: check_pod(pod["spec"]),
    "core.v1.PodSpec": _pod_spec,
    "core.v1.Container": _container,
    "core.v1.VolumeMount": _mount,
    "core.v1.KeyToPath": lambda item: _relative(item["path"]),
    "core.v1.EnvVar": _variable,
    "core.v1.EnvFromSource": _variables_from,
    "core.v1.ResourceFieldSelector": lambda selector: selector["resource"].require(),
    "core.v1.ServiceAccountTokenProjection": lambda token: token["path"].require(),
    "core.v1.Probe": _probe,
    "core.v1.LifecycleHandler": lambda hook: hook.exactly_one(*_HANDLERS[:3], "sleep"),
    "core.v1.ExecAction": lambda action: action["command"].require(),
    "core.v1.Volume": _volume,
    "core.v1.Toleration": _toleration,
    "core.v1.NodeSelector": lambda selector: selector["nodeSelectorTerms"].require(),
    "core.v1.NodeSelectorTerm": _node_selector_term,
    "core.v1.PodAffinityTerm": _affinity_term,
    "core.v1.SeccompProfile": _seccomp,
}
