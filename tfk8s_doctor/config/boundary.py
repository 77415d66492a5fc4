"""The folders that a check may read. The checked tree may be a stranger's pull request."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


def absolute(path: str | Path) -> Path:
    """Without following links, so that reports name the path that the user knows."""
    return Path(os.path.normpath(Path.cwd() / path))


def repository_of(directory: Path) -> Path | None:
    return next((d for d in (directory, *directory.parents) if (d / ".git").exists()), None)


@dataclass(frozen=True)
class Boundary:
    folders: tuple[Path, ...]  # with links resolved
    # Outside git nothing marks the project's edge, so a module in `../` is taken to be part of it.
    is_repository: bool

    @classmethod
    def around(cls, directory: Path, named: Iterable[Path] = ()) -> Boundary:
        """For a root, found under one of the `named` folders."""
        real = directory.resolve()
        if repository := repository_of(real):
            return cls((repository,), True)
        candidates = [folder.resolve() for folder in (*named, Path.cwd())]
        above = [f for f in candidates if real.is_relative_to(f) and f != Path(f.anchor)]
        return cls((real, *above), False)

    def holds(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return any(real.is_relative_to(folder) for folder in self.folders)

    def including(self, directory: Path) -> Boundary:
        if self.holds(directory):
            return self
        return Boundary((*self.folders, directory.resolve()), self.is_repository)
