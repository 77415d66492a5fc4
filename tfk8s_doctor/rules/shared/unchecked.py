"""What the rules could not judge, and why."""

from collections.abc import Iterator
from itertools import chain

from tfk8s_doctor.analysis.dry_runs import dry_runs_of
from tfk8s_doctor.analysis.validation import validation_of
from tfk8s_doctor.config.downloads import FETCH_FAILED
from tfk8s_doctor.config.terragrunt import SOURCE
from tfk8s_doctor.inventory.crds.kinds import KindStatus
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.views.cluster import CannotTell
from tfk8s_doctor.model.findings import Unchecked
from tfk8s_doctor.rules.shared.unseen import because, checked_in_part, skipped_for, switched_off
from tfk8s_doctor.rules.shared.unseen_charts import unchecked_charts


def unchecked(inventory: Inventory) -> Iterator[Unchecked]:
    plan = inventory.plan
    for module in dict.fromkeys(instance.node for instance in plan.absent_modules()):
        node = plan.graph.nodes[module].owner
        why, is_own = node.unread or "", not (node.is_local or plan.world.fetched_charts)
        yield Unchecked(module, why, unanswered=why.startswith(FETCH_FAILED), is_own_text=is_own)
    for node in (node for node in plan.root.tree.walk() if node.stale):
        yield Unchecked(node.name or SOURCE, f"whether it has changed; {node.stale}", True)
    for found in inventory.declared:
        own = inventory.brought_by(found.address) if found.applier.is_release else [found]
        reasons = (_by_server(inventory, obj) for obj in own)
        in_part = (checked_in_part(inventory, obj) for obj in own)
        if item := _of_object(inventory, found) or next(
            filter(None, chain(reasons, in_part)), None
        ):
            yield item
    yield from unchecked_charts(inventory)
    for target in inventory.targets:
        if isinstance(answer := target.answer, CannotTell) and answer.asked:
            yield Unchecked(str(target.instance.address), answer.reason, unanswered=True)
    yield from switched_off(inventory)


def _by_server(inventory: Inventory, obj: KubeObject) -> Unchecked | None:
    """What of the server's validation and admission we could not foresee."""
    subject = f"for {obj.title}, " if obj.is_rendered else ""
    if answer := dry_runs_of(inventory).unanswered(obj):
        return Unchecked(str(obj.address), subject + answer.reason, unanswered=answer.failed)
    reason = validation_of(inventory).unchecked(obj)
    return Unchecked(str(obj.address), subject + reason) if reason else None


def _of_object(inventory: Inventory, obj: KubeObject) -> Unchecked | None:
    if inventory.plan.world.saved and obj.address not in inventory.plan.world.saved.changes:
        return Unchecked(str(obj.address), "the saved plan leaves it out")
    if obj.gvk is None:
        return Unchecked(str(obj.address), f"its kind cannot be seen{because(obj.config.body)}")
    status, view = inventory.kinds.status(obj), obj.provider.view
    ref = inventory.ref(obj) if obj.resource.is_new else inventory.imported_ref(obj)
    placement = inventory.namespace_of(obj) if obj.resource.pending else None
    applying = inventory.applying(obj)
    answers = [
        status and status.answer,
        ref and view.object(ref),
        placement and placement.answer,
        applying and view.conflicts(applying),
        view.schema(obj.gvk) if obj.needs_schema and status and status.served else None,
    ]
    for answer in answers:
        if isinstance(answer, CannotTell) and answer.asked:
            return Unchecked(str(obj.address), answer.reason, unanswered=True)
    if status and _has_no_source(inventory, status):
        if not status.custom and isinstance(status.answer, CannotTell):
            return Unchecked(str(obj.address), status.answer.reason)
        reason = f"nothing in this root is known to install the CRD of {obj.gvk}"
        return Unchecked(str(obj.address), reason, wanted_kind=(obj.gvk.group, obj.gvk.kind))
    if ref is None and obj.resource.is_new and view.identity:
        why = because(obj.config.name, obj.config.namespace)
        return Unchecked(str(obj.address), f"it cannot be looked up without its name{why}")
    return skipped_for(inventory, obj)


def _has_no_source(inventory: Inventory, status: KindStatus) -> bool:
    """With a schema, a CRD from an earlier layer is normal, and leaves nothing unchecked."""
    if status.served is not None or status.installers or status.other_versions:
        return False
    return not (status.custom and (status.schema or inventory.kinds.sources.gaps))
