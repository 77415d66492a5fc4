"""Who installs which CRD."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property

from tfk8s_doctor.inventory.appliers import applier_of
from tfk8s_doctor.inventory.clusters.provider import Provider
from tfk8s_doctor.inventory.crds.gitops import installed_through_argo, installed_through_flux
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.inventory.releases.releases import Releases
from tfk8s_doctor.inventory.releases.values import effective_arguments
from tfk8s_doctor.kube.crds import CustomKind, Installation, read_crd
from tfk8s_doctor.kube.objects import CRD, GroupVersionKind
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Opaque, Value, gaps, once_for, origins_of, to_python
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.plan.absent import AbsentModule
from tfk8s_doctor.plan.instance import Arguments, Instance
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.resources import ResourceInstance

_CRD_FILE = lazy_pattern(r"(?P<group>[a-z0-9-]+(?:\.[a-z0-9-]+)+)_(?P<plural>[a-z0-9]+)\.ya?ml$")


@fast_dataclass
class Installer:
    instance: Instance
    provider: Provider | None  # None for a cloud resource or a module: any cluster of the root
    installation: Installation
    plural: str | None = None  # all that a file's name tells of the kind

    def covers(self, gvk: GroupVersionKind) -> bool:
        if not self.installation.custom_kind.covers(gvk):
            return False
        stem = gvk.kind.lower().removesuffix("y")
        return self.plural in (None, *(stem + end for end in ("", "s", "es", "ies", "ys")))

    def serves(self, gvk: GroupVersionKind) -> bool:
        versions = self.installation.custom_kind.versions
        return self.covers(gvk) and (versions is None or gvk.version in versions)


class Installers:
    def __init__(
        self,
        plan: Plan,
        declared: list[KubeObject],
        releases: Releases,
        previous: Installers | None,  # those of the base revision
    ) -> None:
        self._plan = plan
        self._declared = declared
        self._releases = releases
        self._previous = previous
        # What each instance installs once it is applied as it now stands.
        self.configured = self._as(effective_arguments)

    @cached_property
    def applied(self) -> list[Installer]:
        """What is in the cluster by now, the applies that we pretend first."""
        plan, world = self._plan, self._plan.world
        pretended = [item for item in self.configured if world.has_applied(item.instance.address)]
        if self._previous:
            return pretended + self._previous.configured
        has_state = world.state or plan.imports
        return pretended + (self._as(_as_applied) if has_state else [])

    def _as(self, reader: Callable[[Instance], Arguments | None]) -> list[Installer]:
        return list(_installers(self._plan, self._declared, self._releases, reader))


def _as_applied(instance: Instance) -> Arguments | None:
    if instance.is_new:
        return None
    changing = (
        isinstance(instance, ResourceInstance) and instance.pending and instance.change.before
    )
    return changing or instance.eventual_argument


def _installers(
    plan: Plan,
    declared: list[KubeObject],
    releases: Releases,
    reader: Callable[[Instance], Arguments | None],
) -> Iterator[Installer]:
    def installs(resource_type: str) -> bool:
        if applier_of(resource_type):
            return False
        return resource_type in plan.world.catalog.installing_resource_types

    repositories = [o.config.body for o in declared if o.gvk and o.gvk.kind == "HelmRepository"]
    for obj in declared:
        if (obj.applier.has_body or obj.applier.is_release) and (argument := reader(obj.resource)):
            yield from _of_object(obj, argument, releases, repositories)
    for resource in plan.instances(installs):
        if argument := reader(resource):
            installations = plan.world.catalog.resource(resource.type, argument)
            yield from (Installer(resource, None, item) for item in installations)
    for application in plan.instances("argocd_application".__eq__):
        if argument := reader(application):
            installations = installed_through_argo(plan.world.catalog, argument("spec"))
            yield from (Installer(application, None, item) for item in installations)
    for module in plan.absent_modules():
        if isinstance(module, AbsentModule) and module.entry and (argument := reader(module)):
            installations = module.entry.installations(argument)
            yield from (Installer(module, None, item) for item in installations)


def _of_object(
    obj: KubeObject, argument: Arguments, releases: Releases, repositories: list[Value]
) -> Iterator[Installer]:
    resource = obj.resource
    if chart := obj.applier.chart(argument, releases):
        installations = chart.installations
    else:
        as_planned = argument == resource.eventual_argument and obj.gvk not in (None, CRD)
        config = obj.config if as_planned else obj.applier.read(argument)
        if config.gvk is None:
            yield from _named_by_url(obj, config.body)
            return
        installations = _of_manifest(resource.plan, config.gvk, config.body, repositories)
    yield from (Installer(resource, obj.provider, item) for item in installations)


def _of_manifest(
    plan: Plan, gvk: GroupVersionKind, body: Value, repositories: list[Value]
) -> list[Installation]:
    if (gvk.group, gvk.kind) == (CRD.group, CRD.kind):
        kind = once_for(body, _defined_kind)
        return [Installation(kind, "as a manifest", place="manifest")] if kind else []
    if "." not in gvk.group:
        return []
    catalog = plan.world.catalog
    if (gvk.group, gvk.kind) == ("argoproj.io", "Application"):
        return installed_through_argo(catalog, dig(body, "spec"))
    if (gvk.group, gvk.kind) == ("helm.toolkit.fluxcd.io", "HelmRelease"):
        return installed_through_flux(catalog, dig(body, "spec"), repositories)
    return catalog.created_by(gvk.group, gvk.kind, body)


def _defined_kind(body: Value) -> CustomKind | None:
    return read_crd(to_python(body))


def _named_by_url(obj: KubeObject, body: Value) -> Iterator[Installer]:
    """controller-gen names a CRD's file after its group and plural."""
    if not isinstance(body, Opaque):
        return
    subjects = [origin.subject for origin in origins_of(gaps(body))]
    for download in obj.resource.plan.instances("http".__eq__, "data"):
        if not any(subject.startswith(f"{download.address}.") for subject in subjects):
            continue
        url = download.argument("url")
        ending = (
            url.parts[-1] if isinstance(url, Opaque) and url.parts else getattr(url, "text", "")
        )
        if isinstance(ending, str) and (name := _CRD_FILE.search(ending)):
            kind = CustomKind(name["group"], None)
            installation = Installation(
                kind, "from a URL", span=download.span_of("url"), place="manifest"
            )
            yield Installer(obj.resource, obj.provider, installation, name["plural"])
