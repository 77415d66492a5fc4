"""The resources of a root without which one of its providers cannot get into its cluster."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

from tfk8s_doctor.inventory.clusters.provider import FILE_WRITERS, KUBECONFIG_SETTINGS, Provider
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.config import or_default
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Null, Seq, String, Value, walk
from tfk8s_doctor.plan.absent import AbsentModule
from tfk8s_doctor.plan.instance import Instance

# Each with words that complete "<object> is destroyed after <address>, which ...".
Needed: TypeAlias = Iterator[tuple[Instance, str]]
_ACCOUNT_OF_SECRET = "kubernetes.io/service-account.name"
# The data sources that say who runs Terraform, each with its attribute.
_CALLERS = {
    "aws_caller_identity": "arn",
    "aws_iam_session_context": "issuer_arn",
    "azurerm_client_config": "object_id",
    "azuread_client_config": "object_id",
    "google_client_openid_userinfo": "email",
}
# The argument that says to whom, and one with how the name of a role in a cluster starts.
_GRANTS = {
    "aws_eks_access_entry": ("principal_arn", "", ""),
    "aws_eks_access_policy_association": ("principal_arn", "", ""),
    "azurerm_role_assignment": ("principal_id", "role_definition_name", "Azure Kubernetes Service"),
    "google_project_iam_member": ("member", "role", "roles/container."),
}


def credentials_of(inventory: Inventory, provider: Provider) -> Needed:
    plan = inventory.plan
    node = provider.config.node
    nodes = sorted(plan.graph.sources([node])) if node in plan.graph.nodes else []
    read = (name for name in nodes if plan.graph.nodes[name].kind in ("resource", "data"))
    sources = [instance for name in read for instance in plan.instances_of(name)]
    yield from _clusters(inventory, provider, sources)
    yield from _kubeconfigs(inventory, provider)
    if accounts := list(_accounts(sources)):
        yield from _bindings(inventory, accounts)
    elif not provider.connection.keys() & {"client_certificate", "client_key"}:
        yield from _grants(inventory, provider)


def _clusters(inventory: Inventory, provider: Provider, sources: list[Instance]) -> Needed:
    """One that the provider finds by its name, in a data source, a context or a login command."""
    plan, is_cluster = inventory.plan, inventory.plan.world.catalog.is_cluster
    looked_up = (one for one in sources if one.block.type == "data" and is_cluster(one.type))
    names = [one.argument("name") for one in looked_up] + _exec_values(provider)
    context = provider.connection.get("config_context")
    # kind-NAME, gke_PROJECT_ZONE_NAME, arn:aws:eks:...:cluster/NAME
    spelt = context.text if isinstance(context, String) else None
    modules = (
        one
        for one in plan.absent_modules()
        if isinstance(one, AbsentModule) and one.entry and one.entry.creates_cluster
    )
    for cluster in (*plan.instances(is_cluster), *modules):
        given = (cluster.argument(argument) for argument in ("cluster_name", "name"))
        name = next((one for one in given if not isinstance(one, Null)), None)
        is_context = isinstance(name, String) and spelt and _is_context_of(spelt, name.text)
        if is_context or (name is not None and name in names):
            yield cluster, "is its provider's cluster"


def _is_context_of(context: str, cluster: str) -> bool:
    ends = (f"/{cluster}", f"_{cluster}")
    return context in (cluster, f"kind-{cluster}", f"k3d-{cluster}") or context.endswith(ends)


def _exec_values(provider: Provider) -> list[Value]:
    login = provider.connection.get("exec")
    return [value for _, value in walk(login)] if login else []


def _kubeconfigs(inventory: Inventory, provider: Provider) -> Needed:
    given = filter(None, map(provider.connection.get, KUBECONFIG_SETTINGS))
    paths = [path for setting in given for _, path in walk(setting)]
    for writer in inventory.plan.instances(FILE_WRITERS.__contains__) if paths else ():
        if writer.argument("filename") in paths:
            yield writer, "is its provider's kubeconfig"


def _grants(inventory: Inventory, provider: Provider) -> Needed:
    """Those to whoever runs Terraform, or to the role that the provider logs in with."""
    for grant in inventory.plan.instances(_GRANTS.__contains__):
        whom, role_argument, start = _GRANTS[grant.type]
        role = grant.argument(role_argument) if role_argument else String("")
        if not (isinstance(role, String) and role.text.startswith(start)):
            continue
        if not _may_be_for(inventory, grant, provider):
            continue
        principal = grant.argument(whom)
        if principal in _exec_values(provider) or _is_caller(grant, principal):
            yield grant, "gives its provider access"


def _is_caller(grant: Instance, principal: Value) -> bool:
    plan = grant.plan
    for source in plan.instances(_CALLERS.__contains__, "data"):
        if plan.graph.needs(grant.node, source.node):
            caller = source.attribute(_CALLERS[source.type])
            # Google's members are "user:EMAIL".
            if isinstance(principal, String) and isinstance(caller, String):
                if f":{principal.text}".endswith(f":{caller.text}"):
                    return True
            elif caller in (principal, *getattr(principal, "parts", ())[-1:]):
                return True
    return False


def _may_be_for(inventory: Inventory, grant: Instance, provider: Provider) -> bool:
    """False where each of the two leads to a cluster, and not to the same."""
    graph, catalog = inventory.plan.graph, inventory.plan.world.catalog

    def clusters(node: str) -> set[str]:
        upstream = graph.upstream(node) if node in graph.nodes else ()
        made = (name for name in upstream if graph.nodes[name].kind == "resource")
        return {name for name in made if catalog.is_cluster(name.split(".")[-2])}

    ours, theirs = clusters(provider.config.node), clusters(grant.node)
    return not (ours and theirs) or bool(ours & theirs)


def _accounts(sources: list[Instance]) -> Iterator[tuple[Value, Value]]:
    """The service accounts whose token a provider uses, by namespace and name."""
    for source in sources:
        name: Value | None = None
        if source.type.startswith(("kubernetes_token_request", "kubernetes_service_account")):
            name = source.argument("metadata", "name")
        elif source.type.startswith("kubernetes_secret"):
            name = source.argument("metadata", "annotations", _ACCOUNT_OF_SECRET)
        if name is not None and not isinstance(name, Null):
            yield or_default(source.argument("metadata", "namespace")), name


def _bindings(inventory: Inventory, accounts: list[tuple[Value, Value]]) -> Needed:
    roles: list[tuple[Value, Value]] = []
    for obj in inventory.objects:
        kind = obj.gvk.kind if obj.gvk else ""
        if kind == "ServiceAccount":
            if (or_default(obj.config.namespace), obj.config.name) in accounts:
                yield obj.resource, "is its provider's service account"
        elif kind in ("RoleBinding", "ClusterRoleBinding") and _binds(obj, accounts):
            roles.append((dig(obj.body, "roleRef", "kind"), dig(obj.body, "roleRef", "name")))
            yield obj.resource, "gives its provider's account a role"
    for obj in inventory.objects if roles else ():
        if obj.gvk and (String(obj.gvk.kind), obj.config.name) in roles:
            yield obj.resource, "is the role of its provider's account"


def _binds(binding: KubeObject, accounts: list[tuple[Value, Value]]) -> bool:
    subjects = dig(binding.body, "subjects")
    return any(
        dig(one, "kind") == String("ServiceAccount")
        and (or_default(dig(one, "namespace")), dig(one, "name")) in accounts
        for one in (subjects.items if isinstance(subjects, Seq) else ())
    )
