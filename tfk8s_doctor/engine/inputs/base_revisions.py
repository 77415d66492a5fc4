"""`--since`: each root as it was at a revision."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.config.git import Git
from tfk8s_doctor.config.history import Revision
from tfk8s_doctor.config.inputs import VariableOption, variable_files
from tfk8s_doctor.config.module import is_proxy
from tfk8s_doctor.config.root import Root, empty_root
from tfk8s_doctor.config.terragrunt import SOURCE
from tfk8s_doctor.config.tree import local_source
from tfk8s_doctor.inventory.appliers import resource_type_of
from tfk8s_doctor.inventory.contents import RootContents
from tfk8s_doctor.inventory.objects.blocks import holds_objects
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.views.assumed import AssumedCluster
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.findings import Unchecked
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.world import World
from tfk8s_doctor.system.boundary import real_path, relative, repository_of
from tfk8s_doctor.system.reader import Reader


class BaseRevisions:
    def __init__(self, ref: str, cleanup: ExitStack, reader: Reader) -> None:
        self._reader = reader
        self._ref = ref
        self._name = ref[:12] if len(ref) >= 40 and ref.isalnum() else ref
        self._cleanup = cleanup
        self._revisions: dict[Path, Revision] = {}
        self._repository_of = cache(lambda directory: repository_of(real_path(directory)))

    def prepare(self, folders: Iterable[Folder]) -> None:
        """Before any worker starts, so that they share one copy and this process removes it."""
        for folder in folders:
            self._revision(folder)

    def root(
        self, folder: Folder, today: Root, load: Callable[[Folder, Root], Root]
    ) -> tuple[Root | None, str]:
        """The root as it was, if it was there, and the words for the state that this implies."""
        revision, name = self._revision(folder), self._name
        directory = revision.counterpart(folder.directory)
        if directory is None:
            return None, f"a first apply, as the root is not in {name}"
        try:
            earlier = load(replace(folder, directory=directory, found_under=directory), today)
        except InputError:
            # This change may be what fixes it, so nothing can be told of what it brings.
            return today, f"that all is applied, as the root in {name} cannot be read"
        if _lacks_source(earlier) and not _lacks_source(today):
            return today, f"that all is applied, as we lack the unit's source in {name}"
        if _lacks_source(today):  # none of its objects is known to go
            return today, f"that {name} is applied"
        _refuse_deleted_modules(earlier, today)
        earlier.files.pose_as(revision.repository, revision.folder)
        return earlier, f"that {name} is applied"

    def not_compared(self, earlier: Root) -> list[Unchecked]:
        reason = (
            f"what its new source or version changes, as the one in {self._name} is not"
            " downloaded; --fetch, --state or --plan shows that"
        )
        return [
            Unchecked(node.name, reason, changed=holds_objects(node))
            for node in earlier.tree.walk()
            if node.is_stand_in
        ]

    def abandoned(
        self, folder: Folder, today: Root, load: Callable[[Folder, Root], Root], world: World
    ) -> list[tuple[str, KubeObject]]:
        """The objects of the roots that are gone, and that this root was not moved from."""
        found: list[tuple[str, KubeObject]] = []
        revision = self._revision(folder)
        own = revision.counterpart(folder.directory) if revision.gone else None
        for directory in (one for one in revision.gone if one != own):
            old = Folder(directory, folder.engine, True, directory, environment=folder.environment)
            with suppress(InputError):
                root = load(old, today)
                # A module has neither.
                if root.backend or not all(map(is_proxy, root.tree.module.providers.values())):
                    root.files.pose_as(revision.repository, revision.folder)
                    name = relative(revision.repository / directory.relative_to(revision.folder))
                    plan = Plan(root, replace(world, all_applied=True), resource_type_of)
                    declared = RootContents(plan, lambda _: AssumedCluster()).declared
                    found += ((name, obj) for obj in declared)
        return found

    def failed_before(
        self, folder: Folder, error: InputError, load: Callable[[Folder, Root], Root]
    ) -> bool:
        """Whether a root that cannot be read is untouched, and could not be read then either."""
        revision = self._revision(folder)
        at_fault = Path(error.span.path).parent if error.span else folder.directory
        if not at_fault.resolve().is_relative_to(revision.repository):
            return False
        directory = revision.counterpart(folder.directory)
        if directory is None or not all(map(revision.is_untouched, {folder.directory, at_fault})):
            return False
        empty = empty_root(folder, self._reader)
        try:
            load(replace(folder, directory=directory, found_under=directory), empty)
        except InputError as earlier:
            return earlier.message == error.message
        return False

    def has_changed(self, folder: Folder, root: Root, options: Sequence[VariableOption]) -> bool:
        """Whether its configuration has, or its variable files, or any that it has read so far."""
        given = variable_files(root.directory, options, root.directory, self._reader)
        paths = {root.directory, *folder.borrowed, *root.files.touched, *root.files.globbed}
        paths.update(node.module.directory for node in root.tree.walk() if not node.unread)
        paths.update(one for one in given if isinstance(one, Path))
        return any(map(self._revision(folder).has_changed, paths))

    def lacks_environment(self, folder: Folder) -> bool:
        """Whether the root was there, but not the environment's own file, as after a rename."""
        own = folder.environment.var_files[-1:] if folder.environment else ()
        revision = self._revision(folder)
        directory = revision.counterpart(folder.directory) if own else None
        earlier = directory and directory / os.path.relpath(own[0], folder.directory)
        return bool(earlier and not self._reader.exists(earlier, follow=True))

    def _revision(self, folder: Folder) -> Revision:
        repository = self._repository_of(folder.directory)
        if repository is None:
            raise InputError(f"--since {self._ref}: {folder.directory} is not in a git repository")
        if repository not in self._revisions:
            whole = _repository_of_ref(repository)
            self._revisions[repository] = self._revisions.get(whole) or self._copy(whole)
            self._revisions[whole] = self._revisions[repository]
        return self._revisions[repository]

    def _copy(self, repository: Path) -> Revision:
        copy = self._empty_folder(repository).resolve() / repository.name
        (copy / ".git").mkdir(parents=True)  # marks the edge that `file()` may not cross
        revision = Revision(repository, self._ref, copy, self._reader)
        self._reader.before_looks.append(revision.copy.reach)
        self._cleanup.callback(self._reader.before_looks.remove, revision.copy.reach)
        return revision

    def _empty_folder(self, repository: Path) -> Path:
        """Work is remembered by path, so a process that checks many times uses the same again."""
        make = partial(tempfile.TemporaryDirectory[str], prefix="tfk8s-doctor-")
        if (memory := self._reader.memory) is None:
            return Path(self._cleanup.enter_context(make()))
        key = "copy", repository, self._ref
        memory.keep(key, lasting := memory.recall(key) or make())
        folder = Path(lasting.name, "copy")
        self._cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        return folder


def _lacks_source(root: Root) -> bool:
    return any(item.address == SOURCE for item in root.unchecked)


def _refuse_deleted_modules(earlier: Root, today: Root) -> None:
    """A missing folder may be fetched before `init`, but not if the revision had it."""
    was_read = {node.name for node in earlier.tree.walk() if node.is_local and not node.unread}
    for node in today.tree.walk():
        if node.unread and node.parent and node.call and node.name in was_read:
            folder = local_source(node.parent.module.directory, node.source)
            if folder and not today.reader.exists(folder):
                where = node.call.body.attributes["source"].span
                raise InputError("this change removes the module's folder", where)


def _repository_of_ref(repository: Path) -> Path:
    """For a root in a submodule, the revision is one of the repository that the user stands in."""
    while not Path.cwd().is_relative_to(repository) and (outer := Git(repository).superproject()):
        repository = outer
    return repository
