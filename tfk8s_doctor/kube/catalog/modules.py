"""Well-known remote modules, for when they have not been downloaded."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import field, replace

from tfk8s_doctor.kube.catalog.attributes import ATTRIBUTE_KEYS, read_attributes
from tfk8s_doctor.kube.catalog.charts import Charts
from tfk8s_doctor.kube.catalog.conditions import (
    Condition,
    Settings,
    read_conditions,
    unless_null,
    value_at,
)
from tfk8s_doctor.kube.catalog.generated import DEFAULTS
from tfk8s_doctor.kube.catalog.installers import (
    INSTALLER_KEYS,
    IncludedChart,
    InstallerEntry,
    read_installer,
)
from tfk8s_doctor.kube.catalog.kinds import SOURCE_KEYS, read_version, surest
from tfk8s_doctor.kube.catalog.tables import EntryFolder, Table
from tfk8s_doctor.kube.catalog.versions import EARLIEST, Version
from tfk8s_doctor.kube.crds import Installation
from tfk8s_doctor.lang.types import DYNAMIC, Type
from tfk8s_doctor.lang.values import Null, Value
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.versions import allows_from

_KEYS = (
    *("addresses", "sources", "cluster", "when", *ATTRIBUTE_KEYS),
    *("from_input", "switched", "installs"),
)
_UNSEEN_VERSION = "?"  # no constraint, so it stands for any version of a chart
_RELEASE_TAG = re.compile(r"v?\d+\.\d+\.\d+")
_REGISTRIES = ("registry.terraform.io/", "registry.opentofu.org/")
_GITHUB = r"(?:git::)?(?:\w+://)?(?:git@)?github\.com[:/]([^/]+)/terraform-([^-/]+)-([^/]+)"


@fast_dataclass
class ModuleOutput:
    computed: bool  # unknown on a first apply
    type: Type = DYNAMIC
    sensitive: bool = False
    same_as_input: str | None = None
    when: Condition | None = None  # without which it is null
    null_since: Version = EARLIEST  # older releases of the module give other things for null


@fast_dataclass
class ModuleEntry:
    addresses: tuple[str, ...]
    creates_cluster: bool
    outputs: Mapping[str, ModuleOutput]
    # The inputs that an output repeats: one, under each name that it has had, newest first.
    inputs_of: Mapping[str, tuple[str, ...]]
    when: Condition
    installers: tuple[InstallerEntry, ...]
    version: str | None = ""  # as the call constrains it; None if we cannot see that
    charts: Charts = field(default=Charts(()), compare=False, repr=False)

    def output(
        self, name: str, argument: Callable[..., Value] | None = None
    ) -> ModuleOutput | None:
        """With the call's arguments, `same_as_input` is the name that this call uses."""
        found = self.outputs.get(name)
        if found is None or argument is None or name not in self.inputs_of:
            return found
        given = (key for key in self.inputs_of[name] if not isinstance(argument(key), Null))
        return replace(found, same_as_input=next(given, None))

    def gives(self, output: ModuleOutput, argument: Callable[..., Value]) -> bool | None:
        """Whether the call's switches leave an output with a value."""
        return output.when.holds(_inputs(argument)) if output.when else True

    def is_at_least(self, version: Version) -> bool:
        return self.version is not None and allows_from(self.version, version)

    def switch(self, argument: Callable[..., Value]) -> bool | None:
        """Whether the call creates anything. None if that depends on a value we cannot read."""
        return self.when.holds(_inputs(argument))

    def installations(self, argument: Callable[..., Value]) -> list[Installation]:
        created = self.switch(argument)
        if created is False:
            return []
        found = surest(
            installation
            for installer in self.installers
            for installation in installer.installations(_inputs(argument), self.charts)
        )
        return found if created else [replace(item, certain=False) for item in found]


def _inputs(argument: Callable[..., Value]) -> Settings:
    return lambda path: unless_null(value_at(argument(path[0]), path[1:]))


def registry_address(source: str) -> str:
    """The source as `namespace/name/provider//folder`, also where it names the git repository."""
    address = source.lower().partition("?")[0]
    scheme, separator, rest = address.rpartition("://")
    package, _, folder = rest.partition("//")
    package = (scheme + separator + package).rstrip("/").removesuffix(".git")
    if match := re.fullmatch(_GITHUB, package):
        package = f"{match[1]}/{match[3]}/{match[2]}"
    for registry in _REGISTRIES:
        package = package.removeprefix(registry)
    folder = "/".join(part for part in folder.split("/") if part not in ("", "."))
    return f"{package}//{folder}" if folder else package


def _read(data: object, where: str) -> ModuleEntry:
    table = Table(data, where, _KEYS)
    table.tables("sources", SOURCE_KEYS)
    attributes = read_attributes(table)
    inputs_of = {
        item.text("output"): item.texts("inputs")
        for item in table.tables("from_input", ("output", "inputs"))
    }
    outputs = {
        name: ModuleOutput(
            name in attributes.computed,
            attributes.computed.get(name, DYNAMIC),
            name in attributes.sensitive,
            inputs_of[name][0] if name in inputs_of else None,
        )
        for name in (*attributes.computed, *attributes.sensitive, *attributes.planned, *inputs_of)
    }
    for item in table.tables("switched", ("outputs", "when", "since")):
        when, since = read_conditions(item), read_version(item, "since") or EARLIEST
        for name in item.texts("outputs"):
            outputs[name] = replace(outputs[name], when=when, null_since=since)
    return ModuleEntry(
        table.texts("addresses"),
        bool(table.optional("cluster", bool)),
        outputs,
        inputs_of,
        read_conditions(table),
        tuple(read_installer(item) for item in table.tables("installs", INSTALLER_KEYS)),
    )


SHIPPED = EntryFolder("modules", "module", _read)


def find_module(source: str, version: str | None, charts: Charts) -> ModuleEntry | None:
    address = registry_address(source)
    for entry in SHIPPED.mentioning(f'"{address}"'):
        if address in entry.addresses:
            if ref := re.search(r"[?&]ref=([^&]+)", source):
                version = ref[1] if _RELEASE_TAG.fullmatch(ref[1]) else None
            installers = _with_defaults(entry, version)
            return replace(entry, installers=installers, version=version, charts=charts)
    return None


def _with_defaults(entry: ModuleEntry, version: str | None) -> tuple[InstallerEntry, ...]:
    """Each release of a module has its own defaults for the versions of its charts."""
    listed = DEFAULTS.mentioning(f'"{entry.addresses[0]}"')
    if (defaults := next(iter(listed), None)) is None:
        return entry.installers
    versions = {} if version is None else defaults.under(version)

    def pinned(chart: IncludedChart) -> IncludedChart:
        if not chart.inputs:
            return chart
        return replace(chart, version=versions.get(chart.inputs[0], _UNSEEN_VERSION))

    return tuple(replace(one, charts=tuple(map(pinned, one.charts))) for one in entry.installers)
