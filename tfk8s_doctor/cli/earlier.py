"""`--since`: each root as it was at a revision."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tfk8s_doctor.config.boundary import repository_of
from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.config.root import Root
from tfk8s_doctor.model.errors import InputError

if TYPE_CHECKING:
    from tfk8s_doctor.config.history import Revision


class Earlier:
    def __init__(self, ref: str, cleanup: ExitStack) -> None:
        self._ref = ref
        self._cleanup = cleanup
        self._revisions: dict[Path, Revision] = {}

    def prepare(self, folders: Iterable[Folder]) -> None:
        """Before any worker starts, so that they share one copy and this process removes it."""
        for folder in folders:
            self._revision(folder)

    def _revision(self, folder: Folder) -> Revision:
        import tempfile

        from tfk8s_doctor.config.history import Revision

        repository = repository_of(folder.directory.resolve())
        if repository is None:
            raise InputError(f"--since {self._ref}: {folder.directory} is not in a git repository")
        if repository not in self._revisions:
            name = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="tfk8s-doctor-"))
            copy = Path(name).resolve() / repository.name
            (copy / ".git").mkdir(parents=True)  # marks the edge that `file()` may not cross
            self._revisions[repository] = Revision(repository, self._ref, copy)
        return self._revisions[repository]

    def root(
        self, folder: Folder, today: Root, load: Callable[[Folder, Root], Root]
    ) -> tuple[Root | None, str]:
        """The root as it was, if it was there, and the words for the state that this implies."""
        directory = self._revision(folder).counterpart(folder.directory)
        if directory is None:
            return None, f"a first apply, as the root is not in {self._ref}"
        try:
            earlier = load(replace(folder, directory=directory, found_under=directory), today)
        except InputError:
            # This change may be what mends it, so nothing can be told of what it brings.
            return today, f"that all is applied, as the root in {self._ref} cannot be read"
        return earlier, f"that {self._ref} is applied"
