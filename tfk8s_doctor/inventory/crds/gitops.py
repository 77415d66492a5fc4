"""The objects that hand an application to Argo CD or Flux, which may bring CRDs with it."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from tfk8s_doctor.kube.crds import Installation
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
                    unseen = Opaque(object(), ())
                    listed = catalog.chart(
                        chart.text, repository.text, None, unseen, version_opaque=True
                    )
                    found += listed or []
    return [
        replace(item, how="through Argo CD", certain=False, delayed=True)
        for item in found
        if not is_controllers_own("argoproj.io", item.custom_kind.group, item.custom_kind.kind)
    ]
