"""A configured Kubernetes, Helm or kubectl provider, and the cluster that it talks to."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from tfk8s_doctor.hcl.syntax import Body, Expression
from tfk8s_doctor.hcl.walk import entry_of
from tfk8s_doctor.inventory.provider_faults import SettingFault, setting_faults
from tfk8s_doctor.inventory.styles import style_of
from tfk8s_doctor.kube.cluster import ClusterView
from tfk8s_doctor.lang.values import Map, Null, Seq, String, Unknown, Value, gaps
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.model.versions import Version, allows_from, lowest_allowed
from tfk8s_doctor.plan.bodies import body_value
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.provider_configs import (
    ProviderConfig,
    provider_config_of,
    resolve,
    selection_of,
)
from tfk8s_doctor.plan.provider_instances import each_of, key_suffix, provider_key
from tfk8s_doctor.plan.scope import ModuleInstance

Family: TypeAlias = Literal["kubernetes", "helm", "kubectl"]
ALPHA = "kubernetes-alpha"
_FAMILIES: dict[str, Family] = {
    "kubernetes": "kubernetes",
    ALPHA: "kubernetes",
    "helm": "helm",
    "kubectl": "kubectl",
}
Connect: TypeAlias = Callable[["Provider"], ClusterView]
KUBECONFIG_SETTINGS = ("config_path", "config_paths")
CREDENTIALS = {"token", "exec", "client_certificate", "client_key", "username", "password"}
_LOCATING_SETTINGS = ("host", *KUBECONFIG_SETTINGS, "config_context", "config_context_cluster")
_CLUSTER_VARIABLES = (
    "KUBE_CONFIG_PATH",
    "KUBE_CONFIG_PATHS",
    "KUBE_HOST",
    "KUBERNETES_SERVICE_HOST",
)
_MAJORS = 10
FILE_WRITERS = ("local_file", "local_sensitive_file")


class AwaitedFile(NamedTuple):
    """A kubeconfig that the same run writes."""

    writers: list[Instance]
    certain: bool


class Provider:
    def __init__(
        self,
        scope: ModuleInstance,
        config: ProviderConfig,
        family: Family,
        connect: Connect,
        key: Value | None = None,
    ) -> None:
        self._connect = connect
        self.scope = scope
        self.config = config
        self.family: Family = family
        self.key = key  # of its instance, where the block has `for_each`
        self.alias = config.alias + key_suffix(key)
        self.label = config.label + key_suffix(key)
        self.is_alpha = config.type == ALPHA

    @cached_property
    def constraint(self) -> str:
        return selection_of(self.scope.plan.root, self.config.source)

    def at_least(self, version: Version) -> bool:
        """Without a lock file, `init` takes the newest version that the constraints allow."""
        return allows_from(self.constraint, version)

    def surely_at_least(self, version: Version) -> bool:
        """An earlier `init` may have taken any version that the constraints allow."""
        return lowest_allowed(self.constraint) >= version

    @property
    def series(self) -> str | None:
        """Its major version, as in "2.x". None where nothing holds it back from the newest."""
        majors = (major for major in range(_MAJORS) if not self.at_least((major + 1, 0, 0)))
        return next((f"{major}.x" for major in majors), None)

    @cached_property
    def settings(self) -> Map:
        if self.config.block is None:
            return Map({})
        body = self.config.block.body
        bindings: dict[str, Value] = {}
        if (instances := body.expression("for_each")) is not None:  # OpenTofu
            bindings["each"] = each_of(self.scope.evaluate(instances), self.key)
        skipped = ("alias", "version", "for_each")
        own = Body({n: a for n, a in body.attributes.items() if n not in skipped}, body.blocks)
        settings = body_value(own, bindings, self.scope.evaluate, self.scope.plan.budget)
        for name, value in _connection_part(settings, self.family).items():
            self.scope.plan.secrets.remember(
                value, secret=name in ("token", "password", "client_key")
            )
        return settings

    @cached_property
    def connection(self) -> dict[str, Value]:
        """The settings that are not null. Helm keeps them one level down."""
        entries = _connection_part(self.settings, self.family)
        return {name: value for name, value in entries.items() if not isinstance(value, Null)}

    @cached_property
    def unknown_settings(self) -> dict[str, Value]:
        return {
            name: value
            for name, value in self.connection.items()
            if any(isinstance(gap, Unknown) for gap in gaps(value))
        }

    @property
    def kubeconfig_suffices(self) -> bool:
        """An unknown credential is left out while Terraform plans, and the file's own serves."""
        has_file = bool(self.connection.keys() & KUBECONFIG_SETTINGS)
        return has_file and self.unknown_settings.keys() <= CREDENTIALS

    @property
    def supplied_by_environment(self) -> bool:
        return any(self.scope.plan.world.environment.get(name) for name in _CLUSTER_VARIABLES)

    @property
    def names_no_cluster(self) -> bool:
        located = self.connection.keys() & {"host", *KUBECONFIG_SETTINGS}
        return not located and not self.supplied_by_environment

    @property
    def unconfigured(self) -> bool:
        return self.family == "kubernetes" and self.names_no_cluster

    @cached_property
    def faults(self) -> list[SettingFault]:
        return list(setting_faults(self))

    @cached_property
    def awaited_kubeconfig(self) -> AwaitedFile | None:
        plan = self.scope.plan
        for name in self.connection.keys() & KUBECONFIG_SETTINGS - self.unknown_settings.keys():
            value = self.connection[name]
            paths = value.items if isinstance(value, Seq) else (value,)
            missing = [path for path in paths if not self._exists(path)]
            if not missing:
                continue
            writers = self._pending_behind(name) or [
                other
                for other in plan.instances(FILE_WRITERS.__contains__)
                if other.is_new and other.argument("filename") in missing
            ]
            seen = all(isinstance(path, String) for path in missing)
            if writers and (seen or any(writer.type in FILE_WRITERS for writer in writers)):
                sure = any(writer.surely_pending for writer in writers)
                return AwaitedFile(writers, seen and sure)
        return None

    def _exists(self, path: Value) -> bool:
        if not isinstance(path, String):
            return False
        try:
            return (self.scope.plan.root.directory / Path(path.text).expanduser()).exists()
        except (OSError, ValueError, RuntimeError):
            return False

    def _pending_behind(self, name: str) -> list[Instance]:
        plan, expression = self.scope.plan, self.expression_of(name)
        nodes: dict[str, None] = {}
        for node in plan.graph.referred_to(self.scope.node, expression) if expression else ():
            applies = plan.graph.nodes[node].applies
            nodes |= dict.fromkeys([node] if applies else plan.graph.nearest_resources(node))
        behind = (other for node in nodes for other in plan.instances_of(node))
        return [other for other in behind if other.pending is not False]

    def _bodies(self) -> list[Body]:
        body = self.config.block.body if self.config.block else Body({}, ())
        return [*(block.body for block in body.blocks_of("kubernetes")), body]

    def expression_of(self, name: str) -> Expression | None:
        for wanted in (name, "kubernetes"):
            for body in self._bodies():
                if wanted in body.attributes:
                    return body.attributes[wanted].expression
        return None

    def written(self, *path: str) -> Expression | None:
        """The expression of exactly that setting, in a block or in an object."""
        found: Body | Expression | None = self.config.block.body if self.config.block else None
        for name in ("kubernetes", *path) if self.family == "helm" else path:
            if isinstance(found, Body):
                blocks = found.blocks_of(name)
                found = blocks[0].body if blocks else found.expression(name)
            else:
                found = entry_of(found, name)
        return None if isinstance(found, Body) else found

    def span_of(self, name: str) -> Span | None:
        expression = self.expression_of(name)
        return expression.span if expression else self.config.block and self.config.block.header

    @property
    def has_manifests(self) -> bool:
        manifests = self.scope.plan.instances("kubernetes_manifest".__eq__)
        return any(
            provider_config_of(m.scope.node, m.block).node == self.config.node for m in manifests
        )

    @property
    def can_connect(self) -> bool:
        """False where Terraform itself could not reach the cluster while it plans."""
        return not (self.unconfigured or self.unknown_settings or self.awaited_kubeconfig)

    @cached_property
    def view(self) -> ClusterView:
        return self._connect(self)

    @cached_property
    def _location(self) -> dict[str, Hashable]:
        values = {n: v for n, v in self.connection.items() if n in _LOCATING_SETTINGS}
        return {
            name: tuple(o.subject for o in value.origins) if isinstance(value, Unknown) else value
            for name, value in values.items()
        }

    def shares_cluster(self, other: Provider, only_ones: bool) -> bool:
        """`only_ones`: each of the two is the only configuration of its provider in the root."""
        if self is other:
            return True
        identities = [provider.view.identity for provider in (self, other)]
        if all(identities):
            return identities[0] == identities[1]
        mine, theirs = self._location, other._location
        if mine == theirs and (mine or self.alias == other.alias):
            return True
        if self.config.type == other.config.type:
            return False
        for name in mine.keys() & theirs.keys():
            both_known = isinstance(mine[name], String) and isinstance(theirs[name], String)
            if both_known and mine[name] != theirs[name] and name not in KUBECONFIG_SETTINGS:
                return False
        neighbours = self.config.owner is other.config.owner and (self.config.alias, self.key) == (
            other.config.alias,
            other.key,
        )
        return only_ones or neighbours


