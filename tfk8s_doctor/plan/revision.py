"""A state inferred from an earlier revision of the configuration, taken as applied."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from tfk8s_doctor.config.root import Root
from tfk8s_doctor.lang.values import Value
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.frozen import frozen
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.plan.lifecycle import skips_destroy
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.provider_configs import provider_config_of
from tfk8s_doctor.plan.provider_instances import key_suffix, provider_key
from tfk8s_doctor.plan.resource_types import ResourceType
from tfk8s_doctor.plan.world import World


@frozen
class _AsConfigured:
    instance: Instance
    tainted: bool = False

    @property
    def provider_alias(self) -> str | None:
        config = provider_config_of(self.instance.scope.node, self.instance.block)
        return config.alias + key_suffix(provider_key(self.instance, config))

    @property
    def skips_destroy(self) -> bool:
        return self.instance.plan.root.engine == "tofu" and skips_destroy(self.instance.block)

    def attribute(self, name: str) -> Value | None:
        return self.instance.argument(name)


def world_since(earlier: Root, world: World, resource_type: Callable[[str], ResourceType]) -> World:
    """`world`, with `earlier` applied in it."""
    try:
        previous = Plan(earlier, replace(world, state={}, all_applied=True), resource_type)
        instances = [*previous.instances(lambda _: True), *previous.absent_modules()]
    except InputError:
        # This change may be what fixes it, so nothing can be told of what it brings.
        return replace(world, state_unseen=False, all_applied=True)
    state: dict[Address, _AsConfigured] = {i.address: _AsConfigured(i) for i in instances}
    return replace(world, state=state, state_unseen=False, previous=previous)
