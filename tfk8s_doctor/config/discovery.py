"""Finds the folders to check at or below the given paths."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tfk8s_doctor.config.engine import (
    Engine,
    configuration_files,
    configuration_names,
    is_configuration,
)
from tfk8s_doctor.config.loader import Loader
from tfk8s_doctor.config.terragrunt import MARKERS, has_terragrunt
from tfk8s_doctor.config.tree import local_source
from tfk8s_doctor.hcl.syntax import Block, File
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.system.boundary import absolute

if TYPE_CHECKING:
    from tfk8s_doctor.config.terragrunt.outline import Outline

_NEVER_ENTERED = {
    "node_modules",
    "terraform.tfstate.d",
    "__pycache__",
    ".git",
    ".terraform",
    ".terragrunt-cache",
}


@dataclass(frozen=True)
class Folder:
    directory: Path
    engine: Engine
    is_root: bool  # False for a module that no root calls, which is checked with opaque inputs
    found_under: Path
    borrowed: tuple[Path, ...] = ()  # a Terragrunt unit's source, and the files that it includes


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
    named = [_named_folder(path) for path in paths]
    found: dict[Path, Path] = {}
    for path, top in zip(paths, named, strict=True):
        if top != absolute(path) and any(map(excluded, (top, *top.parents))):
            continue
        below = list(_folders_with_configuration(top, excluded, hidden))
        if not below and not any(_folders_with_configuration(top, lambda _: False)):
            raise InputError(f"{path}: no Terraform files (.tf, .tf.json, .tofu) here or below")
        found |= dict.fromkeys(below, top)
    engines = {directory: engine_of(directory) for directory in sorted(found)}
    units = _units(found, loader, environment or {})
    for directory, unit in units.items():
        if unit.source and engine_of(unit.source) == "tofu":
            engines[directory] = "tofu"
    files = {d: configuration_files(d, engine) for d, engine in engines.items()}
    if not (units or any(files.values())) and any(map(configuration_names, files)):
        raise InputError(
            "only .tofu files were found, and Terraform ignores them: try --engine tofu"
        )
    loader.read_ahead(path for group in files.values() for path in group)
    blocks = {d: _blocks(group, loader) for d, group in files.items() if group or d in units}
    return [
        Folder(d, engines[d], True, found[d], units[d].borrowed)
        if d in units
        else Folder(d, engines[d], d in named or _looks_like_root(d, blocks[d]), found[d])
        for d in _uncalled(blocks, named, units)
    ]


def _units(
    found: Mapping[Path, Path], loader: Loader, environment: Mapping[str, str]
) -> dict[Path, Outline]:
    candidates = {directory: top for directory, top in found.items() if has_terragrunt(directory)}
    if not candidates:
        return {}
    from tfk8s_doctor.config.terragrunt.outline import units_among

    return units_among(candidates, loader, environment)


def _named_folder(path: str) -> Path:
    location = absolute(path)
    try:
        if not location.exists():
            raise InputError(f"{path}: no such file or folder")
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read ({error})") from None
    return location if location.is_dir() else location.parent


def is_entered(folder: Path, hidden: Collection[Path] = ()) -> bool:
    return folder.name not in _NEVER_ENTERED and (folder.name[0] != "." or folder in hidden)


def _folders_with_configuration(
    top: Path, excluded: Callable[[Path], bool], hidden: Collection[Path] = ()
) -> Iterator[Path]:
    for name, folders, files in os.walk(top):
        directory = Path(name)
        entered = (f for f in folders if is_entered(directory / f, hidden))
        folders[:] = sorted(f for f in entered if not excluded(directory / f))
        if any(is_configuration(file) or file in MARKERS for file in files):
            yield directory


def _blocks(paths: list[Path], loader: Loader) -> list[Block]:
    files = (loader.parsed(path) for path in paths)
    return [block for file in files if isinstance(file, File) for block in file.body.blocks]


def _uncalled(
    blocks: dict[Path, list[Block]], named: Sequence[Path], units: Mapping[Path, Outline]
) -> list[Path]:
    by_real_path = {directory.resolve(): directory for directory in blocks}
    callees: dict[Path, list[Path]] = {}
    for directory, declared in blocks.items():
        start = (directory in units and units[directory].source) or directory
        sources = [local_source(start, b) for b in declared if b.type == "module"]
        sources += [start] if start != directory else []
        real = (Path(os.path.realpath(source)) for source in sources if source)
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


def _looks_like_root(directory: Path, blocks: list[Block]) -> bool:
    for block in blocks:
        nested = {inner.type for inner in block.body.blocks}
        if block.type == "provider" or (
            block.type == "terraform" and nested & {"backend", "cloud"}
        ):
            return True
    return any(file.name.endswith((".tfvars", ".tfvars.json")) for file in directory.iterdir())
