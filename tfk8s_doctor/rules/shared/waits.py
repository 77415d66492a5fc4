"""What the findings about waits have in common."""

from itertools import pairwise

from tfk8s_doctor.analysis.waits.requirements import Chain
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.lang.values import Value
from tfk8s_doctor.model.findings import Label
from tfk8s_doctor.model.words import sentence
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.rules.shared.charts import template_labels


def needing(chain: Chain) -> str:
    """'The Deployment "web" needs the Secret "db"', through whatever lies between."""
    words = f"{sentence(chain[0].user.title)} needs {chain[0].title}"
    for before, need in pairwise(chain):
        is_same = need.user.gvk == before.reference.gvk
        words += f"{', which' if is_same else f' from {need.user.title}, which'} needs {need.title}"
    return words


def labels_at(obj: KubeObject, value: Value, text: str) -> tuple[Label, ...]:
    """The place of a value, and then its template if it has one."""
    return Label(obj.span_of(value), text), *template_labels(obj)


def link_to_cut(inventory: Inventory, later: Instance, earlier: Instance) -> tuple[Label, ...]:
    """Where `later` is made to wait: a depends_on if there is one, since no value goes with it."""
    edges = [edge for _, _, edge in inventory.plan.graph.path(later.node, earlier.node)]
    written = sorted(
        (e for e in edges if e.kind != "provider"), key=lambda e: e.kind != "depends_on"
    )
    spans = [edge.span for edge in written if edge.span]
    return tuple(Label(span, f"puts {later.node} after {earlier.node}") for span in spans[:1])
