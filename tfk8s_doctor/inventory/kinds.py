"""Whether the cluster serves an object's kind when Terraform plans, and with what schema."""

from __future__ import annotations

from dataclasses import dataclass

from tfk8s_doctor.inventory.installers import Installer, Installers
from tfk8s_doctor.inventory.objects import KubeObject, PriorObject
from tfk8s_doctor.inventory.providers import Provider, Providers
from tfk8s_doctor.kube.builtin import is_builtin_group
from tfk8s_doctor.kube.cluster import Absent, CannotTell, ServedKind
from tfk8s_doctor.kube.crds import CustomKind
from tfk8s_doctor.kube.objects import HELM_RELEASE, GroupVersionKind
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.plan.plan import Plan


@dataclass(frozen=True)
class KindStatus:
    served: bool | None  # while Terraform plans; None where we cannot tell
    answer: ServedKind | Absent | CannotTell  # what the cluster itself said
    # Those whose next apply brings the kind, or changes its schema.
    installers: tuple[Installer, ...] = ()
    other_versions: tuple[Installer, ...] = ()  # those that install the kind, but not this version
    namespaced: bool | None = None
    schema: KindSchema | None = None  # the one that a plan sees, or will once the kind is served
    coming_schema: KindSchema | None = None  # where an installer is about to change it
    structured: bool | None = None
    custom: bool = False  # its group is one that a CRD can have


class Kinds:
    def __init__(
        self, plan: Plan, providers: Providers, installers: Installers, prior: list[PriorObject]
    ) -> None:
        self._plan = plan
        self._providers = providers
        self._installers = installers
        self._kinds_in_state = {obj.config.gvk for obj in prior if obj.style.has_body}
        self._statuses: dict[tuple[Provider, GroupVersionKind, bool], KindStatus] = {}

    def namespaced(self, obj: KubeObject) -> bool | None:
        if obj.origin.source == "block" and obj.style.namespaced is not None:
            return obj.style.namespaced
        status = self.status(obj)
        return status.namespaced if status else None

    def status(self, obj: KubeObject) -> KindStatus | None:
        """None for a release, and where the kind cannot be seen."""
        if obj.gvk is None or obj.gvk == HELM_RELEASE:
            return None
        key = (obj.provider, obj.gvk, obj.style.plans_with_cluster)
        if key not in self._statuses:
            self._statuses[key] = self._status(*key)
        return self._statuses[key]

    def _status(self, provider: Provider, gvk: GroupVersionKind, with_schema: bool) -> KindStatus:
        answer = provider.view.kind(gvk)
        stored = provider.view.schema(gvk) if with_schema else None
        schema = stored if isinstance(stored, KindSchema) else None
        if "." not in gvk.group or is_builtin_group(gvk.group):
            return _from_cluster(answer, schema)
        world = self._plan.world
        own = self._for(provider, gvk, self._installers.configured)
        serving = [item for item in own if item.serves(gvk)]
        before = [
            item for item in self._for(provider, gvk, self._installers.applied) if item.serves(gvk)
        ]
        pretended = [
            item for item in before if item in own and world.has_applied(item.instance.address)
        ]
        coming = [item for item in serving if _is_to_come(item, answer, before)]
        served: bool | None
        if pretended:
            served, schema, coming = True, _schema(pretended, gvk) or schema, []
        elif not isinstance(answer, CannotTell):
            served = isinstance(answer, ServedKind)
        elif before or gvk in self._kinds_in_state:
            served, schema = True, _schema(before, gvk)
        else:
            served = None
        known = [item.installation.custom_kind for item in (*before, *serving)]
        schema = (schema if served else None) or _schema(coming, gvk)
        changed = _schema(coming, gvk) if served else None
        namespaced = answer.namespaced if isinstance(answer, ServedKind) else None
        return KindStatus(
            served,
            answer,
            tuple(coming),
            () if serving else tuple(own),
            _agreed(known, "namespaced") if namespaced is None else namespaced,
            schema,
            changed if schema and changed != schema else None,
            schema.structured if schema else _agreed(known, "structured"),
            custom=True,
        )

    def _for(
        self, provider: Provider, gvk: GroupVersionKind, all_: list[Installer]
    ) -> list[Installer]:
        covering = [item for item in all_ if item.covers(gvk)]
        return [item for item in covering if self._in_cluster(item.provider, provider)]

    def _in_cluster(self, installing: Provider | None, using: Provider) -> bool:
        providers = self._providers
        # A provider of an earlier revision is matched to today's by its name.
        today = next(
            (p for p in providers.in_use if installing and p.label == installing.label), None
        )
        return today is None or providers.cluster_of(today) is providers.cluster_of(using)


def _from_cluster(
    answer: ServedKind | Absent | CannotTell, schema: KindSchema | None
) -> KindStatus:
    return KindStatus(
        None if isinstance(answer, CannotTell) else isinstance(answer, ServedKind),
        answer,
        namespaced=answer.namespaced if isinstance(answer, ServedKind) else None,
        schema=schema,
        structured=schema.structured if schema else None,
    )


def _is_to_come(
    installer: Installer, answer: ServedKind | Absent | CannotTell, before: list[Installer]
) -> bool:
    instance = installer.instance
    if instance.plan.world.has_applied(instance.address):
        return False
    if isinstance(answer, Absent) and instance.type != "helm_release":
        return True  # a refresh notices that the CRD is gone
    # A chart's files or a module's switches can change with no change that we could see.
    newly = instance.plan.world.previous is not None and installer.installation not in [
        item.installation for item in before
    ]
    return newly or instance.is_new or instance.pending is not False


def _schema(installers: list[Installer], gvk: GroupVersionKind) -> KindSchema | None:
    versions = (item.installation.custom_kind.versions or {} for item in installers)
    return next(filter(None, (served.get(gvk.version) for served in versions)), None)


def _agreed(kinds: list[CustomKind], fact: str) -> bool | None:
    values: set[bool] = {getattr(kind, fact) for kind in kinds} - {None}
    return values.pop() if len(values) == 1 else None
