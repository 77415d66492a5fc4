"""Tells units from the files that are only included, and finds the modules that they use."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from tfk8s_doctor.config.engine import configuration_names
from tfk8s_doctor.config.loader import Loader
from tfk8s_doctor.config.terragrunt import UNIT_FILE
from tfk8s_doctor.config.terragrunt.unit import Unit
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.system.boundary import Boundary


class UnitOutline(NamedTuple):
    source: Path | None = None
    included: tuple[Path, ...] = ()
    runs_nothing: bool = False

    @property
    def borrowed(self) -> tuple[Path, ...]:
        return (*filter(None, [self.source]), *self.included)


def units_among(
    candidates: Mapping[Path, Path], loader: Loader, environment: Mapping[str, str]
) -> dict[Path, UnitOutline]:
    """`candidates` holds each folder with a Terragrunt file, and where it was found under."""
    outlines = {
        directory: _outline(Unit(directory, loader, Boundary.around(directory, [top]), environment))
        for directory, top in candidates.items()
    }
    included = {path.resolve() for outline in outlines.values() for path in outline.included}
    return {
        directory: outline
        for directory, outline in outlines.items()
        if (
            _applies_anything(directory, loader)
            if (directory / UNIT_FILE).resolve() in included
            else configuration_names(directory, loader.reader) or not outline.runs_nothing
        )
    }


def _applies_anything(directory: Path, loader: Loader) -> bool:
    """Beside a file that others include, variables and providers are there to be copied."""
    files = (loader.parsed(directory / n) for n in configuration_names(directory, loader.reader))
    return any(
        isinstance(file, InputError)
        or any(b.type in ("resource", "module") for b in file.body.blocks)
        for file in files
    )


def _outline(unit: Unit) -> UnitOutline:
    included: tuple[Path, ...] = ()
    try:
        included = tuple(unit.included_files)
        alone = unit.source == unit.directory and unit.fully_read and not included
        return UnitOutline(unit.source, included, alone)
    except (InputError, OSError, RecursionError):
        return UnitOutline(None, included)  # it fails again, and is reported, when it is checked
