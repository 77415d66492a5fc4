"""A root module and the modules that it calls, at any depth."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tfk8s_doctor.config.engine import Engine, configuration_files
from tfk8s_doctor.config.loader import Loader
from tfk8s_doctor.config.module import Module, literal_text
from tfk8s_doctor.hcl.syntax import Block
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.system.boundary import Boundary, absolute
from tfk8s_doctor.system.reader import Reader

MOST_MODULE_CALLS = 20_000
DEEPEST_MODULE_CALL = 64
MOST_DECLARATIONS = 1_000_000  # a module's count again for each call of it


@dataclass(eq=False)
class ModuleNode:
    """One call of a module, whatever its `count` or `for_each`."""

    module: Module
    parent: ModuleNode | None = None
    call: Block | None = None
    prefix: str = ""  # what the addresses in it start with: "module.app.module.db."
    children: dict[str, ModuleNode] = field(default_factory=dict)
    unread: str | None = None  # why we lack its files; `module` is then empty

    @property
    def name(self) -> str:
        return self.prefix.removesuffix(".")

    @property
    def source(self) -> str | None:
        return literal_text(self.call.body.expression("source")) if self.call else None

    def walk(self) -> Iterator[ModuleNode]:
        yield self
        for child in self.children.values():
            yield from child.walk()

    def ancestors(self) -> Iterator[ModuleNode]:
        """This node first, and the root last."""
        node: ModuleNode | None = self
        while node:
            yield node
            node = node.parent


def local_source(directory: Path, call: Block) -> Path | None:
    source = (literal_text(call.body.expression("source")) or "").replace("\\", "/")
    is_local = source in (".", "..") or source.startswith(("./", "../"))
    return absolute(directory / source) if is_local and "\0" not in source else None


class _Folder(NamedTuple):
    module: Module
    real: Path


class TreeBuilder:
    def __init__(self, loader: Loader, engine: Engine, boundary: Boundary) -> None:
        self.boundary = boundary
        self._loader = loader
        self._engine: Engine = engine
        self._downloads: dict[str, Path] = {}
        self._calls = self._declarations = 0
        self._folders: dict[Path, _Folder] = {}  # a module may be called thousands of times

    def build(self, module: Module, downloads: dict[str, Path]) -> ModuleNode:
        self._downloads = downloads
        root = ModuleNode(module)
        self._add_children(root, (module.directory.resolve(),))
        return root

    def _add_children(self, node: ModuleNode, callers: tuple[Path, ...]) -> None:
        for name, call in node.module.calls.items():
            self._calls += 1
            if self._calls > MOST_MODULE_CALLS:
                message = f"this root makes more than {MOST_MODULE_CALLS:,} module calls"
                raise InputError(message, call.header)
            child = ModuleNode(Module(Path()), node, call, f"{node.prefix}module.{name}.")
            node.children[name] = child
            located = self._locate(child, node, call)
            if isinstance(located, str):
                child.unread = located
                continue
            _refuse_recursion(child, call, located.real, callers)
            child.module = located.module
            self._declarations += located.module.declaration_count
            if self._declarations > MOST_DECLARATIONS:
                message = f"this root's modules make more than {MOST_DECLARATIONS:,} declarations"
                raise InputError(message, call.header)
            self._add_children(child, (*callers, located.real))

    def _locate(self, child: ModuleNode, parent: ModuleNode, call: Block) -> _Folder | str:
        """The module's folder, or why it cannot be read."""
        if "source" not in call.body.attributes:
            raise InputError("this module call has no source", call.header)
        directory = local_source(parent.module.directory, call)
        if directory is None:
            directory = self._downloads.get(".".join(child.name.split(".")[1::2]))
            if directory is None or not configuration_files(directory, self._engine):
                return f"it is not downloaded; run `{self._engine} get` or `{self._engine} init`"
        if directory in self._folders:
            return self._folders[directory]
        if self.boundary.is_repository and not self.boundary.holds(directory):
            return "the module's folder is outside the repository"
        if not configuration_files(directory, self._engine):
            # Terraform accepts an empty one, which is often a git submodule not checked out.
            if os.path.isdir(directory):  # noqa: PTH112 (it never raises)
                return "the module's folder holds no Terraform files"
            where = call.body.attributes["source"].span
            raise InputError("the module's folder does not exist", where)
        self.boundary = self.boundary.including(directory)
        module = self._loader.module(directory, self._engine, self.boundary)
        return self._folders.setdefault(directory, _Folder(module, directory.resolve()))


def _refuse_recursion(child: ModuleNode, call: Block, real: Path, callers: Sequence[Path]) -> None:
    where = call.body.attributes["source"].span
    if real in callers:
        raise InputError(f"{child.name} calls the module that it is called from", where)
    if len(callers) > DEEPEST_MODULE_CALL:
        raise InputError(f"modules are nested more than {DEEPEST_MODULE_CALL} deep", where)


def downloaded_modules(data_dir: Path, root: Path, reader: Reader) -> dict[str, Path]:
    """By the dotted names of the calls. Without a sound manifest nothing counts as downloaded."""
    manifest = data_dir / "modules" / "modules.json"
    try:
        entries = json.loads(reader.read_text(manifest))["Modules"] if manifest.is_file() else []
        return {entry["Key"]: absolute(root / entry["Dir"]) for entry in entries}
    except (InputError, ValueError, KeyError, TypeError, RecursionError):
        return {}
