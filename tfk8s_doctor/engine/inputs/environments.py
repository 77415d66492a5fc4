"""Which environments a root is checked in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.config.environments import Environment, find_environments
from tfk8s_doctor.config.loader import Loader
from tfk8s_doctor.config.terragrunt import has_terragrunt
from tfk8s_doctor.engine.inputs.settings import SettingsFinder
from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.system.boundary import Boundary


class Environments:
    def __init__(
        self, options: Options, variables: Mapping[str, str], loader: Loader, finder: SettingsFinder
    ) -> None:
        self._options = options
        self._loader = loader
        self._settings = finder
        self._set_anyway = {
            *(name.removeprefix("TF_VAR_") for name in variables if name.startswith("TF_VAR_")),
            *(text.partition("=")[0] for text in options.given("var")),
        }
        self._workspace = options.workspace or variables.get("TF_WORKSPACE")
        self._known: dict[Path, Sequence[Environment]] = {}

    def of(self, folder: Folder) -> Sequence[Environment]:
        """Empty for a root that is broken, too: it fails again, and is reported, when checked."""
        if folder.directory not in self._known:
            try:
                self._known[folder.directory] = self._find(folder) if folder.is_root else ()
            except (InputError, OSError):
                self._known[folder.directory] = ()
        return self._known[folder.directory]

    def each(self, folders: Sequence[Folder]) -> list[Folder]:
        """Each folder once for each of its environments, or for the one that was named."""
        return [
            one
            for folder in folders
            for one in [replace(folder, environment=e) for e in self._chosen(folder)] or [folder]
            if one.environment or not (self._options.env and self.of(folder))
        ]

    def refuse_unknown_name(self, folders: Sequence[Folder]) -> None:
        name = self._options.env
        names = sorted({one.name for folder in folders for one in self.of(folder)}) if name else []
        if name and name not in names:
            for folder in folders:
                self._settings.of(folder.directory)  # a broken file is the likelier cause
            known = f"there are only {listed(names, 12)}" if names else "there are none here"
            raise InputError(f"--env {name}: no root has this environment; {known}")

    def _chosen(self, folder: Folder) -> Sequence[Environment]:
        if name := self._options.env:
            return [one for one in self.of(folder) if one.name == name]
        if self._options.names_variables:
            return ()
        found = self.of(folder)
        in_workspace = [one for one in found if self._workspace in (one.workspace, one.name)]
        return in_workspace if self._workspace and in_workspace else found

    def _find(self, folder: Folder) -> Sequence[Environment]:
        settings, _ = self._settings.of(folder.directory)
        reader = self._loader.reader
        if settings.environments or settings.var_files or has_terragrunt(folder.directory, reader):
            return settings.environments
        boundary = Boundary.around(folder.directory, [folder.found_under])
        module = self._loader.module(folder.directory, folder.engine, boundary)
        return find_environments(module, boundary, reader, self._set_anyway)
