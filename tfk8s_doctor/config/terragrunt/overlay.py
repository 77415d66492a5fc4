"""The folder in which Terragrunt runs Terraform: the source, with the unit's files on top."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.system.reader import Reader


class OverlaidFiles(Files):
    def __init__(
        self,
        source: Path,
        unit: Path,
        generated: Collection[str],
        boundaries: Sequence[Path],
        reader: Reader,
    ) -> None:
        super().__init__(source, boundaries, reader)
        self._unit = Files(unit, boundaries, reader)
        self._unit.touched, self._unit.globbed = self.touched, self.globbed
        self._generated = set(map(Path, generated))

    def locate(self, path: str | Path) -> Path | None:
        found, name = super().locate(path), self._name(path)
        if name in self._generated:
            return None  # it is on no disk, so its contents count as opaque
        if name and self._unit.exists(name):
            return self._unit.locate(name)
        if name and found and not self.reader.exists(found) and self._unit.is_folder(name):
            return self._unit.locate(name)
        return found

    def glob(self, folder: str | Path, pattern: str) -> list[str]:
        name = self._name(folder)
        added = self._unit.glob(name, pattern) if name else []
        return sorted({*super().glob(folder, pattern), *added})

    def _name(self, path: str | Path) -> Path | None:
        """Within the source's folder. None for a path that leads elsewhere."""
        whole = Path(os.path.normpath(self.base / path))
        if str(path).startswith("~") or not whole.is_relative_to(self.base):
            return None
        # A unit may lie below its own source.
        if whole.is_relative_to(self._unit.base) and self._unit.base.parent.is_relative_to(
            self.base
        ):
            return None
        return whole.relative_to(self.base)