class Providers:
    def __init__(self, plan: Plan, connect: Connect) -> None:
        self._plan = plan
        self._connect = connect
        self._known: dict[tuple[str, str, Value | None], Provider] = {}

    def of(self, instance: Instance) -> Provider | None:
        """None for a provider that does not talk to Kubernetes."""
        config = provider_config_of(instance.scope.node, instance.block)
        return self._configured(config, provider_key(instance, config))

    def _configured(self, config: ProviderConfig, instance_key: Value | None) -> Provider | None:
        key = (config.label, config.type, instance_key)
        if key not in self._known and (family := family_of(config)):
            scopes = self._plan.scopes_of(config.owner) or [self._plan.scope]
            self._known[key] = Provider(scopes[0], config, family, self._connect, key[2])
        return self._known.get(key)

    @cached_property
    def in_use(self) -> list[Provider]:
        """Those that create some object."""
        return list(dict.fromkeys(filter(None, map(self.of, self._plan.instances(style_of)))))

    @cached_property
    def declared(self) -> list[Provider]:
        """Every block, and the default configurations that objects use without one."""
        configs: dict[str, ProviderConfig] = {}
        for node in self._plan.root.tree.walk():
            blocks = (b for b in node.module.resources.values() if style_of(b.labels[0]))
            found = [resolve(node, name) for name in node.module.providers]
            found += (provider_config_of(node, block) for block in blocks)
            configs |= {config.label: config for config in found}
        if any(config.key for config in configs.values()):
            return self.in_use
        return list(filter(None, (self._configured(one, None) for one in configs.values())))

    def cluster_of(self, provider: Provider) -> Provider:
        """One provider that stands for all of those that talk to the same cluster."""
        return self._clusters.get(provider, provider)

    @cached_property
    def _clusters(self) -> dict[Provider, Provider]:
        counts = Counter(provider.config.type for provider in self.in_use)
        clusters: dict[Provider, Provider] = {}
        for provider in self.in_use:
            alone = counts[provider.config.type] == 1
            same = (
                clusters[other]
                for other in clusters
                if provider.shares_cluster(other, alone and counts[other.config.type] == 1)
            )
            clusters[provider] = next(same, provider)
        return clusters


def family_of(config: ProviderConfig) -> Family | None:
    return _FAMILIES.get(config.type)


def _connection_part(settings: Map, family: Family) -> dict[str, Value]:
    if family != "helm":
        return dict(settings.entries)
    nested = settings.entries.get("kubernetes", Map({}))
    nested = nested.items[0] if isinstance(nested, Seq) and nested.items else nested
    return dict(nested.entries) if isinstance(nested, Map) else {"host": nested}
