"""Which nodes of the graph talk to a cluster."""

import re

from tfk8s_doctor.inventory.clusters.provider import family_of
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.plan.absent import AbsentModule
from tfk8s_doctor.plan.graph import Node
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.provider_configs import passed_providers, provider_config_of, resolve

_CLOUD_MODULE = lazy_pattern(r"/(aws|google|azurerm|digitalocean|oci|hcloud)(//|$)")
_KUBERNETES_WORDS = lazy_pattern(r"k8s|kube|helm|addon|argo|flux", re.IGNORECASE)


def uses_kubernetes(plan: Plan, name: str, node: Node) -> bool:
    module = node.owner
    if node.kind in ("resource", "data"):
        return family_of(provider_config_of(module, module.module.resources[node.name])) is not None
    if not node.applies or module.parent is None:
        return False
    # A module that we cannot read may, unless we know it or it is plainly a cloud's.
    if any(family_of(resolve(module.parent, p)) for p in passed_providers(module).values()):
        return True
    entries = (i.entry for i in plan.instances_of(name) if isinstance(i, AbsentModule))
    if any(entry and entry.creates_cluster for entry in entries):
        return False
    source = module.source or ""
    return not _CLOUD_MODULE.search(source) or bool(_KUBERNETES_WORDS.search(source))
