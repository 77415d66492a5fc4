"""CRDs that a controller creates for a custom resource."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

from tfk8s_doctor.kube.catalog.charts import Charts
from tfk8s_doctor.kube.catalog.conditions import Settings, outline, unless_null, value_at
from tfk8s_doctor.kube.catalog.installers import INSTALLER_KEYS, InstallerEntry, read_installer
from tfk8s_doctor.kube.catalog.kinds import surest
from tfk8s_doctor.kube.catalog.tables import EntryFolder, Table
from tfk8s_doctor.kube.crds import CustomKind, Installation
from tfk8s_doctor.lang.values import String, Value
from tfk8s_doctor.model.fast_dataclass import fast_dataclass


@fast_dataclass
class _CustomResourceEntry:
    kind: str
    installer: InstallerEntry


def _read(data: object, where: str) -> _CustomResourceEntry:
    table = Table(data, where, ("kind", *INSTALLER_KEYS))
    return _CustomResourceEntry(table.text("kind"), read_installer(table))


SHIPPED = EntryFolder("custom_resources", "custom_resource", _read)


def created_by(group: str, kind: str, manifest: Value, charts: Charts) -> list[Installation]:
    def fields(path: tuple[str, ...]) -> Value | None:
        return unless_null(value_at(manifest, path))

    found = [
        replace(installation, delayed=True)
        for entry in SHIPPED.named(group)
        # With its package opaque, a Provider could be any of them: that is no evidence.
        if entry.kind == kind and entry.installer.when.holds(fields)
        for installation in entry.installer.installations(fields, charts)
    ]
    if define := _DEFINERS.get((group, kind)):
        how = f"through the controller that reads this {kind}"
        found += [Installation(defined, how, delayed=True) for defined in define(fields)]
    return surest(found)


def _text(fields: Settings, path: str, default: str | None = None) -> str | None:
    value = fields(tuple(path.split(".")))
    if value is None:
        return default
    return value.text if isinstance(value, String) and not value.sensitive else None


def _constraint(fields: Settings) -> Iterable[CustomKind]:
    if kind := _text(fields, "spec.crd.spec.names.kind"):
        yield CustomKind("constraints.gatekeeper.sh", kind, False, structured=True)


def _composite_and_claim(fields: Settings) -> Iterable[CustomKind]:
    if not (group := _text(fields, "spec.group")):
        return
    defaults = {
        "apiextensions.crossplane.io/v1": "LegacyCluster",
        "apiextensions.crossplane.io/v2": "Namespaced",
    }
    scope = _text(fields, "spec.scope", defaults.get(_text(fields, "apiVersion") or ""))
    if kind := _text(fields, "spec.names.kind"):
        yield CustomKind(group, kind, scope == "Namespaced" if scope else None, structured=True)
    if claim := _text(fields, "spec.claimNames.kind"):
        yield CustomKind(group, claim, True, structured=True)


def _graph_instance(fields: Settings) -> Iterable[CustomKind]:
    group, kind = _text(fields, "spec.schema.group", "kro.run"), _text(fields, "spec.schema.kind")
    if group and kind:
        yield CustomKind(group, kind, structured=True)


def _provider_service(fields: Settings) -> Iterable[CustomKind]:
    """Each service of a Crossplane provider family has a group, and one for namespaced kinds."""
    package = fields(("spec", "package"))
    named = re.search(r"/provider-(aws|azure|gcp)-([a-z0-9]+)[:@]", outline(package))
    if named and package and not package.sensitive:
        for scope in ("", ".m"):
            yield CustomKind(f"{named[2]}.{named[1]}{scope}.upbound.io", None)


# Custom resources that spell out the kind that they define.
_DEFINERS = {
    ("templates.gatekeeper.sh", "ConstraintTemplate"): _constraint,
    ("apiextensions.crossplane.io", "CompositeResourceDefinition"): _composite_and_claim,
    ("pkg.crossplane.io", "Provider"): _provider_service,
    ("kro.run", "ResourceGraphDefinition"): _graph_instance,
}
