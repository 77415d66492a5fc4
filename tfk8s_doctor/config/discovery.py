"""Finds the folders to check at or below the given paths."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from errno import ELOOP, ENOENT, ENOTDIR
from pathlib import Path
from typing import TYPE_CHECKING

from tfk8s_doctor.config.engine import (
    STACK_SUFFIXES,
    Engine,
    configuration_files,
    configuration_names,
    is_configuration,
    stack_files,
)
from tfk8s_doctor.config.environments import Environment
from tfk8s_doctor.config.layers import MARK_FILE
from tfk8s_doctor.config.loader import Loader
from tfk8s_doctor.config.module import Module, dotted_name, literal_text
from tfk8s_doctor.config.static import StaticScope
from tfk8s_doctor.config.terragrunt import MARKERS, has_terragrunt
from tfk8s_doctor.config.tree import local_source
from tfk8s_doctor.hcl.syntax import Block, File, TupleOf
from tfk8s_doctor.hcl.walk import entry_of
from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.system.boundary import Boundary, absolute, real_path
from tfk8s_doctor.system.reader import Reader

if TYPE_CHECKING:
    from tfk8s_doctor.config.terragrunt.outline import UnitOutline

_ONLY_IN_ROOTS = (".tfvars", ".tfvars.json", MARK_FILE)
_NEVER_ENTERED = {
    "node_modules",
    "terraform.tfstate.d",
    "__pycache__",
    ".git",
    ".terraform",
    ".terragrunt-cache",
}


@fast_dataclass
class Folder:
    directory: Path
    engine: Engine
    is_root: bool  # False for a module that no root calls, which is checked with opaque inputs
    found_under: Path
    borrowed: tuple[Path, ...] = ()  # a Terragrunt unit's source, and the files that it includes
    environment: Environment | None = None
    is_component: bool = False  # of a Terraform Stack

    def __hash__(self) -> int:
        return hash((self.directory, self.environment and self.environment.name))  # a common key


class NoConfigurationError(InputError):
    """No Terraform files were found. `diagnose` goes on without them."""


def discover(
    paths: Sequence[str],
    loader: Loader,
    engine_of: Callable[[Path], Engine],
    excluded: Callable[[Path], bool] = lambda _: False,
    environment: Mapping[str, str] | None = None,
    hidden: Collection[Path] = (),
) -> list[Folder]:
    """A folder that is named is checked even if it is excluded. A file in one selects nothing.

    Of the hidden folders below the paths, only those in `hidden` are entered.
    """
    reader = loader.reader
    named = [named_folder(path, reader) for path in paths]
    found: dict[Path, Path] = {}
    for path, top in zip(paths, named, strict=True):
        if top != absolute(path) and any(map(excluded, (top, *top.parents))):
            continue
        below = list(_folders_with_configuration(top, reader, excluded, hidden))
        if not below and not any(_folders_with_configuration(top, reader, lambda _: False)):
            raise NoConfigurationError(
                f"{path}: no Terraform files (.tf, .tf.json, .tofu) here or below"
            )
        found |= dict.fromkeys(below, top)
    engines = {directory: engine_of(directory) for directory in sorted(found)}
    units = find_units(found, loader, environment or {})
    for directory, unit in units.items():
        if unit.source and engine_of(unit.source) == "tofu":
            engines[directory] = "tofu"
    files = {d: configuration_files(d, engine, reader) for d, engine in engines.items()}
    if not (units or any(files.values())) and any(configuration_names(d, reader) for d in files):
        raise InputError(
            "only .tofu files were found, and Terraform ignores them: try --engine tofu"
        )
    loader.read_ahead(path for group in files.values() for path in group)
    stacks = [d for d in files if stack_files(d, reader)]
    blocks = {d: _blocks(files[d], loader) for d in files if files[d] or d in units or d in stacks}
    components = _components(stacks, set(named), loader)

    def folder_at(d: Path) -> Folder:
        if d in units:
            return Folder(d, engines[d], True, found[d], units[d].borrowed)
        # A component configures no provider and no backend, so one that does is a root too.
        is_component = bool(components) and d.resolve() in components
        is_root = _is_root(d, blocks[d], d in named and not is_component, reader)
        return Folder(d, engines[d], is_root, found[d], is_component=is_component and not is_root)

    return list(map(folder_at, _uncalled(blocks, named, units)))


def find_units(
    found: Mapping[Path, Path], loader: Loader, environment: Mapping[str, str]
) -> dict[Path, UnitOutline]:
    candidates = {d: top for d, top in found.items() if has_terragrunt(d, loader.reader)}
    if not candidates:
        return {}
    from tfk8s_doctor.config.terragrunt.outline import units_among

    return units_among(candidates, loader, environment)


def named_folder(path: str, reader: Reader) -> Path:
    """The folder at a PATH argument, or the one that holds the file there."""
    try:
        reader.status(location := absolute(path))
    except (OSError, ValueError) as error:
        is_absent = getattr(error, "errno", ENOENT) in (ENOENT, ENOTDIR, ELOOP)
        reason = "no such file or folder" if is_absent else f"cannot be read ({error})"
        raise InputError(f"{path}: {reason}") from None
    return location if reader.is_folder(location) else location.parent


def is_entered(folder: Path, hidden: Collection[Path] = ()) -> bool:
    return folder.name not in _NEVER_ENTERED and (folder.name[0] != "." or folder in hidden)


def _folders_with_configuration(
    top: Path, reader: Reader, excluded: Callable[[Path], bool], hidden: Collection[Path] = ()
) -> Iterator[Path]:
    for directory, files in reader.walk(top, lambda f: is_entered(f, hidden) and not excluded(f)):
        if any(is_configuration(f) or f in MARKERS or f.endswith(STACK_SUFFIXES) for f in files):
            yield directory


def _blocks(paths: Iterable[Path], loader: Loader) -> list[Block]:
    files = map(loader.parsed, paths)
    return [block for file in files if isinstance(file, File) for block in file.body.blocks]


def _uncalled(
    blocks: dict[Path, list[Block]], named: Sequence[Path], units: Mapping[Path, UnitOutline]
) -> list[Path]:
    by_real_path = {real_path(directory): directory for directory in blocks}
    callees: dict[Path, list[Path]] = {}
    for directory, declared in blocks.items():
        start = (directory in units and units[directory].source) or directory
        sources = [local_source(start, source) for source in _sources(start, declared)]
        sources += [start] if start != directory else []
        real = (real_path(source) for source in sources if source)
        callees[directory] = [by_real_path[path] for path in real if path in by_real_path]
    called = {callee for group in callees.values() for callee in group}
    chosen: list[Path] = []
    reached: set[Path] = set()
    # Folders that only call each other come last, so that their loop is reported once.
    for directory in sorted(blocks, key=lambda d: (d in called, d not in named)):
        if directory not in reached or directory in units:
            chosen.append(directory)
            pending = [directory]
            while pending:
                if (current := pending.pop()) not in reached:
                    reached.add(current)
                    pending += callees[current]
    return sorted(chosen)


def _sources(directory: Path, blocks: list[Block]) -> list[str | None]:
    """The `source` of each module call in a folder, evaluated with the variables' defaults."""
    module = Module(directory)
    for block in blocks:
        if block.type == "locals":
            module.locals |= block.body.attributes
        elif block.type == "variable" and block.labels:
            module.variables[block.labels[0]] = block
    scope = StaticScope.of_root(module, {}, Files(directory, ()))
    try:
        return [scope.text(block, "source") for block in blocks if block.type == "module"]
    except (InputError, RecursionError):  # it is reported when the folder is checked
        return []


