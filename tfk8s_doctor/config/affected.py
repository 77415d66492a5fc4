"""Which folders use a changed file.

Only text is searched, with a bias towards yes. So a broken root is found too, and a commit to a
big repository pays for parsing only the roots that it concerns.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from copy import copy
from functools import cache, partial
from itertools import chain
from pathlib import Path

from tfk8s_doctor.config.discovery import is_entered
from tfk8s_doctor.config.engine import VARIABLE_FILES, configuration_names, is_configuration
from tfk8s_doctor.config.settings import SETTINGS_FILE
from tfk8s_doctor.config.terragrunt import MARKERS, UNIT_FILE, has_terragrunt
from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.system.boundary import real_path
from tfk8s_doctor.system.reader import Reader

_MANIFEST_FILES = (".yaml", ".yml", ".tpl", ".tftpl", ".tmpl")
_COMMENT_LINE = re.compile(r"\n[ \t]*(?:#|//).*")  # `^` would be tried at every character
_LOCAL_SOURCE = re.compile(r'source"?\s*[=:]\s*"(\.\.?(?:[/\\][^"\n]*)?)"')
_COMPUTED_SOURCE = re.compile(
    r'source(?<!\wsource)\s*=\s*(?:"\.[^"\n]*\$\{|(?:"\$\{)?(?:var|local)\.)'
)
_RELATIVE_PATH = re.compile(r'"(\.\.?/[^"$\n]*)')
_STEPS = r"""(?:/[^\s"'$%*?{}\[\],)\\]*)?"""
_PATH_UPWARD = re.compile(rf"\.\.(?<![\w.]\.\.)(?![\w.]){_STEPS}")
_PATH_FROM_TOP = re.compile(rf"_repo_root\(\)\}}?({_STEPS})")
# Where such a path leads cannot be read from its text.
_COMPUTED_PATH = re.compile(r"dirname\(|\}/\.\.(?<!path\.module\}/\.\.)(?<!path\.root\}/\.\.)")


class ChangedFiles:
    """Files that were edited, added or deleted, and submodules at a new commit."""

    def __init__(self, paths: Iterable[Path], reader: Reader) -> None:
        self.reader = reader
        # A link counts both where it stands and where it leads.
        self.paths = {real_path(path, follow) for path in paths for follow in (False, True)}
        self.configured = {path.parent for path in self.paths if is_configuration(path.name)}
        self.folders = set(filter(reader.is_folder, self.paths))
        self.others = {path for path in self.paths if not is_configuration(path.name)}
        self.around_others = {place for path in self.others for place in (path, *path.parents)}
        self.inputs_of = {owner for path in self.others if (owner := _owner(path, reader))}

    def was_read(self, files: Files) -> bool:
        """Whether an evaluation that used `files` looked at any of it, or would have."""
        if any(path.is_relative_to(folder) for folder in self.folders for path in files.touched):
            return True
        listed = {next(filter(self.reader.is_folder, path.parents), path) for path in self.others}
        return bool(self.paths & files.touched or listed & files.globbed)


class Usage:
    """Each folder is read once, however many roots share it."""

    def __init__(self, change: ChangedFiles, repository: Path) -> None:
        self._reader = reader = change.reader
        self._change = change
        self._repository = repository
        self._text = cache(partial(_text, reader))
        self._real = cache(real_path)
        self._part = cache(partial(_existing_part, reader))
        self._files = cache(lambda d: [d / name for name in configuration_names(d, reader)])
        self._callees = cache(self._find_callees)
        self._ways_out = cache(self._find_ways_out)

    def of(self, change: ChangedFiles) -> Usage:
        """A copy for another change, which shares what has been read."""
        other = copy(self)
        other._change = change
        return other

    def text_of(self, directory: Path, given: Sequence[Path]) -> str:
        """The text of a root and its modules, or of a unit and the files that it includes."""
        files = [file for module in self.modules(directory, given) for file in self._files(module)]
        included = (path for path in given if path.suffix == ".hcl")
        return "\n".join(map(self._text, [*files, directory / UNIT_FILE, *included]))

    def mentions(self, directory: Path, given: Sequence[Path], words: Collection[str]) -> bool:
        """Whether a word is in a root's configuration, or in the YAML and templates beside it."""
        below = (path for module in self.modules(directory, given) for path in self._below(module))
        texts = (self._text(path) for path in below if path.suffix in _MANIFEST_FILES)
        own = self.text_of(directory, given)
        return any(word in text for text in chain([own], texts) for word in words)

    def uses(self, directory: Path, given: Sequence[Path]) -> bool | None:
        """Whether a root uses a changed file. None if only an evaluation can tell.

        `given` holds what it takes from options, settings and Terragrunt.
        """
        change, root = self._change, self._real(directory)
        modules = self.modules(directory, given)
        links = filter(self._reader.link_target, chain.from_iterable(map(self._files, modules)))
        if (
            modules & change.configured
            or root in change.inputs_of
            or any(self._real(path) in change.paths for path in (*given, *links))
            or any(module.is_relative_to(inner) for module in modules for inner in change.folders)
            or any(above / SETTINGS_FILE in change.paths for above in (root, *root.parents))
            or (change.others and self._unit_reads(root, given))
        ):
            return True
        reach = self._reach(root, modules) if change.others else ()
        return None if any(place in change.around_others for place in reach) else False

    def modules(self, directory: Path, given: Sequence[Path]) -> set[Path]:
        """The folder and those that it calls, at any depth, whether or not they exist."""
        found: set[Path] = set()
        pending = [directory, *(path for path in given if not self._reader.is_file(path))]
        while pending:
            if (real := self._real(module := pending.pop())) not in found:
                found.add(real)
                pending += self._callees(module)
        return found

    def _find_callees(self, module: Path) -> list[Path]:
        files = [*self._files(module), module / UNIT_FILE]
        text = "\n".join(map(self._text, files))
        sources = [source.replace("\\", "/") for source in _LOCAL_SOURCE.findall(text)]
        if _COMPUTED_SOURCE.search(text):  # any path that is written may be the start of one
            starts = {self._part(module, path) for path in _RELATIVE_PATH.findall(text)}
            for start in filter(self._holds, starts):
                sources += map(str, configured_folders(start, (), self._reader))
        return [Path(os.path.normpath(module / source)) for source in sources]

    def _unit_reads(self, unit: Path, given: Sequence[Path]) -> bool:
        """Terragrunt finds a file by its name in a folder above, or by a path that is written."""
        if not has_terragrunt(unit, self._reader):
            return False
        above = [folder for folder in (unit, *unit.parents) if self._holds(folder)]
        files = [*given, *(folder / n for folder in above for n in self._reader.listing(folder))]
        text = "".join(self._text(file) for file in files if file.suffix == ".hcl")
        return any(
            path.parent in above
            and (path.name in text or (path.suffix == ".hcl" and path.name[0] != "."))
            for path in self._change.others
        ) or any(f"{path.parent.name}/{path.name}" in text for path in self._change.others)

    def _reach(self, root: Path, modules: set[Path]) -> Iterator[Path]:
        """The files and folders that hold all that a root could read, and usually more."""
        yield from modules
        places: set[Path] = set()
        for module in filter(self._holds, modules):
            upward, linked = self._ways_out(module)
            places |= linked
            places.update(self._part(base, path) for base in {root, module} for path in upward)
            # A variable may hold a path that the module then puts after its own.
            places.update(self._part(module, path) for path in self._ways_out(root)[0])
        seen = set(modules)
        while places := places - seen:
            yield from places
            seen |= places
            # What is there may be a chart that depends on another, or hold links.
            places = {far for near in filter(self._holds, places) for far in self._linked(near)}

    def _find_ways_out(self, module: Path) -> tuple[set[str], set[Path]]:
        """The upward paths in a module's text, and the other places that it leads to."""
        inputs = (p for p in self._below(module) if p.name.endswith((*VARIABLE_FILES, ".hcl")))
        own = "\n".join(map(self._text, self._files(module)))
        text = _LOCAL_SOURCE.sub("", "\n".join([own, *map(self._text, inputs)]))
        places = self._linked(module)
        places |= {self._part(self._repository, f".{p}") for p in _PATH_FROM_TOP.findall(text)}
        if _COMPUTED_PATH.search(own):
            places.add(self._repository)
        return set(_PATH_UPWARD.findall(text)), places

    def _linked(self, folder: Path) -> set[Path]:
        places = set()
        for path in self._below(folder):
            if self._reader.link_target(path):
                places.add(self._real(path))
            if path.name in ("Chart.yaml", "requirements.yaml"):
                upward = _PATH_UPWARD.findall(self._text(path))
                places.update(self._part(path.parent, step) for step in upward)
        return places

    def _below(self, top: Path) -> Iterator[Path]:
        return (folder / n for folder, names in self._reader.walk(top, is_entered) for n in names)

    def _holds(self, path: Path) -> bool:
        return path.is_relative_to(self._repository)


def configured_folders(top: Path, hidden: Collection[Path], reader: Reader) -> Iterator[Path]:
    for folder, names in reader.walk(top, partial(is_entered, hidden=hidden)):
        if any(is_configuration(name) or name in MARKERS for name in names):
            yield folder


def _owner(path: Path, reader: Reader) -> Path | None:
    """The root that a file belongs to by its name alone."""
    if path.name == ".terraform.lock.hcl":
        return path.parent
    if not path.name.endswith(VARIABLE_FILES):
        return None
    # One in a folder below, such as env/prod.tfvars, is the nearest root's.
    roots = (p for p in path.parents if configuration_names(p, reader) or has_terragrunt(p, reader))
    return next(roots, None)


def _text(reader: Reader, path: Path) -> str:
    try:
        return _COMMENT_LINE.sub("", f"\n{reader.read_text(path)}") if reader.is_file(path) else ""
    except InputError:
        return ""


def _existing_part(reader: Reader, base: Path, path: str) -> Path:
    """The text may stop in the middle of a name, where an interpolation begins."""
    real = real_path(base / path)
    return real if reader.exists(real) else real.parent
