"""Finds each root's settings, and checks the parts of them that only `kube` understands."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from tfk8s_doctor.config.settings import SETTINGS_FILE, Settings, SettingsFile
from tfk8s_doctor.config.settings_toml import Section
from tfk8s_doctor.kube.views.assumed import AssumedCluster
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.rules.registry import RULES
from tfk8s_doctor.system.reader import Reader

if TYPE_CHECKING:
    from tfk8s_doctor.kube.catalog import Catalog


class _Parsed(NamedTuple):
    file: SettingsFile
    catalog: Catalog | None


class SettingsFinder:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._files: dict[Path, _Parsed | InputError] = {}
        self._above = cache(self._files_above)

    def of(self, directory: Path) -> tuple[Settings, Catalog | None]:
        """Raises InputError if the nearest settings file is broken."""
        for path in self._above(directory)[:1]:
            if isinstance(read := self._read(path), InputError):
                raise InputError(read.message, read.span)
            settings = read.file.for_root(directory)
            return settings, read.catalog and read.catalog.with_settings(settings.schemas)
        return Settings(), None

    def described(self, directory: Path) -> object:
        """Its `repr` differs wherever the settings do."""
        try:
            settings, _ = self.of(directory)
        except InputError:
            return None
        return settings, [self._reader.read_text(path) for path in self._above(directory)[:1]]

    def excludes(self, directory: Path) -> bool:
        """Any file above counts, so that a vendored tree cannot opt in with one of its own."""
        files = map(self._read, self._above(directory))
        return any(read.file.excludes(directory) for read in files if isinstance(read, _Parsed))

    def _files_above(self, directory: Path) -> tuple[Path, ...]:
        """The nearest first, and none beyond the repository."""
        own = tuple(filter(self._reader.exists, [directory / SETTINGS_FILE]))
        is_top = directory == directory.parent or self._reader.exists(directory / ".git")
        return own if is_top else own + self._above(directory.parent)

    def _read(self, path: Path) -> _Parsed | InputError:
        if path not in self._files:
            try:
                file = SettingsFile(path, RULES.keys(), self._reader)
                for section in (*file.sections, *file.environments):
                    _check_version(section)
                for section in file.sections:
                    _check_chart_names(section.table("chart_versions"))
                self._files[path] = _Parsed(file, _catalog(file))
            except InputError as error:
                self._files[path] = error
        return self._files[path]


def _check_version(section: Section) -> None:
    try:
        AssumedCluster(section.text("kubernetes_version"))
    except InputError as error:
        raise section.error(error.message, "kubernetes_version") from None


def _check_chart_names(versions: Section) -> None:
    if versions.data:
        from tfk8s_doctor.kube.schemas.table import chart_names

        versions.allow(chart_names(), "shipped schema for the chart")


def _catalog(file: SettingsFile) -> Catalog | None:
    charts, keys = file.charts, {key for section in file.sections for key in section.data}
    if not keys & {"chart", "schemas", "chart_versions", "exclude"}:
        return None
    from tfk8s_doctor.kube.catalog import Catalog

    for chart in charts:
        try:
            Catalog([chart.data])
        except InputError as error:
            message = error.message.replace("chart entry 1", "this chart entry", 1)
            # After the colon, the catalog quotes the key that is at fault.
            key = re.search(r': [^"]*"([^"]+)"(?! is required)', message)
            raise chart.error(message, word=key[1] if key else None) from None
    return Catalog([chart.data for chart in charts])
