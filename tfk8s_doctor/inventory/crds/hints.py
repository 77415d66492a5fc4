"""Dependencies that may put things in the cluster which we cannot list."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tfk8s_doctor.hcl.syntax import Expression, Literal
from tfk8s_doctor.hcl.walk import children
from tfk8s_doctor.inventory.crds.gitops import APPLICATIONS, ARGO_RESOURCES, is_controllers_own
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.inventory.releases.releases import Releases
from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.plan.plan import Plan

_INSTALLING_COMMAND = lazy_pattern(
    r"\bkubectl\b[^\n|;&]{0,200}\b(apply|create)\b|\bhelm\b[^\n|;&]{0,200}\b(install|upgrade)\b"
    r"|\b(istioctl|cilium|linkerd) install\b|\bflux (install|bootstrap)\b"
)
_HANDS_OVER = "hands an application to a GitOps controller"


class Hint(NamedTuple):
    instance: Instance
    what: str  # completes "<address> ...": "installs a chart that we do not know"
    delayed: bool = False
    application_group: str = ""  # where it is an application of Argo CD or Flux

    def may_install(self, gvk: GroupVersionKind | None) -> bool:
        group = self.application_group
        return not (gvk and group and is_controllers_own(group, gvk.group, gvk.kind))


class Hints:
    def __init__(self, plan: Plan, declared: list[KubeObject], releases: Releases) -> None:
        self._objects: dict[Instance, KubeObject] = {obj.resource: obj for obj in declared}
        self._plan = plan
        self._releases = releases
        self._of_node: dict[str, list[Hint]] = {}

    def of_crds(self, user: KubeObject) -> list[Hint]:
        """Among the resources that an object waits for directly."""
        nodes = self._plan.graph.nearest_resources(user.resource.node)
        return [hint for node in nodes for hint in self._hints(node) if hint.may_install(user.gvk)]

    def of_namespaces(self, user: KubeObject) -> list[Instance]:
        """All that an object waits for and that might create a namespace unseen."""
        plan = self._plan
        nodes = [
            n
            for n in sorted(plan.graph.upstream(user.resource.node))
            if plan.graph.nodes[n].applies
        ]
        return [i for node in nodes for i in plan.instances_of(node) if self._may_create_any(i)]

    def _may_create_any(self, instance: Instance) -> bool:
        obj = self._objects.get(instance)
        if obj and (chart := obj.applier.chart(instance.eventual_argument, self._releases)):
            return not chart.all_objects_seen
        return instance.block.type == "module" or bool(
            instance.block.body.blocks_of("provisioner") or self._hint(instance)
        )

    def _hints(self, node: str) -> list[Hint]:
        if node not in self._of_node:
            self._of_node[node] = list(filter(None, map(self._hint, self._plan.instances_of(node))))
        return self._of_node[node]

    def _hint(self, instance: Instance) -> Hint | None:
        obj = self._objects.get(instance)
        if instance.block.type == "resource" and instance.type in ARGO_RESOURCES:
            return Hint(instance, _HANDS_OVER, True, "argoproj.io")
        if obj is None:
            provisioners = instance.block.body.blocks_of("provisioner")
            written = (a.expression for p in provisioners for a in p.body.attributes.values())
            runs_installer = _INSTALLING_COMMAND.search(" ".join(_texts(written)))
            return Hint(instance, "runs an installer in a provisioner") if runs_installer else None
        if chart := obj.applier.chart(instance.eventual_argument, self._releases):
            seen = chart.all_crds_seen
            return None if seen else Hint(instance, "installs a chart whose CRDs we cannot list")
        if obj.gvk is None:
            return Hint(instance, "applies a manifest that we cannot see")
        if (obj.gvk.group, obj.gvk.kind) in APPLICATIONS:
            return Hint(instance, _HANDS_OVER, True, obj.gvk.group)
        return None


def _texts(expressions: Iterable[Expression]) -> Iterator[str]:
    for expression in expressions:
        if isinstance(expression, Literal) and isinstance(expression.value, str):
            yield expression.value
        yield from _texts(children(expression))
