"""What no rule reports, but a stage must not drag in all the same."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.absent import AbsentModule
from tfk8s_doctor.plan.graph import Node
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.provider_configs import passed_providers, provider_config_of, resolve
from tfk8s_doctor.plan.survey import Survey
from tfk8s_doctor.rules.instances_unknown_at_plan import ID as INSTANCES_UNKNOWN
from tfk8s_doctor.rules.shared.unknowns import unknown_origins

_CLOUD_MODULE = re.compile(r"/(aws|google|azurerm|digitalocean|oci|hcloud)(//|$)")
_KUBERNETES_WORDS = re.compile(r"k8s|kube|helm|addon|argo|flux", re.IGNORECASE)


def unknown_counts(plan: Plan) -> Iterator[Finding]:
    """An unknown `count` or `for_each` away from Kubernetes stops a stage as surely as any."""
    reported = {item.address for item in plan.repeated}
    for module in plan.root.tree.walk():
        calls = {f"module.{name}": block for name, block in module.module.calls.items()}
        for name, block in (module.module.resources | calls).items():
            repeated = block.body.attributes.keys() & {"count", "for_each"}
            for scope in plan.scopes_of(module) if repeated else ():
                expansion, address = scope.expansion(name), scope.address.child(name)
                if expansion.fault != "unknown" or expansion.value is None or address in reported:
                    continue
                origins = unknown_origins(expansion.value)
                if origins and origins[0].certain and all(o.waits_for for o in origins):
                    yield Finding(
                        INSTANCES_UNKNOWN,
                        "warning",  # we have no schemas of other providers
                        "plan",
                        str(address),
                        f"Terraform cannot list the instances of {address} while it plans.",
                        Label(block.header, "must be known to plan"),
                        apply_first=tuple(sorted({a for o in origins for a in o.waits_for})),
                    )


def doubtful(survey: Survey) -> Iterator[Address]:
    """What may need an earlier stage for all we can tell, and so is best left to the last."""
    plan = survey.plan
    for found in plan.manifests:
        status = survey.kinds.status(found)
        if found.resource.pending and not (status and status.served):
            yield found.resource.address
    for module in plan.absent_modules():
        if module.is_new and uses_kubernetes(plan, module.node, plan.graph.nodes[module.node]):
            yield module.address


def uses_kubernetes(plan: Plan, name: str, node: Node) -> bool:
    module = node.owner
    if node.kind in ("resource", "data"):
        return provider_config_of(module, module.module.resources[node.name]).family is not None
    if not node.applies or module.parent is None:
        return False
    # A module that we cannot read may, unless we know it or it is plainly a cloud's.
    if any(resolve(module.parent, p).family for p in passed_providers(module).values()):
        return True
    entries = (i.entry for i in plan.instances_of(name) if isinstance(i, AbsentModule))
    if any(entry and entry.creates_cluster for entry in entries):
        return False
    source = module.source or ""
    return not _CLOUD_MODULE.search(source) or bool(_KUBERNETES_WORDS.search(source))
