"""The charts whose objects were not all checked, and why."""

from collections.abc import Iterator

from tfk8s_doctor.config.downloads import FETCH_FAILED
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.inventory.releases import renderings
from tfk8s_doctor.kube.views.cluster import CannotTell
from tfk8s_doctor.model.findings import Unchecked
from tfk8s_doctor.rules.shared.charts import is_sent, releases

# By how the reason starts.
_CURES = {
    renderings.NOT_FETCHED: "Add --fetch.",
    renderings.NO_HELM: "Install helm.",
    FETCH_FAILED: "See that `helm pull` gets it, after `helm repo add` or `helm registry login`.",
    renderings.NOT_IN_REPOSITORY: "Correct them, or give helm the login that Terraform has.",
    "its version is not pinned": "Give it an exact version.",
    renderings.NOT_IN_TREE: "Put the chart in place before the check.",
    renderings.POST_RENDERED: "Check the post-renderer's output by other means.",
    renderings.VALUES_REUSED: "Write all of its values out, and delete reuse_values.",
}


def unchecked_charts(inventory: Inventory) -> Iterator[Unchecked]:
    for obj in releases(inventory):
        rendering = inventory.releases.renderings.of_release(obj.resource)
        if rendering.unjudged and obj.resource.pending is not False:
            reason = f"whether its values fit its chart's schema, as {rendering.unjudged}"
            yield Unchecked(str(obj.address), reason)
        if why := rendering.unseen:
            reason, failed = f"the objects of its chart, as {why}", why.startswith(FETCH_FAILED)
            cure = next((cure for start, cure in _CURES.items() if why.startswith(start)), "")
            is_part = bool(rendering.objects)
            yield Unchecked(str(obj.address), reason, failed, is_chart=is_part, cure=cure)
    sent = filter(is_sent, inventory.rendered)
    yield from dict.fromkeys(filter(None, (_of_object(inventory, obj) for obj in sent)))


def _of_object(inventory: Inventory, obj: KubeObject) -> Unchecked | None:
    status, ref = inventory.kinds.status(obj), inventory.ref(obj)
    for answer in (status and status.answer, ref and obj.provider.view.object(ref)):
        if isinstance(answer, CannotTell) and answer.asked:
            reason = f"an object of its chart: {answer.reason}"
            return Unchecked(str(obj.address), reason, unanswered=True, is_chart=True)
    if ref is None and obj.provider.view.identity:
        reason = "an object of its chart, whose name is sensitive or cannot be seen"
        return Unchecked(str(obj.address), reason, is_chart=True)
    if status and status.custom and status.served is None and not status.installers:
        reason = f"nothing in this root is known to install the CRD of {obj.gvk}, which it renders"
        return Unchecked(str(obj.address), reason, is_chart=True)
    return None
