"""A copy of a repository in which most files are links to today's.

A check reads few of its folders, so each gets its links only when a reader first looks into it.
"""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from posixpath import dirname

from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.system.boundary import real_name
from tfk8s_doctor.system.reader import Reader


class LinkedCopy:
    """Files are named as git names them. `folder` is a real path, and is there."""

    def __init__(self, repository: Path, folder: Path, reader: Reader) -> None:
        self._repository, self._folder, self._reader = repository, folder, reader
        self._inside = os.path.join(folder, "")  # noqa: PTH118
        self._subfolders: dict[str, list[str]] = defaultdict(list)
        self._unlinked: dict[str, list[str]] = defaultdict(list)
        self._reached: set[str] = set()

    def write(
        self, texts: Mapping[str, bytes], links: Mapping[str, str], same: Iterable[str]
    ) -> None:
        """`links` are the revision's own, and `same` is what has not changed since."""
        for name in sorted(folders_of([*texts, *links])):
            (self._folder / name).mkdir(exist_ok=True)
        for name, text in texts.items():
            (self._folder / name).write_bytes(text)
        # Last, so that nothing is written through one.
        for name, target in links.items():
            self.link(self._folder / name, target)
        for name in same:
            self._unlinked[dirname(name)].append(name)
        for name in {*self._unlinked, *folders_of(self._unlinked)} - {""}:
            self._subfolders[dirname(name)].append(name)

    def reach(self, path: str) -> None:
        """Fills each folder on the way to a path, wherever its links lead."""
        if path in self._reached or not self._holds(path):
            return
        self._reached.add(path)
        self._fill(here := str(self._folder))
        for step in path[len(self._inside) :].split(os.sep):  # noqa: PTH206
            written = os.path.join(here, step)  # noqa: PTH118
            if (here := real_name(written)) != written:
                self.reach(here)
            if not self._fill(here):
                return

    def _holds(self, path: str) -> bool:
        return f"{path}{os.sep}".startswith(self._inside) and "\0" not in path

    def _fill(self, real: str) -> bool:
        """Whether it is a folder of the copy. A path with a link in it could lead anywhere."""
        if not (self._holds(real) and os.path.isdir(real)):  # noqa: PTH112
            return False
        name = real[len(self._inside) :].replace(os.sep, "/")
        for inner in self._subfolders.pop(name, ()):
            with suppress(FileExistsError):  # another worker may have been here
                (self._folder / inner).mkdir()
        for file in self._unlinked.pop(name, ()):
            self.link(self._folder / file, f"{self._repository}/{file}")
        return True

    def link(self, path: Path, target: str) -> None:
        try:
            path.symlink_to(target)
        except (FileExistsError, ValueError):
            pass
        except OSError:  # a file system without links
            with suppress(OSError, InputError):
                if (source := (path.parent / target).resolve()).is_relative_to(self._repository):
                    path.write_bytes(self._reader.read_bytes(source))


def folders_of(names: Iterable[str]) -> set[str]:
    folders: set[str] = set()
    for name in names:
        while (name := dirname(name)) and name not in folders:
            folders.add(name)
    return folders
