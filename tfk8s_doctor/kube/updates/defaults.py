"""An object as the server stores it: with the defaults of its CRD, or of its built-in types.

scripts/generate_defaults.py writes the table. What depends on other fields is decided here.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from tfk8s_doctor.kube.builtin.definitions import read_data
from tfk8s_doctor.kube.contents.expected import Expected
from tfk8s_doctor.kube.validation.decoding import MOST_DEFAULTS
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import FALSE, NULL, Map, Null, Opaque, Seq, String, Value, from_python

CHOSEN = Opaque("chosen by the server", (), not_null=True)  # such as a Service's address
UNDECIDED = Opaque("a default that depends on what we cannot see", ())
Fields: TypeAlias = dict[str, Value]


def with_defaults(body: Value, expected: Expected, kind: str) -> Value:
    return _Filler(kind).fill(body, expected)


def pull_policy(image: Value) -> Value:
    if not isinstance(image, String):
        return CHOSEN
    repository, _, digest = image.text.rpartition("/")[2].partition("@")
    tag = repository.partition(":")[2]
    return String("Always" if tag == "latest" or not (tag or digest) else "IfNotPresent")


class _Filler:
    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._filled = 0

    def fill(self, value: Value, expected: Expected) -> Value:
        if isinstance(value, Seq) and expected.form == "list":
            items = tuple(self.fill(item, expected.element) for item in value.items)
            return replace(value, items=items)
        if isinstance(value, Map) and expected.form == "map":
            entries = {k: self.fill(item, expected.element) for k, item in value.entries.items()}
            return replace(value, entries=entries)
        if not isinstance(value, Map) or expected.form != "object":
            return value
        given: Fields = {k: item for k, item in value.entries.items() if not isinstance(item, Null)}
        fields = self._defaults(expected) | given
        if derive := _DERIVED.get(".".join(expected.definition.split(".")[-3:])):
            derive(fields, given)
        known = (name for name in fields if name in expected.fields and fields[name] != NULL)
        return replace(value, entries={n: self.fill(fields[n], expected.field(n)) for n in known})

    def _defaults(self, expected: Expected) -> Fields:
        data: dict[str, Any]
        if expected.is_builtin:
            table, name = read_data("defaults.json"), expected.definition
            data = table.get(name, {}) | table.get(f"{name} in {self._kind}", {})
        else:
            data = {name: expected.fields[name].get("default") for name in expected.defaulted}
        self._filled += len(data)  # defaults in nested lists of defaults multiply
        is_seen = self._filled < MOST_DEFAULTS
        return {k: from_python(v) if v is not None and is_seen else CHOSEN for k, v in data.items()}


def _only_if(fields: Fields, key: str, values: tuple[str, ...], defaults: Fields) -> None:
    """The server fills these in for some values of the key, and drops them for the others."""
    switch = fields.get(key, NULL)
    for name, default in defaults.items():
        if not isinstance(switch, (String, Null)):
            fields.setdefault(name, UNDECIDED)
        elif isinstance(switch, String) and switch.text in values:
            fields.setdefault(name, default)
        else:
            fields.pop(name, None)


def _service(fields: Fields, given: Fields) -> None:
    outer, cluster = ("NodePort", "LoadBalancer"), String("Cluster")
    addresses: Fields = dict.fromkeys(("clusterIP", "clusterIPs", "ipFamilies"), CHOSEN)
    addresses |= {"ipFamilyPolicy": CHOSEN, "internalTrafficPolicy": cluster}
    _only_if(fields, "type", ("ClusterIP", *outer), addresses)
    if "externalIPs" in given:
        fields.setdefault("externalTrafficPolicy", cluster)
    else:
        _only_if(fields, "type", outer, {"externalTrafficPolicy": cluster})
    _only_if(fields, "type", outer[1:], {"allocateLoadBalancerNodePorts": from_python(True)})
    _only_if(fields, "externalTrafficPolicy", ("Local",), {"healthCheckNodePort": CHOSEN})
    _only_if(fields, "type", outer[1:], {"healthCheckNodePort": NULL})
    _only_if(fields, "sessionAffinity", ("ClientIP",), {"sessionAffinityConfig": _AFFINITY})
    if isinstance(ports := fields.get("ports"), Seq):
        is_allocated = fields.get("allocateLoadBalancerNodePorts") != FALSE
        port: Fields = {"nodePort": CHOSEN if is_allocated else NULL}
        items = []
        for item in ports.items:
            if isinstance(item, Map):
                own = {**item.entries, "type": fields["type"]}
                _only_if(own, "type", outer, port)
                item = replace(item, entries=own)
            items.append(item)
        fields["ports"] = replace(ports, items=tuple(items))


def _strategy(fields: Fields, given: Fields) -> None:
    if "rollingUpdate" not in given:
        _only_if(fields, "type", ("RollingUpdate",), {"rollingUpdate": Map({})})
        if not isinstance(fields["type"], String):
            fields["rollingUpdate"] = UNDECIDED


def _stateful_set_strategy(fields: Fields, given: Fields) -> None:
    if "type" in given:
        fields["rollingUpdate"] = given.get("rollingUpdate", NULL)


def _pod(fields: Fields, given: Fields) -> None:
    if name := given.get("serviceAccountName") or given.get("serviceAccount"):
        fields["serviceAccount"] = fields["serviceAccountName"] = name


def _job(fields: Fields, given: Fields) -> None:
    if "parallelism" in given:
        fields["completions"] = given.get("completions", NULL)


def _subject(fields: Fields, given: Fields) -> None:
    if given.get("kind") in (String("User"), String("Group")):
        fields.setdefault("apiGroup", String("rbac.authorization.k8s.io"))


def _follows(name: str, default: Callable[[Value], Value]) -> Callable[[Fields, Fields], None]:
    def derive(fields: Fields, given: Fields) -> None:
        fields[name] = given.get(name) or default(Map(given))

    return derive


_AFFINITY = from_python({"clientIP": {"timeoutSeconds": 10800}})
_DERIVED: Mapping[str, Callable[[Fields, Fields], None]] = {
    "apps.v1.DaemonSetUpdateStrategy": _strategy,
    "apps.v1.DeploymentStrategy": _strategy,
    "apps.v1.StatefulSetUpdateStrategy": _stateful_set_strategy,
    "autoscaling.v2.HPAScalingRules": _follows("policies", lambda _: CHOSEN),
    "batch.v1.JobSpec": _job,
    "core.v1.Container": _follows("imagePullPolicy", lambda it: pull_policy(dig(it, "image"))),
    "core.v1.PodSpec": _pod,
    "core.v1.ServicePort": _follows("targetPort", lambda it: dig(it, "port")),
    "core.v1.ServiceSpec": _service,
    "networking.v1.NetworkPolicySpec": _follows("policyTypes", lambda _: CHOSEN),
    "rbac.v1.Subject": _subject,
}
