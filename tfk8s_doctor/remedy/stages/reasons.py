"""Why a stage exists, in words that complete "so that ..."."""

from __future__ import annotations

from collections.abc import Iterable

from tfk8s_doctor.model.address import parse_address
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.rules.rule import listed

_PURPOSES = {
    "provider-unknown-at-plan": "the provider can reach its cluster",
    "crd-created-in-same-plan": "the cluster serves the CRDs for {}",
    "namespace-needed-at-plan": "the namespace is there for {}",
    "namespace-race": "the namespace is there for {}",
    "instances-unknown-at-plan": "Terraform can list the instances of {}",
}


def reasons_for(served: Iterable[Finding], *, moves: bool, beside_cluster: bool) -> tuple[str, ...]:
    users: dict[str, dict[str, None]] = {}
    for finding in served:
        purpose = _PURPOSES.get(finding.rule, "Terraform knows the values that go into {}")
        users.setdefault(purpose, {})[parse_address(finding.address).node] = None
    reasons = [purpose.format(listed(list(nodes), 2)) for purpose, nodes in users.items()]
    if beside_cluster:
        reasons.append("the cluster has all that needs no Kubernetes provider, such as its nodes")
    if moves:
        reasons.append("the pending moves are made, without which Terraform refuses -target")
    return tuple(reasons)
