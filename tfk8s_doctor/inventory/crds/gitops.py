"""The objects that hand an application to Argo CD or Flux, which may bring CRDs with it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from tfk8s_doctor.kube.crds import Installation
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Opaque, Seq, String, Value
from tfk8s_doctor.plan.instance import step_into

if TYPE_CHECKING:
    from tfk8s_doctor.kube.catalog import Catalog

ARGO_RESOURCES = ("argocd_application", "argocd_application_set")  # of Argo CD's own provider
APPLICATIONS = frozenset(
    {
        ("argoproj.io", "Application"),
        ("argoproj.io", "ApplicationSet"),
        ("helm.toolkit.fluxcd.io", "HelmRelease"),
        ("kustomize.toolkit.fluxcd.io", "Kustomization"),
    }
)
_ARGO_VERSION = ("targetRevision", "target_revision")
_ARGO_KINDS = ("Application", "ApplicationSet", "AppProject")


def is_controllers_own(application_group: str, group: str, kind: str | None) -> bool:
    """A controller acts on an application only once its own CRDs are there."""
    if application_group == "argoproj.io":
        return group == "argoproj.io" and kind in _ARGO_KINDS
    return group.endswith(".toolkit.fluxcd.io")


def installed_through_argo(catalog: Catalog, spec: Value) -> list[Installation]:
    """`spec` is that of an Application, or the block of an argocd_application."""
    found: list[Installation] = []
    for given in (step_into(spec, "source"), step_into(spec, "sources")):
        for source in given.items if isinstance(given, Seq) else (given,):
            chart = step_into(source, "chart")
            for repository in (step_into(source, "repoURL"), step_into(source, "repo_url")):
                if isinstance(chart, String) and isinstance(repository, String):
                    versions = (step_into(source, key) for key in _ARGO_VERSION)
                    version = next((one for one in versions if isinstance(one, String)), None)
                    found += _of_chart(catalog, chart.text, repository.text, version)
    return [
        replace(item, how="through Argo CD", certain=False, delayed=True)
        for item in found
        if not is_controllers_own("argoproj.io", item.custom_kind.group, item.custom_kind.kind)
    ]


def installed_through_flux(
    catalog: Catalog, spec: Value, repositories: Iterable[Value]
) -> list[Installation]:
    """`spec` is that of a HelmRelease, and `repositories` are the root's HelmRepository objects."""
    wanted = dig(spec, "chart", "spec")
    chart, name = dig(wanted, "chart"), dig(wanted, "sourceRef", "name")
    if not (isinstance(chart, String) and isinstance(name, String)):
        return []
    urls = (dig(one, "spec", "url") for one in repositories if dig(one, "metadata", "name") == name)
    # Like a local alias of Helm's, the name mostly tells the publisher.
    repository = next((url for url in urls if isinstance(url, String)), name)
    return [
        replace(item, how="through Flux", certain=False, delayed=True)
        for item in _of_chart(catalog, chart.text, repository.text, dig(wanted, "version"))
        if not is_controllers_own("toolkit.fluxcd.io", item.custom_kind.group, None)
    ]


def _of_chart(
    catalog: Catalog, chart: str, repository: str, version: Value | None
) -> list[Installation]:
    text, unseen = version.text if isinstance(version, String) else None, Opaque(object(), ())
    return catalog.chart(chart, repository, text, unseen, version_opaque=text is None) or []
