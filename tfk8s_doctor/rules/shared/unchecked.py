"""What the rules could not judge, and why."""

from collections.abc import Iterator

from tfk8s_doctor.kube.cluster import CannotTell
from tfk8s_doctor.lang.values import Opaque, Value, gaps, origins_of
from tfk8s_doctor.model.findings import Unchecked
from tfk8s_doctor.plan.objects import KubeObject
from tfk8s_doctor.plan.survey import Survey


def unchecked(survey: Survey) -> Iterator[Unchecked]:
    plan = survey.plan
    for module in dict.fromkeys(instance.node for instance in plan.absent_modules()):
        yield Unchecked(module, plan.graph.nodes[module].owner.unread or "")
    for found in plan.objects:
        if item := _of_object(survey, found):
            yield item


def _of_object(survey: Survey, found: KubeObject) -> Unchecked | None:
    if found.gvk is None:
        return Unchecked(found.address, f"its kind cannot be seen{_because(found.meaning.body)}")
    status, view = survey.kinds.status(found), found.provider.view
    ref = survey.ref(found) if found.resource.is_new else survey.imported_ref(found)
    placement = survey.namespaces.of(found) if found.resource.pending else None
    applying = survey.applying(found)
    answers = [
        status and status.answer,
        ref and view.object(ref),
        placement and placement.answer,
        applying and view.conflicts(applying),
        view.schema(found.gvk)
        if found.flavour == "manifest" and status and status.served
        else None,
    ]
    for answer in answers:
        if isinstance(answer, CannotTell) and answer.asked:
            return Unchecked(found.address, answer.reason, unanswered=True)
    if status and status.served is None and not status.installers and not status.other_versions:
        if not status.custom and isinstance(status.answer, CannotTell):
            return Unchecked(found.address, status.answer.reason)
        reason = f"nothing in this root is known to install the CRD of {found.gvk}"
        return Unchecked(found.address, reason, wanted_kind=(found.gvk.group, found.gvk.kind))
    if ref is None and found.resource.is_new and getattr(view, "identity", None):
        because = _because(found.meaning.name) or _because(found.meaning.namespace)
        return Unchecked(found.address, f"it cannot be looked up without its name{because}")
    return None


def _because(value: Value) -> str:
    origins = origins_of([value] if isinstance(value, Opaque) else gaps(value))
    return f": {origins[0].subject} {origins[0].reason}" if origins else ""
