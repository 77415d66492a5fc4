"""The providers of a root, and which of them talk to one cluster."""

from __future__ import annotations

from collections import Counter
from functools import cached_property

from tfk8s_doctor.inventory.appliers import applier_of
from tfk8s_doctor.inventory.clusters.names import reach_one_cluster
from tfk8s_doctor.inventory.clusters.provider import Connect, Provider, family_of
from tfk8s_doctor.inventory.objects.kube_object import PriorObject
from tfk8s_doctor.lang.values import Value
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.provider_configs import ProviderConfig, provider_config_of, resolve
from tfk8s_doctor.plan.provider_instances import provider_key


class Providers:
    def __init__(self, plan: Plan, connect: Connect) -> None:
        self._plan = plan
        self._connect = connect
        self._clusters: dict[Provider, Provider] = {}
        self._of: dict[Instance, Provider | None] = {}
        self._of_prior: dict[tuple[str | None, str], Provider | None] = {}
        self._known: dict[tuple[str, str, Value | None], Provider] = {}

    def of(self, instance: Instance) -> Provider | None:
        """None for a provider that does not talk to Kubernetes."""
        if instance not in self._of:
            config = provider_config_of(instance.scope.node, instance.block)
            self._of[instance] = self._configured(config, provider_key(instance, config))
        return self._of[instance]

    def _configured(self, config: ProviderConfig, instance_key: Value | None) -> Provider | None:
        key = (config.label, config.type, instance_key)
        if key not in self._known and (family := family_of(config)):
            scopes = self._plan.scopes_of(config.owner) or [self._plan.scope]
            self._known[key] = Provider(scopes[0], config, family, self._connect, key[2])
        return self._known.get(key)

    @cached_property
    def in_use(self) -> list[Provider]:
        """Those that create some object."""
        return list(dict.fromkeys(filter(None, map(self.of, self._plan.instances(applier_of)))))

    @cached_property
    def declared(self) -> list[Provider]:
        """Every block, and the default configurations that objects use without one."""
        configs: dict[str, ProviderConfig] = {}
        for node in self._plan.root.tree.walk():
            blocks = (b for b in node.module.resources.values() if applier_of(b.labels[0]))
            found = [resolve(node, name) for name in node.module.providers]
            found += (provider_config_of(node, block) for block in blocks)
            configs |= {config.label: config for config in found}
        if any(config.key for config in configs.values()):
            return self.in_use
        return list(filter(None, (self._configured(one, None) for one in configs.values())))

    def of_prior(self, old: PriorObject) -> Provider | None:
        """Today's provider for an object in the state. One of its own family if there is one."""
        if (key := (old.provider_alias, old.family)) not in self._of_prior:
            self._of_prior[key] = self._likeliest(*key)
        return self._of_prior[key]

    def _likeliest(self, alias: str | None, family: str) -> Provider | None:
        alike = [one for one in self.in_use if alias in (None, one.alias)]
        alike = alike or [one for one in self.declared if alias in (None, one.alias)]
        return min(alike, key=lambda one: (one.family != family, bool(one.alias)), default=None)

    def doubts_about_prior(self, old: PriorObject) -> tuple[str, ...]:
        """Only a raw state names the provider configuration of what is gone from the files."""
        declared = self.declared if old.provider_alias is None else []
        is_open = sum(one.family == old.family for one in declared) > 1
        return (f"`show -json` does not say which provider has {old.address}",) if is_open else ()

    def same_cluster(self, one: Provider | None, other: Provider) -> bool:
        """`one` may be of an earlier revision. None is a cloud resource, which may serve any."""
        if one is other:
            return True
        if one is not None and one.scope.plan is not self._plan:
            one = next((today for today in self.in_use if today.label == one.label), None)
        return one is None or self.cluster_of(one) is self.cluster_of(other)

    def cluster_of(self, provider: Provider) -> Provider:
        """One provider that stands for all of those that talk to the same cluster."""
        if provider not in self._clusters:
            counts = Counter(one.config.type for one in self.in_use)
            only = {one for one in self.in_use if counts[one.config.type] == 1}
            for new in (one for one in (*self.in_use, provider) if one not in self._clusters):
                same = (
                    cluster
                    for other, cluster in self._clusters.items()
                    if reach_one_cluster(new, other, are_the_only={new, other} <= only)
                )
                self._clusters[new] = next(same, new)
        return self._clusters[provider]
