"""Where a root can meet another: in a namespace, at an object outside them, or in an API group."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from typing import TypeAlias

from tfk8s_doctor.analysis.losses import losses_of
from tfk8s_doctor.analysis.waits.requirements import config_of, is_custom, requirements_of
from tfk8s_doctor.hcl.walk import as_traversal
from tfk8s_doctor.inventory.appliers import applier_of
from tfk8s_doctor.inventory.clusters.root_group import exported_config
from tfk8s_doctor.inventory.contents import RootContents
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.config import ObjectConfig, or_default
from tfk8s_doctor.kube.builtin.kinds import builtin_kinds
from tfk8s_doctor.kube.objects import NAMESPACE
from tfk8s_doctor.kube.providers.typed import TYPED_KINDS
from tfk8s_doctor.kube.views.assumed import AssumedCluster
from tfk8s_doctor.kube.waits.references import named_outside_namespaces
from tfk8s_doctor.lang.values import NULL
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.plan.plan import Plan

ANY_KIND = "custom kinds"
_ASSUMED = AssumedCluster()
_Scoped: TypeAlias = tuple[ObjectConfig, bool | None]  # with whether its kind has namespaces


class Footprint(NamedTuple):
    """A root's rules find something in another root only if that holds a place that it asks for."""

    holds: set[Hashable]
    asks: set[Hashable]


def footprint_of(inventory: Inventory, tag: Hashable, more: Iterable[_Scoped] = ()) -> Footprint:
    """`tag` is the one under which the root's outputs are exported."""
    own = [*more, *((obj.config, inventory.kinds.namespaced(obj)) for obj in inventory.objects)]
    own += [(old.config, old.applier.namespaced) for old in inventory.prior_objects]
    losses = losses_of(inventory).all if inventory.prior_objects else ()
    own += [(loss.config, None) for loss in losses if loss.config]
    named = [(target.config, target.namespaced) for target in inventory.targets]
    for obj in inventory.objects:
        if obj.gvk and is_custom(obj.gvk):
            from tfk8s_doctor.kube.catalog.references import named_in  # slow to import

            own += [(config_of(obj, one), True) for one in named_in("maker", obj.gvk, obj.body)]
            needs = requirements_of(inventory).of(obj)
            named += [(need.config, need.reference.namespaced) for need in needs]
    holds, asks = ({p for one in each for p in places(*one, tag)} for each in (own, named))
    asks |= holds
    kinds = {config.gvk for config, _ in own if config.gvk}
    asks.update(gvk.group for gvk in kinds)
    # Which class a pod names shows only in its whole body, which is slow to evaluate.
    asks.update(one.kind for gvk in kinds for one in named_outside_namespaces(gvk))
    holds.update(gvk.kind for gvk in kinds)
    installers = (*inventory.installers.configured, *inventory.installers.applied)
    holds.update(one.installation.custom_kind.group for one in installers)
    holds.update([ANY_KIND] if installers else ())
    holds.update(loss.kind.group for loss in losses if loss.kind)
    return Footprint(holds, asks)


def applied_footprint(plan: Plan, tag: Hashable) -> Footprint:
    """Of a plan in which all is applied. Of most typed resources it needs only the namespace."""
    found: dict[Hashable, _Scoped] = {}
    for resource in plan.instances(_is_typed_in_namespace):
        blocks = resource.block.body.blocks_of("metadata")
        written = blocks[0].body.expression("namespace") if blocks else None
        # One reference gives one value throughout a module instance.
        steps = as_traversal(written) if written and not resource.bindings else None
        if (key := (resource.type, resource.scope, steps) if steps else resource) not in found:
            namespace = resource.argument("metadata", "namespace")
            found[key] = ObjectConfig(TYPED_KINDS[resource.type].gvk, NULL, namespace), True
    others = RootContents(plan, lambda _: _ASSUMED, only=_is_other)
    return footprint_of(Inventory(others), tag, found.values())


def _is_typed_in_namespace(resource_type: str) -> bool:
    return resource_type in TYPED_KINDS and TYPED_KINDS[resource_type].namespaced


def _is_other(resource_type: str) -> bool:
    return bool(applier_of(resource_type)) and not _is_typed_in_namespace(resource_type)


def places(config: ObjectConfig, namespaced: bool | None, tag: Hashable) -> Iterator[Hashable]:
    """Its namespace, or else itself. Both where its scope is not known."""
    config = exported_config(config, tag)
    if namespaced is None and config.gvk and (known := builtin_kinds().get(config.gvk)):
        namespaced = known.namespaced
    if namespaced is not False:
        yield NAMESPACE.group, NAMESPACE.kind, or_default(config.namespace)
    if config.gvk and not namespaced:
        yield config.gvk.group, config.gvk.kind, config.name
