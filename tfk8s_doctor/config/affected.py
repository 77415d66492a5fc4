"""Which roots use a changed file. Nothing is evaluated here, so a broken root is found too."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from tfk8s_doctor.config.boundary import repository_of
from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.config.engine import configuration_names, is_configuration
from tfk8s_doctor.config.loader import Loader
from tfk8s_doctor.config.tree import local_source
from tfk8s_doctor.hcl.source import read_text
from tfk8s_doctor.hcl.syntax import File
from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.model.errors import InputError

_VARIABLE_FILES = (".tfvars", ".tfvars.json")
_INHERITED = (".hcl", ".tfk8s-doctor.toml")  # a root takes these from the folders above it
_PATH_UPWARD = re.compile(r"(?<![\w.])\.\.(?![\w.])(?:/[^\s\"'$%*?{}\[\],)\\]*)?")
# Where such a path leads cannot be read from its text.
_COMPUTED_PATH = re.compile(
    r'\bdirname\(|"\.\."|\}/\.\.(?<!path\.module\}/\.\.)(?<!path\.root\}/\.\.)'
    r"|\bget_(?:repo_root|parent_terragrunt_dir|path_to_repo_root)\(|\bfind_in_parent_folders\("
)
_NEVER_ENTERED = frozenset({"node_modules", "__pycache__"})


class Change:
    """Files that were edited, added or deleted, and submodules that moved on."""

    def __init__(self, paths: Iterable[Path]) -> None:
        # A link counts both where it stands and where it leads.
        spellings = ((_real(path.parent) / path.name, _real(path)) for path in paths)
        self.paths = {path for pair in spellings for path in pair}
        self.configured = {path.parent for path in self.paths if is_configuration(path.name)}
        self.folders = {path for path in self.paths if path.is_dir()}
        self.others = {path for path in self.paths if not is_configuration(path.name)}

    @cached_property
    def around_others(self) -> set[Path]:
        return {place for path in self.others for place in (path, *path.parents)}

    def was_read(self, files: Files) -> bool:
        """Whether an evaluation that used `files` looked at any of it, or would have."""
        if any(path.is_relative_to(folder) for folder in self.folders for path in files.touched):
            return True
        listed = {next(filter(Path.is_dir, path.parents), path) for path in self.others}
        return bool(self.paths & files.touched or listed & files.globbed)


class Usage:
    """What each folder calls and points at, worked out once however many roots share it."""

    def __init__(self, change: Change, loader: Loader) -> None:
        self._change = change
        self._loader = loader
        self._callees: dict[Path, list[Path]] = {}
        self._ways_out = cache(_ways_out_of)
        self._part = cache(_existing_part)

    def uses(self, folder: Folder, also: Iterable[Path] = ()) -> bool | None:
        """None where it may read a changed file, which only an evaluation can tell.

        `also` holds the folders and files that a root is given from outside its own files.
        """
        change, root = self._change, _real(folder.directory)
        given = list(also)
        modules = self._modules([folder.directory, *filter(Path.is_dir, given)])
        real = set(map(_real, modules))
        named = [*given, *(m / name for m in modules for name in configuration_names(m))]
        if (
            real & change.configured
            or any(_real(path) in change.paths for path in named if path.is_symlink())
            or any(_real(path) in change.paths for path in given)
            or any(module.is_relative_to(inner) for module in real for inner in change.folders)
            or any(_is_input(path, root) for path in change.others)
        ):
            return True
        reach = self._reach(root, real) if change.others else ()
        return None if any(place in change.around_others for place in reach) else False

    def _modules(self, starts: list[Path]) -> list[Path]:
        found: dict[Path, Path] = {}
        while starts:
            if (real := _real(directory := starts.pop())) not in found:
                found[real] = directory
                starts += self._called_from(directory)
        return list(found.values())

    def _called_from(self, directory: Path) -> list[Path]:
        if directory not in self._callees:
            files = (self._loader.parsed(directory / n) for n in configuration_names(directory))
            blocks = (b for file in files if isinstance(file, File) for b in file.body.blocks)
            sources = (local_source(directory, b) for b in blocks if b.type == "module")
            self._callees[directory] = [source for source in sources if source]
        return self._callees[directory]

    def _reach(self, root: Path, modules: set[Path]) -> Iterator[Path]:
        """The files and folders that hold all that a root could read, and usually more."""
        yield from modules
        places: set[Path] = set()
        for module in modules:
            upward, linked = self._ways_out(module)
            places |= linked
            places.update(self._part(base, path) for base in {root, module} for path in upward)
            # A variable may hold a path that the module then puts after its own.
            places.update(self._part(module, path) for path in self._ways_out(root)[0])
        seen, top = set(modules), repository_of(root) or root
        while places := places - seen:
            yield from places
            seen |= places
            # What is there may be a chart that depends on another, or hold links.
            inside = [place for place in places if place.is_relative_to(top)]
            places = {further for place in inside for further in self._ways_out(place)[1]}


def holds_configuration(top: Path) -> bool:
    names = (name for _, names in _walk(top) for name in names)
    return any(is_configuration(name) or name == "terragrunt.hcl" for name in names)


def _is_input(path: Path, root: Path) -> bool:
    if path.name.endswith(_VARIABLE_FILES):
        # One in a folder below, such as env/prod.tfvars, belongs to the nearest root.
        owner = next((p for p in path.parents if p == root or configuration_names(p)), None)
        return owner == root
    if path.name in ("terragrunt.hcl", ".terraform.lock.hcl"):
        below = path.name == "terragrunt.hcl" and root.is_relative_to(path.parent)
        return below or path.parent == root
    if path.name.endswith(".hcl") and not (root / "terragrunt.hcl").is_file():
        return False
    return path.name.endswith(_INHERITED) and root.is_relative_to(path.parent)


def _ways_out_of(module: Path) -> tuple[set[str], set[Path]]:
    """The upward paths that a module's text holds, and where its links and charts lead."""
    upward: set[str] = set()
    places: set[Path] = set()
    for folder, names in _walk(module):
        for name in names:
            path = folder / name
            if path.is_symlink():
                places.add(_real(path))
            if name in ("Chart.yaml", "requirements.yaml"):
                places.update(_real(folder / up) for up in _PATH_UPWARD.findall(_text(path)))
            elif name.endswith((*_VARIABLE_FILES, ".hcl")) or (
                folder == module and is_configuration(name)
            ):
                upward.update(_PATH_UPWARD.findall(text := _text(path)))
                if _COMPUTED_PATH.search(text):
                    places.add(Path(module.anchor))
    return upward, places


def _walk(top: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each folder with its files and links."""
    for name, folders, files in os.walk(top):
        folders[:] = [f for f in folders if f[0] != "." and f not in _NEVER_ENTERED]
        yield Path(name), [*files, *(f for f in folders if Path(name, f).is_symlink())]


def _text(path: Path) -> str:
    with suppress(InputError):
        return read_text(path)
    return ""


def _existing_part(base: Path, path: str) -> Path:
    """The text may stop in the middle of a name, where an interpolation begins."""
    real = _real(base / path)
    return real if os.path.lexists(real) else real.parent


def _real(path: Path) -> Path:
    try:
        return Path(os.path.realpath(path))
    except ValueError:  # a null byte
        return Path(os.devnull)
