"""The questions that the catalog answers."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property

from tfk8s_doctor.config.settings import SchemaSettings
from tfk8s_doctor.kube.catalog import attributes, custom_resources
from tfk8s_doctor.kube.catalog.charts import ChartEntry, Charts, read_chart
from tfk8s_doctor.kube.catalog.conditions import unless_null, value_at
from tfk8s_doctor.kube.catalog.installers import (
    BUNDLES,
    INSTALLER_KEYS,
    InstallerEntry,
    read_installer,
)
from tfk8s_doctor.kube.catalog.kinds import KindSet, agreed, surest
from tfk8s_doctor.kube.catalog.modules import ModuleEntry, find_module
from tfk8s_doctor.kube.catalog.tables import EntryFolder, Table
from tfk8s_doctor.kube.crds import CustomKind, Installation
from tfk8s_doctor.kube.schemas.table import shipped_group
from tfk8s_doctor.lang.types import Type
from tfk8s_doctor.lang.values import Value


def _read_resource(data: object, where: str) -> InstallerEntry:
    return read_installer(Table(data, where, INSTALLER_KEYS))


RESOURCES = EntryFolder("resources", "installs", _read_resource)


class Catalog:
    """What we know of charts, cloud resources and modules whose source is not in the tree."""

    def __init__(self, user_charts: Sequence[Mapping[str, object]] = ()) -> None:
        """Raises InputError for a bad entry. No shipped file is read until it is needed."""
        self.schema_settings = SchemaSettings()
        self._with_schema: dict[tuple[str, str], bool] = {}
        self._charts = Charts(
            [read_chart(data, _label(data, number)) for number, data in enumerate(user_charts, 1)]
        )

    def with_settings(self, schema_settings: SchemaSettings) -> Catalog:
        other = copy(self)
        other.schema_settings = schema_settings
        return other

    def chart(
        self,
        chart: str,
        repository: str | None,
        version: str | None,
        values: Value,
        skip_crds: bool = False,
        *,
        version_opaque: bool = False,
    ) -> list[Installation] | None:
        """The CRDs that a release installs, or None for a chart that we do not know."""
        return self._charts.installations(
            chart,
            repository,
            version,
            lambda path: value_at(values, path),
            skip_crds,
            version_opaque,
        )

    @cached_property
    def installing_resource_types(self) -> frozenset[str]:
        return frozenset(RESOURCES.names)

    def resource(self, resource_type: str, argument: Callable[..., Value]) -> list[Installation]:
        """The CRDs that come with a cloud resource. `argument(*path)` gives its settings."""
        return surest(
            installation
            for installer in RESOURCES.named(resource_type)
            for installation in installer.installations(
                lambda path: unless_null(argument(*path)), self._charts
            )
        )

    def is_cluster(self, resource_type: str) -> bool:
        entry = attributes.find_resource(resource_type)
        return entry is not None and entry.cluster

    def computed(self, resource_type: str, attribute: str) -> Type | None:
        """The type of an attribute that, unless it is set, is unknown until the resource exists."""
        return attributes.computed_type(resource_type, attribute)

    def planned(self, resource_type: str, attribute: str) -> bool:
        """Whether the provider may work this attribute out while planning, so it is not unknown."""
        entry = attributes.find_resource(resource_type)
        return entry is not None and attribute in entry.attributes.planned

    def sensitive(self, resource_type: str, attribute: str) -> bool:
        entry = attributes.find_resource(resource_type)
        return entry is not None and attribute in entry.attributes.sensitive

    def module(self, source: str, version: str | None = "") -> ModuleEntry | None:
        """`version` is the call's constraint: empty without one, None if we cannot see it."""
        return find_module(source, version, self._charts)

    def has_schema(self, group: str, kind: str) -> bool:
        """Whether a well-known kind's CRD has a root schema, whoever installs it."""
        if (group, kind) not in self._with_schema:
            self._with_schema[group, kind] = self._has_schema(group, kind)
        return self._with_schema[group, kind]

    def _has_schema(self, group: str, kind: str) -> bool:
        known = self.known_kind(group, kind)
        if known and known.structured is not None:
            return known.structured
        table = shipped_group(group)
        spans = (span for span in table.history(kind) if span.is_current)
        schemas = [table.schema(span, name) for span in spans for name in span.crd["served"]]
        return bool(schemas) and all(schema and schema.structured for schema in schemas)

    def created_by(self, group: str, kind: str, manifest: Value) -> list[Installation]:
        """The CRDs that a controller creates some time after this custom resource is applied."""
        return custom_resources.created_by(group, kind, manifest, self._charts)

    def charts_for(self, group: str, kind: str | None = None) -> list[str]:
        """The charts that can install a kind: first those whose newest version does."""
        ranks: dict[str, tuple[bool, int]] = {}
        for entry, kind_set, found in self._kinds(group):
            if kind is None or found.kind in (None, kind):
                # A chart with few other groups is more likely the kind's own.
                groups = {item.group for kinds in entry.kind_sets for item in kinds.kinds}
                rank = (kind_set.before is not None, len(groups))
                ranks[entry.name] = min(rank, ranks.get(entry.name, rank))
        return sorted(ranks, key=lambda name: (ranks[name], name))

    def known_kind(self, group: str, kind: str) -> CustomKind | None:
        """A kind's scope, and whether it is structured, as far as all that install it agree."""
        kinds = [found for _, _, found in self._kinds(group) if found.kind == kind]
        kinds += [
            found
            for bundle in BUNDLES.mentioning(f'"{group}"')
            for kind_set in bundle
            for found in kind_set.kinds
            if (found.group, found.kind) == (group, kind)
        ]
        read = [found for found in kinds if found.structured is not None] or kinds
        return agreed(read) if read else None

    def _kinds(self, group: str) -> Iterator[tuple[ChartEntry, KindSet, CustomKind]]:
        for entry in self._charts.with_group(group):
            for kind_set in entry.kind_sets:
                for kind in kind_set.kinds:
                    if kind.group == group:
                        yield entry, kind_set, kind


def _label(data: object, number: int) -> str:
    name = data.get("name") if isinstance(data, Mapping) else None
    return f'chart entry "{name}"' if isinstance(name, str) else f"chart entry {number}"
