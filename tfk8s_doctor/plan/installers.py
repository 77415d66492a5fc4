"""Who installs which CRD."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

from tfk8s_doctor.kube.crds import CustomKind, Installation, read_crd
from tfk8s_doctor.kube.objects import CRD, GroupVersionKind
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import NULL, Opaque, String, Value, gaps, origins_of, to_python
from tfk8s_doctor.plan.absent import AbsentModule
from tfk8s_doctor.plan.instance import Instance, step_into
from tfk8s_doctor.plan.meaning import flavour_of, meaning_of
from tfk8s_doctor.plan.objects import KubeObject
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.providers import Provider
from tfk8s_doctor.plan.releases import Releases
from tfk8s_doctor.plan.resources import ResourceInstance

Argument: TypeAlias = Callable[..., Value]
_CRD_FILE = re.compile(r"(?P<group>[a-z0-9-]+(?:\.[a-z0-9-]+)+)_(?P<plural>[a-z0-9]+)\.ya?ml$")


@dataclass(frozen=True)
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


def configured_installers(plan: Plan, releases: Releases) -> list[Installer]:
    """What each instance installs once it is applied as it now stands."""
    return list(_installers(plan, releases, lambda instance: instance.eventual_argument))


def recorded_installers(plan: Plan, releases: Releases) -> list[Installer]:
    """What the instances that exist have installed already."""

    def as_applied(instance: Instance) -> Argument | None:
        if instance.is_new:
            return None
        if not isinstance(instance, ResourceInstance) or not instance.pending:
            return instance.eventual_argument
        recorded = instance.recorded
        if recorded is None:
            return instance.eventual_argument
        return lambda name, *path: step_into(recorded.attribute(name) or NULL, *path)

    return list(_installers(plan, releases, as_applied))


def _installers(
    plan: Plan, releases: Releases, reader: Callable[[Instance], Argument | None]
) -> Iterator[Installer]:
    def installs(resource_type: str) -> bool:
        if flavour_of(resource_type):
            return False
        return resource_type in plan.world.catalog.installing_resource_types

    for found in plan.objects:
        if found.flavour != "typed" and (argument := reader(found.resource)):
            yield from _of_object(found, argument, releases)
    for resource in plan.instances(installs):
        if argument := reader(resource):
            installations = plan.world.catalog.resource(resource.type, argument)
            yield from (Installer(resource, None, item) for item in installations)
    for module in plan.absent_modules():
        if isinstance(module, AbsentModule) and module.entry and (argument := reader(module)):
            installations = module.entry.installations(argument)
            yield from (Installer(module, None, item) for item in installations)


def _of_object(found: KubeObject, argument: Argument, releases: Releases) -> Iterator[Installer]:
    resource = found.resource
    if found.flavour == "helm":
        installations = releases.contents(argument).installations
    else:
        as_planned = argument == resource.eventual_argument and found.gvk not in (None, CRD)
        meaning = found.meaning if as_planned else meaning_of(resource.type, argument)
        if meaning.gvk is None:
            yield from _named_by_url(found, meaning.body)
            return
        installations = _of_manifest(resource.plan, meaning.gvk, meaning.body)
    yield from (Installer(resource, found.provider, item) for item in installations)


def _of_manifest(plan: Plan, gvk: GroupVersionKind, body: Value) -> list[Installation]:
    if (gvk.group, gvk.kind) == (CRD.group, CRD.kind):
        kind = read_crd(to_python(body))
        return [Installation(kind, "as a manifest")] if kind else []
    if "." not in gvk.group:
        return []
    catalog = plan.world.catalog
    if (gvk.group, gvk.kind) == ("argoproj.io", "Application"):
        source = dig(body, "spec", "source")
        chart, repository = dig(source, "chart"), dig(source, "repoURL")
        if isinstance(chart, String) and isinstance(repository, String):
            unseen = Opaque(object(), ())
            listed = catalog.chart(chart.text, repository.text, None, unseen, version_opaque=True)
            how = "through Argo CD"
            return [replace(item, how=how, certain=False, delayed=True) for item in listed or []]
    return catalog.created_by(gvk.group, gvk.kind, body)


def _named_by_url(found: KubeObject, body: Value) -> Iterator[Installer]:
    """controller-gen names a CRD's file after its group and plural."""
    if not isinstance(body, Opaque):
        return
    subjects = [origin.subject for origin in origins_of(gaps(body))]
    for download in found.resource.plan.instances("http".__eq__, "data"):
        if not any(subject.startswith(f"{download.address}.") for subject in subjects):
            continue
        url = download.argument("url")
        ending = (
            url.parts[-1] if isinstance(url, Opaque) and url.parts else getattr(url, "text", "")
        )
        if isinstance(ending, str) and (name := _CRD_FILE.search(ending)):
            kind = CustomKind(name["group"], None)
            installation = Installation(kind, "from a URL", span=download.span_of("url"))
            yield Installer(found.resource, found.provider, installation, name["plural"])
