"""Who creates the object that a data source reads or a resource patches, if anyone."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.inventory.objects.targets import Target
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.findings import Label
from tfk8s_doctor.rules.shared.uses import reads_of_instance

# For an absent object the provider leaves these null, and the plan goes on.
_NULL_WHEN_ABSENT = frozenset(
    "binary_data data image_pull_secret parameters secret spec status subset webhook".split()
)
_FAILS_WHEN_ABSENT = {
    "kubernetes_resource": "Provider produced null object",
    "kubernetes_persistent_volume_v1": "not found",
}


class Absence(NamedTuple):
    """What follows if the object is not there."""

    terraform_says: str
    use: tuple[Label, ...] = ()


def absences(inventory: Inventory) -> Iterator[tuple[Target, Absence, list[KubeObject]]]:
    """Each target whose absence would matter, with the objects of this root that are it."""
    if not inventory.targets:
        return
    for target in inventory.targets:
        if absence := _absence(target):
            creators = inventory.owners_of_target(target).declared
            yield target, absence, [o for o in creators if not o.resource.excludes(target.instance)]


def awaits_changes(target: Target) -> bool:
    """Whether it comes after an apply, which may have a controller create the object."""
    instance, plan = target.instance, target.instance.plan
    if not target.is_patched and instance.pending is False:
        return False
    nodes = (node for node in plan.graph.upstream(instance.node) if plan.graph.nodes[node].applies)
    return any(other.pending is not False for node in nodes for other in plan.instances_of(node))


def _absence(target: Target) -> Absence | None:
    instance = target.instance
    if target.is_patched:
        return Absence("does not exist") if instance.is_new else None
    if says := _FAILS_WHEN_ABSENT.get(instance.type):
        return Absence(says)
    read = [u for u in reads_of_instance(instance) if u.path and u.path[0] in _NULL_WHEN_ABSENT]
    sure = sorted((use for use in read if use.is_sure), key=lambda use: -len(use.path))
    if sure and len(sure[0].path) > 1:
        label = Label(sure[0].spans[-1], f"fails, as {sure[0].path[0]} is null")
        return Absence("Attempt to index null value", (label,))
    return None
