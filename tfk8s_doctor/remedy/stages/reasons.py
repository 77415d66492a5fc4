"""Why a stage exists, in words that complete "so that ..."."""

from __future__ import annotations

from collections.abc import Iterable

from tfk8s_doctor.model.findings import Finding, Prerequisite
from tfk8s_doctor.model.words import listed

_PURPOSES: dict[Prerequisite, str] = {
    "cluster": "the provider can reach its cluster",
    "crd": "the cluster serves the CRDs for {}",
    "namespace": "the namespace is there for {}",
    "instances": "Terraform can list the instances of {}",
    "values": "Terraform knows the values that go into {}",
}


def reasons_for(served: Iterable[Finding], *, moves: bool, beside_cluster: bool) -> tuple[str, ...]:
    users: dict[str, dict[str, None]] = {}
    for finding in served:
        purpose = _PURPOSES[finding.prerequisite]
        users.setdefault(purpose, {})[finding.address.node] = None
    reasons = [purpose.format(listed(list(nodes), 2)) for purpose, nodes in users.items()]
    if beside_cluster:
        reasons.append("the cluster has what it needs to run pods, such as its nodes")
    if moves:
        reasons.append("the pending moves are made, without which Terraform refuses -target")
    return tuple(reasons)
