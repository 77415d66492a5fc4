"""Reads folders into modules, each file once however often it is called."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from copy import copy
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from tfk8s_doctor.config.engine import Engine, configuration_files
from tfk8s_doctor.config.module import Module, assemble
from tfk8s_doctor.hcl.files import parse_paths, remembered_tree
from tfk8s_doctor.hcl.syntax import File
from tfk8s_doctor.hcl.walk import references
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.system.boundary import Boundary
from tfk8s_doctor.system.cache import Cache
from tfk8s_doctor.system.memory import Memory
from tfk8s_doctor.system.reader import Overlay, Reader
from tfk8s_doctor.system.trace import Trace


class Loader:
    def __init__(
        self,
        cache: Cache | None = None,
        overlay: Overlay | None = None,
        memory: Memory | None = None,
        trace: Trace | None = None,
    ) -> None:
        self.reader = Reader(overlay, cache, memory, trace)
        self._files: dict[str, File | InputError] = {}
        self._modules: dict[tuple[Path, Engine], Module] = {}

    def with_files(self, edited: Mapping[Path, bytes]) -> Loader:
        """A loader with these files on top of its overlay, by their real paths."""
        other = Loader(overlay={**self.reader.overlay, **edited})
        other._files = {
            n: file for n, file in self._files.items() if Path(n).resolve() not in edited
        }
        return other

    def for_root(self, directory: Path) -> Loader:
        other = copy(self)
        other.reader = self.reader.for_root(directory)
        return other

    def read_ahead(self, paths: Iterable[Path]) -> None:
        """Parses many files at once, which can be done in parallel."""
        wanted = [name for path in paths if (name := str(path)) not in self._files]
        for name in wanted:
            # An earlier revision links to each file that has not changed since.
            target = self.reader.link_target(name)
            is_same = target and target.is_absolute() and target.name == Path(name).name
            if is_same and (same := self._files.get(str(target))):
                self._files[name] = same
        wanted = [name for name in wanted if name not in self._files]
        if memory := self.reader.memory:
            self._files |= {name: self._recalled(name, memory) for name in wanted}
        elif wanted:
            self._files |= parse_paths(wanted, self.reader, self.reader.cache)

    def _recalled(self, name: str, memory: Memory) -> File | InputError:
        try:
            return remembered_tree(self.reader.read_text(Path(name)), name, memory)
        except InputError as error:
            return error.with_traceback(None)

    def parsed(self, path: Path) -> File | InputError:
        self.reader.looks_at(path)
        self.read_ahead([path])
        return self._files[str(path)]

    def module(self, directory: Path, engine: Engine, boundary: Boundary) -> Module:
        # Each environment and each caller asks again, and following links is slow.
        key = "module", directory, engine, boundary
        return self.reader.decoded(key, lambda: self._module(directory, engine, boundary))

    def _module(self, directory: Path, engine: Engine, boundary: Boundary) -> Module:
        paths = configuration_files(directory, engine, self.reader)
        for path in paths:
            self.reader.refuse_escape(path, boundary)
        if (directory, engine) not in self._modules:
            self.read_ahead(paths)
            files = []
            for path in paths:
                if isinstance(file := self._files[str(path)], InputError):
                    raise InputError(file.message, file.span or Span(str(path)))
                files.append(file)
            self._modules[directory, engine] = self._assembled(directory, files)
        return self._modules[directory, engine]

    def _assembled(self, directory: Path, files: list[File]) -> Module:
        """The very module of the last check, if it has the same trees. It keeps those alive."""
        memory, key = self.reader.memory, (directory, *map(id, files))
        module: Module | None = memory.recall(key) if memory else None
        if module is None:
            _refuse_circular_locals(module := assemble(directory, files))
        if memory:
            memory.keep(key, module)
        return module


def _refuse_circular_locals(module: Module) -> None:
    uses = {
        name: [
            str(reference.steps[1])
            for reference in references(attribute.expression)
            if reference.steps[0] == "local" and len(reference.steps) > 1
        ]
        for name, attribute in module.locals.items()
    }
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        path = " -> ".join(f"local.{name}" for name in cycle)
        message = f"local.{cycle[0]} refers to itself: {path}"
        raise InputError(message, module.locals[cycle[0]].span) from None
