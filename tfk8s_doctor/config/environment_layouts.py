"""The variable files that, by their names and places alone, may be a root's environments."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from tfk8s_doctor.config.engine import VARIABLE_FILES, is_configuration
from tfk8s_doctor.config.terragrunt import MARKERS
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.system.boundary import Boundary
from tfk8s_doctor.system.reader import Reader

_LEVELS_UP = 2
_FOLDERS = lazy_pattern(
    r"_?(?:tf[-_]?)?(?:envs?|environments?|vars|variables|configs?|workspaces?|stages?"
    r"|workspace[-_](?:variables|vars)|env[-_]?vars|var[-_]?files|params|parameters|values)"
)
_ENVIRONMENT = lazy_pattern(
    r"(?:dev(?:el(?:op(?:ment)?)?)?|te?st(?:ing)?|qa|uat|sit|int(?:egration)?|stag(?:e|ing)|stg"
    r"|(?:pre|non)?pr(?:o?d|oduction)|live|sandbox|sbx|review|preview|perf|acc(?:eptance)?)\d*"
)
_COMMON = lazy_pattern(r"common|shared|globals?|base|defaults?|all|secrets?|credentials|versions?")
_NEVER_APPLIED = lazy_pattern(
    r"examples?|samples?|templates?|tmpl|tpl|dist|skel(?:eton)?|fixtures?|tests|backends?"
    r"|bak|backup|old|orig|copy|enc|sops|encrypted"
)


class Layout(NamedTuple):
    common: tuple[Path, ...]  # those that may lie under every environment's own
    own: dict[str, tuple[Path, ...]]  # by the name of the environment
    is_dedicated: bool  # the folder is one for variable files
    is_outside: bool = False  # it lies above the root, so it may be meant for other roots

    @property
    def files(self) -> list[Path]:
        return [*self.common, *(path for paths in self.own.values() for path in paths)]


def names_environment(name: str) -> bool:
    return any(map(_ENVIRONMENT.fullmatch, _words(name)))


def is_dangling(path: Path, reader: Reader) -> bool:
    """Whether it is a broken link. One to secrets does not count: few machines have those."""
    is_secret = not {"secret", "secrets", "credentials"}.isdisjoint(_words(path.name))
    return reader.exists(path) and not reader.exists(path, follow=True) and not is_secret


def layouts_of(root: Path, boundary: Boundary, reader: Reader) -> Iterator[Layout]:
    """The ways to group a root's variable files into environments, the likeliest first."""
    beside = _layout(_variable_files(root, reader, loaded_anyway=True), {}, is_dedicated=False)
    folders = [folder for folder in _subfolders(root, reader) if boundary.holds(folder)]
    for folder in filter(_is_dedicated, folders):
        inner = _dedicated(folder, reader)
        if inner.own:
            yield inner._replace(common=(*beside.common, *inner.common))
    named = {f.name: _variable_files(f, reader) for f in folders if names_environment(f.name)}
    if (layout := _layout(list(beside.common), named, is_dedicated=True)).own:
        yield layout
    if beside.files:
        yield beside
    for above in root.parents[:_LEVELS_UP]:
        for folder in _subfolders(above, reader) if boundary.holds(above) else ():
            if _is_dedicated(folder) and boundary.holds(folder):
                yield _above(folder, root, reader)


def _dedicated(folder: Path, reader: Reader) -> Layout:
    inner = {one.name: _variable_files(one, reader) for one in _subfolders(folder, reader)}
    bare = (folder / name for name in reader.listing(folder) if "." not in name)
    gone = (p for p in bare if is_dangling(p, reader))
    inner |= {one.name: [one] for one in gone if names_environment(one.name)}
    return _layout(_variable_files(folder, reader), inner, is_dedicated=True)


def _above(folder: Path, root: Path, reader: Reader) -> Layout:
    """`prod.tfvars` is for every root. In `prod/`, a root has the files that bear its name."""
    shared = [path for path in _variable_files(folder, reader) if _is_general(_stem(path))]
    inner = {}
    for one in _subfolders(folder, reader):
        files = _variable_files(one, reader)
        general = [path for path in files if _is_general(_stem(path))]
        own = [path for path in files if _stem(path) == root.name]
        inner[one.name] = [*general, *own, *_variable_files(one / root.name, reader)]
    return _layout(shared, inner, is_dedicated=True)._replace(is_outside=True)


def _is_general(stem: str) -> bool:
    return stem == "terraform" or _is_common(stem) or names_environment(stem)


def _layout(files: list[Path], folders: dict[str, list[Path]], *, is_dedicated: bool) -> Layout:
    common: list[Path] = []
    own: dict[str, list[Path]] = defaultdict(list)
    for path in files:
        stem = _stem(path)
        if stem == "terraform" or _is_common(stem):
            common.append(path)
        else:  # prod.secrets.tfvars goes with prod.tfvars
            own[".".join(part for part in stem.split(".") if not _is_common(part))].append(path)
    for name, paths in folders.items():
        ordered = sorted(paths, key=lambda path: not _is_common(_stem(path)))
        if paths and not _is_never_applied(name):
            (common if _is_common(name) else own[name]).extend(ordered)
    return Layout(tuple(common), {name: tuple(own[name]) for name in sorted(own)}, is_dedicated)


def _variable_files(folder: Path, reader: Reader, *, loaded_anyway: bool = False) -> list[Path]:
    """`loaded_anyway`: Terraform runs here, and so reads some of the files unasked."""
    names = (name for name in reader.listing(folder) if name.endswith(VARIABLE_FILES))
    paths = [folder / name for name in names if not name.startswith(".")]
    return [
        path
        for path in sorted(paths, key=lambda path: (_stem(path), path.name))
        if (reader.is_file(path) or is_dangling(path, reader))
        and not _is_never_applied(_stem(path))
        and not (loaded_anyway and (_stem(path) == "terraform" or _stem(path).endswith(".auto")))
    ]


def _subfolders(folder: Path, reader: Reader) -> list[Path]:
    """The subfolders that are neither a root nor a module."""

    def find() -> list[Path]:
        names = (n for n in reader.listing(folder) if n[0] != "." and not is_configuration(n))
        return [
            path
            for path in map(folder.joinpath, names)
            if reader.is_folder(path)
            and (_FOLDERS.fullmatch(path.name.lower()) or not _is_never_applied(path.name))
            and not any(is_configuration(name) or name in MARKERS for name in reader.listing(path))
        ]

    return reader.decoded((_subfolders, folder), find)  # each root below it asks


def _is_dedicated(folder: Path) -> bool:
    return _FOLDERS.fullmatch(folder.name.lower()) is not None


def _stem(path: Path) -> str:
    return path.name.removesuffix(".json").removesuffix(".tfvars")


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", name.lower())


def _is_common(name: str) -> bool:
    return any(map(_COMMON.fullmatch, _words(name))) and all(
        _COMMON.fullmatch(word) or word.isdigit() or word in ("vars", "values", "auto")
        for word in _words(name)
    )


def _is_never_applied(name: str) -> bool:
    return any(map(_NEVER_APPLIED.fullmatch, _words(name)))
