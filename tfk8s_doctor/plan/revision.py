"""A state inferred from an earlier revision of the configuration, taken as applied."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from tfk8s_doctor.config.root import Root
from tfk8s_doctor.lang.values import Value
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.plan.lifecycle import skips_destroy
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.provider_configs import provider_config_of
from tfk8s_doctor.plan.provider_instances import key_suffix, provider_key
from tfk8s_doctor.plan.resource_types import ResourceType
from tfk8s_doctor.plan.world import World


@fast_dataclass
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


def world_since(
    earlier: Root, today: Root, world: World, resource_type: Callable[[str], ResourceType]
) -> World:
    """`world`, with `earlier` applied in it."""
    try:
        previous = Plan(earlier, replace(world, state={}, all_applied=True), resource_type)
        instances = _instances(previous)
        if any(node.is_stand_in for node in earlier.tree.walk()):
            instances = _with_stand_ins(previous, Plan(today, previous.world, resource_type))
    except InputError:
        # This change may be what fixes it, so nothing can be told of what it brings.
        return replace(world, state_unseen=False, all_applied=True)
    state: dict[Address, _AsConfigured] = {i.address: _AsConfigured(i) for i in instances}
    return replace(world, state=state, state_unseen=False, previous=previous)


def _instances(plan: Plan) -> list[Instance]:
    return [*plan.instances(lambda _: True), *plan.absent_modules()]


def _with_stand_ins(previous: Plan, today: Plan) -> list[Instance]:
    """Today's module may not take the old inputs, so what it holds counts as unchanged."""
    calls = {node.name for node in previous.root.tree.walk() if node.is_stand_in}

    def call_of(instance: Instance) -> Address | None:
        steps = instance.address.steps
        outer = (Address(steps[:length]) for length in range(1, len(steps)))
        return next((address for address in outer if address.node in calls), None)

    before = _instances(previous)
    called = set(filter(None, map(call_of, before)))
    unchanged = (instance for instance in _instances(today) if call_of(instance) in called)
    return [*(instance for instance in before if call_of(instance) is None), *unchanged]
