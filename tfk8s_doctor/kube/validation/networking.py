"""Services, Ingresses and NetworkPolicies."""

from __future__ import annotations

from tfk8s_doctor.kube.validation.by_release import check_strict_address, check_traffic_distribution
from tfk8s_doctor.kube.validation.field import NEWER, Field, has_gaps, unique
from tfk8s_doctor.kube.validation.formats import is_address, network_of
from tfk8s_doctor.kube.validation.metadata import check_selector
from tfk8s_doctor.kube.validation.names import DNS_LABEL, DNS_SUBDOMAIN, HOST

_EXTERNAL_NAME = HOST._replace(
    pattern=rf"{DNS_SUBDOMAIN.pattern}\.?", advice="Write it in lower case, with no scheme or port."
)
_CLASS_ANNOTATION = "kubernetes.io/ingress.class"


def _service(service: Field) -> None:
    spec = service["spec"]
    kind, address = spec["type"].choice("ClusterIP"), spec["clusterIP"]
    may_be_headless = address.unseen or address.text == "None" or not spec["clusterIPs"].empty
    if kind == "ExternalName":
        spec["externalName"].require(when="the type ExternalName")
        spec["externalName"].expect(_EXTERNAL_NAME)
    elif kind and not may_be_headless:
        spec["ports"].require('Add a port, or make the Service headless with clusterIP "None".')
    if address.text == "None" and kind in ("NodePort", "LoadBalancer"):
        address.refuse(f'may not be "None" with the type {kind}', "Delete it.")
    elif address.text not in ("", "None"):
        _address(address)
    for external in spec["externalIPs"]:
        _address(external)
    _ports(spec["ports"], kind)
    check_traffic_distribution(spec["trafficDistribution"])
    policy = spec["externalTrafficPolicy"]
    if policy.filled and kind in ("ClusterIP", "ExternalName") and spec["externalIPs"].empty:
        policy.forbid(f"with the type {kind}")
    policy.expect_one_of("Cluster", "Local")
    for name in ("loadBalancerSourceRanges", "loadBalancerClass"):
        if spec[name].filled and kind not in (None, "LoadBalancer"):
            spec[name].forbid(f"with the type {kind}")
    for source in spec["loadBalancerSourceRanges"]:
        _range(source)


def _ports(ports: Field, kind: str | None) -> None:
    unique(port["name"] for port in ports)
    first: dict[object, Field] = {}
    for port in ports:
        if len(ports.data) > 1:
            port["name"].require(when="a Service with several ports")
        if kind == "ClusterIP" and port["nodePort"].filled:
            advice = 'Delete it, or set the type to "NodePort".'
            port["nodePort"].forbid("with the type ClusterIP", advice)
        for name in ("port", "nodePort"):
            key = (name, port[name].number, port["protocol"].choice("TCP"))
            if all(key) and first.setdefault(key, port) is not port:
                problem = f"is {port[name].shown}, as in {first[key].name}"
                port[name].refuse(problem, "Give each its own.", "Duplicate value")


def _address(field: Field) -> None:
    if field.text and not is_address(field.text):
        problem = f"is {field.shown}, which is not an IP address"
        field.refuse(problem, "Write one address.", "must be a valid IP address", alone=True)
    elif field.text:
        check_strict_address(field)


def _range(field: Field) -> None:
    if field.text and network_of(field.text.strip()) is None:
        advice = "Write an address and a prefix length: 10.0.0.1/32."
        field.refuse(f"is {field.shown}, which is not a CIDR range", advice, alone=True)
    elif field.text:
        check_strict_address(field, is_range=True)


def _ingress(ingress: Field) -> None:
    spec = ingress["spec"]
    if spec["defaultBackend"].absent:
        spec["rules"].require("Add a rule or a defaultBackend.")
    for rule in spec["rules"]:
        rule["host"].expect(HOST)
        if rule["host"].text and is_address(rule["host"].text):
            says = "must be a DNS name, not an IP address"
            rule["host"].refuse("is an IP address", "Write a host name, or leave it out.", says)
    for host in (host for tls in spec["tls"] for host in tls["hosts"]):
        if host.data == "":
            host.lacks()
        host.expect(HOST)
    old, new = ingress["metadata"]["annotations"][_CLASS_ANNOTATION], spec["ingressClassName"]
    if old.text and new.text and old.text != new.text:
        says = "must match `ingressClassName` when both are specified"
        old.refuse("differs from spec.ingressClassName", "Delete the annotation.", says)


def _ingress_path(entry: Field) -> None:
    path, is_literal = entry["path"], entry["pathType"].text in ("Exact", "Prefix")
    if (path.text or (is_literal and path.empty)) and not path.text.startswith("/"):
        path.refuse("does not start with a slash", 'Start it with "/".', "must be an absolute path")
    elif is_literal and any(part in f"{path.text}/" for part in ("/./", "/../")):
        path.refuse('holds a "." or ".." segment', "Write the path without it.")
    elif is_literal and "//" in path.text:
        path.refuse('holds "//"', "Write single slashes.", "must not contain '//'")


def _backend(backend: Field) -> None:
    backend.exactly_one("service", "resource")
    service = backend["service"]
    service["name"].expect(DNS_LABEL)
    for key in ("kind", "name") if backend["resource"].present else ():
        backend["resource"][key].require()
    name, number = service["port"]["name"], service["port"]["number"]
    if service.present and name.empty and number.empty:
        number.lacks("Set the port's number or its name.")
    elif name.filled and number.filled:
        number.forbid("beside name", "Keep one of them.")


def _peer(peer: Field) -> None:
    selectors = ("podSelector", "namespaceSelector")
    if all(peer[name].absent for name in (*selectors, "ipBlock", NEWER)):
        peer.exactly_one(*selectors, "ipBlock")
    for name in selectors:
        peer.at_most_one("ipBlock", name)
        check_selector(peer[name])


def _block(block: Field) -> None:
    _range(block["cidr"])
    whole = network_of(block["cidr"].text)
    for exception in block["except"]:
        _range(exception)
        part = network_of(exception.text)
        if (
            whole
            and part
            and (part.network_address not in whole or part.prefixlen <= whole.prefixlen)
        ):
            says = "must be a strict subset of `cidr`"
            exception.refuse(f"is {exception.shown}, which is not inside cidr", "Delete it.", says)


def _policy_port(port: Field) -> None:
    start, end = port["port"], port["endPort"]
    if end.number and not has_gaps(port.data) and (start.number or end.number + 1) > end.number:
        end.refuse("needs a port that is a number, and no higher", "Set port to the range's start.")


def _subset(subset: Field) -> None:
    if subset["notReadyAddresses"].empty:
        subset["addresses"].require()
    for port in subset["ports"]:
        if len(subset["ports"].data) > 1:
            port["name"].require(when="a subset with several ports")


CHECKS = {
    "core.v1.EndpointSubset": _subset,
    "core.v1.Service": _service,
    "core.v1.EndpointAddress": lambda address: _address(address["ip"]),
    "core.v1.HostAlias": lambda alias: _address(alias["ip"]),
    "networking.v1.Ingress": _ingress,
    "networking.v1.HTTPIngressPath": _ingress_path,
    "networking.v1.IngressBackend": _backend,
    "networking.v1.IngressClass": lambda kind: kind["spec"]["controller"].require(),
    "networking.v1.NetworkPolicySpec": lambda spec: check_selector(spec["podSelector"]),
    "networking.v1.NetworkPolicyPeer": _peer,
    "networking.v1.NetworkPolicyPort": _policy_port,
    "networking.v1.IPBlock": _block,
}
