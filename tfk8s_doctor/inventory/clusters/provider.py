"""A configured Kubernetes, Helm or kubectl provider, and the cluster that it talks to."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cached_property
from typing import TypeAlias

from tfk8s_doctor.hcl.syntax import Body, Expression
from tfk8s_doctor.hcl.walk import entry_of
from tfk8s_doctor.kube.providers import ProviderFamily
from tfk8s_doctor.kube.views.cluster import ClusterView
from tfk8s_doctor.lang.values import Map, Null, Seq, String, Unknown, Value, gaps
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.model.versions import Version, allows_from, lowest_allowed
from tfk8s_doctor.plan.bodies import body_value
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.plan.provider_configs import ProviderConfig, provider_config_of, selection_of
from tfk8s_doctor.plan.provider_instances import each_of, key_suffix
from tfk8s_doctor.plan.scope import ModuleInstance

ALPHA = "kubernetes-alpha"
_FAMILIES: dict[str, ProviderFamily] = {
    "kubernetes": "kubernetes",
    ALPHA: "kubernetes",
    "helm": "helm",
    "kubectl": "kubectl",
}
Connect: TypeAlias = Callable[["Provider"], ClusterView]
KUBECONFIG_SETTINGS = ("config_path", "config_paths")
CREDENTIALS = {"token", "exec", "client_certificate", "client_key", "username", "password"}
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
        family: ProviderFamily,
        connect: Connect,
        key: Value | None = None,
    ) -> None:
        self._connect = connect
        self.scope = scope
        self.config = config
        self.family: ProviderFamily = family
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
        root = self.scope.plan.root
        text = os.path.expanduser(path.text) if isinstance(path, String) else None  # noqa: PTH111
        return text is not None and root.reader.exists(root.directory / text, follow=True)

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


def family_of(config: ProviderConfig) -> ProviderFamily | None:
    return _FAMILIES.get(config.type)


def _connection_part(settings: Map, family: ProviderFamily) -> dict[str, Value]:
    if family != "helm":
        return dict(settings.entries)
    nested = settings.entries.get("kubernetes", Map({}))
    nested = nested.items[0] if isinstance(nested, Seq) and nested.items else nested
    return dict(nested.entries) if isinstance(nested, Map) else {"host": nested}