def _is_root(directory: Path, blocks: list[Block], is_named: bool, reader: Reader) -> bool:
    if has_terragrunt(directory, reader):  # and no unit: its file is only included by others
        return False
    settings = [inner for b in blocks if b.type == "terraform" for inner in b.body.blocks]
    providers = [block for block in blocks if block.type == "provider"]
    if any(block.type in ("backend", "cloud") for block in settings):
        return True
    if _needs_a_caller(settings, providers):
        return False
    signs = (name.endswith(_ONLY_IN_ROOTS) for name in reader.listing(directory))
    return is_named or bool(providers) or any(signs)


def _needs_a_caller(settings: list[Block], providers: list[Block]) -> bool:
    """Whether `configuration_aliases` lists a provider that no block here configures."""
    own = {f"{''.join(b.labels)}.{literal_text(b.body.expression('alias'))}" for b in providers}
    required = (block.body.attributes for block in settings if block.type == "required_providers")
    for entry in (entry for entries in required for entry in entries.values()):
        aliases = entry_of(entry.expression, "configuration_aliases")
        if isinstance(aliases, TupleOf) and set(map(dotted_name, aliases.items)) - own:
            return True
    return False


def _components(folders: Iterable[Path], tops: Iterable[Path], loader: Loader) -> set[Path]:
    """The real folders of the modules that Terraform Stacks use, in `folders` or above `tops`."""
    stacks = {folder: Boundary.around(folder, [folder]) for folder in folders}
    for top in tops:
        boundary = Boundary.around(top, [top])
        stacks |= dict.fromkeys(filter(boundary.holds, top.parents), boundary)
    components, reader = set(), loader.reader
    for folder, boundary in stacks.items():
        paths = filter(boundary.holds, (folder / name for name in stack_files(folder, reader)))
        for block in (block for block in _blocks(paths, loader) if block.type == "component"):
            if source := local_source(folder, literal_text(block.body.expression("source"))):
                components.add(source.resolve())
    return components
