"""A unit as the root module that Terragrunt would put together for Terraform."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from tfk8s_doctor.config.downloads import FETCH_FAILED, Fetched
from tfk8s_doctor.config.engine import VARIABLE_FILES, Engine, configuration_files, is_configuration
from tfk8s_doctor.config.inputs import VariableOption, automatic_files, read_inputs, variable_files
from tfk8s_doctor.config.loader import Loader
from tfk8s_doctor.config.module import Module, assemble
from tfk8s_doctor.config.terragrunt import (
    CACHE_FOLDER,
    SOURCE,
    UNIT_FILE,
    UNREAD_FILES,
    dependencies,
    variables,
)
from tfk8s_doctor.config.terragrunt.configuration import Configuration, UnitFiles
from tfk8s_doctor.config.terragrunt.generated import parse_generated
from tfk8s_doctor.config.tree import why_missing
from tfk8s_doctor.hcl.syntax import File
from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.lang.outputs import MissingOutput
from tfk8s_doctor.lang.traversal import attribute, dig
from tfk8s_doctor.lang.values import TRUE, Null, Opaque, Origin, String, Value, gaps, origins_of
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.findings import Unchecked
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.system.boundary import Boundary, absolute, repository_of
from tfk8s_doctor.system.reader import Reader


class Unit:
    def __init__(
        self, directory: Path, loader: Loader, boundary: Boundary, environment: Mapping[str, str]
    ) -> None:
        self.directory = directory
        self.boundary = boundary
        self.unchecked: list[Unchecked] = []
        self.fully_read = True  # whether we have all the Terraform that it runs
        self.unread_source = ""
        self.fetch: Callable[[str], Fetched | str] | None = None  # gets a remote source
        self.fetched: Fetched | None = None
        self._loader, self._reader = loader, loader.reader
        self._unit_files = UnitFiles(directory, loader, boundary, environment)
        self._copied_depth: int | None = None
        self._stand_ins: dict[str, Value] = {}
        self._generated_data: list[str] = []
        self._variable_files: list[Path] = []

    @cached_property
    def config(self) -> Configuration | None:
        if not self._reader.exists(path := self.directory / UNIT_FILE):
            return None
        return self._unit_files.configuration(path, self.directory)

    def follow_dependencies(
        self, outputs_of: Callable[[Path], Value | None] | None, today: Path
    ) -> None:
        """`today` is the unit's folder in the working tree, where `outputs_of` finds the others."""
        if outputs_of:
            self._unit_files.outputs_of = lambda folder: outputs_of(
                absolute(today / os.path.relpath(folder, self.directory))
            )

    @property
    def waits_for(self) -> tuple[tuple[Path, Span], ...]:
        return tuple(dependencies.folders(self.config)) if self.config else ()

    @property
    def missing_outputs(self) -> tuple[MissingOutput, ...]:
        return tuple({error.span: error for error in self._unit_files.missing_outputs}.values())

    @property
    def included_files(self) -> list[Path]:
        config = self.config
        parents = [config.included(name) for name in config.includes] if config else []
        return [parent.path for parent in parents if parent]

    @property
    def terragrunt_files(self) -> tuple[File, ...]:
        return tuple({c.path: c.file for c in self._unit_files.configurations.values()}.values())

    @cached_property
    def source(self) -> Path | None:
        """The folder of its module, which may be its own. None if we cannot read it."""
        for name in UNREAD_FILES:
            if self._reader.exists(self.directory / name):
                self._lack(name, "this kind of Terragrunt file is not read")
        if self.config is None:
            return None
        unread = [block for block, parent, _ in self.config.parents() if parent is None]
        for block in unread:
            self._lack(".".join(("include", *block.labels)), "the file cannot be found from here")
        written, span = self.config.source() or (Null(), Span(""))
        if isinstance(written, Null) or written == String(""):
            return self.directory
        located = self._locate(written, span)
        if isinstance(located, Path):
            self.boundary = self.boundary.including(
                self.fetched.package if self.fetched else located
            )
            return located
        self._lack(SOURCE, located)
        self.unread_source = written.text if isinstance(written, String) else ""
        return None

    def _locate(self, written: Value, span: Span) -> Path | str:
        if not isinstance(written, String):
            return f"it cannot be worked out{_because(written)}"
        text = written.text.partition("?")[0].replace("\\", "/")
        path = absolute(self.directory / text.replace("\0", ""))
        if not text.startswith((".", "/")) and not self._reader.exists(path):
            if self.fetch is None or written.sensitive:
                return "the source is remote, and is not downloaded; --fetch gets it"
            if isinstance(fetched := self.fetch(written.text), str):
                return fetched
            self.fetched = fetched
            return fetched.directory
        if self.boundary.is_repository and not self._reader.holds(self.boundary, path):
            return "the source is outside the repository"
        if not self._reader.exists(path):
            return why_missing(path, text, span, self._reader)
        if self._reader.is_file(path):
            return self.directory if path.parent == self.directory else "the source is an archive"
        self._copied_depth = len(Path(os.path.normpath(text.partition("//")[2].strip("/"))).parts)
        return path

    def module(self, engine: Engine) -> Module:
        if self.source is None or self.config is None:
            return Module(self.directory)
        files: dict[str, File] = {}
        for folder in dict.fromkeys((self.source, self.directory)):
            for path in configuration_files(folder, engine, self._reader):
                files[path.name] = self._parsed(path)
        generated = self.config.generated()
        if isinstance(generated, Opaque):
            self._lack("generate", f"its blocks cannot be listed{_because(generated)}")
        else:
            for name, block in generated.entries.items():
                self._generate(f"generate.{name}", block, files, engine)
        for layer in self.config.layers:
            for terraform in layer.file.body.blocks_of("terraform"):
                for hook in terraform.body.blocks_of("before_hook"):
                    self._note(".".join((hook.type, *hook.labels)), "hooks are not run")
        return assemble(self.source, files.values())

    def _parsed(self, path: Path) -> File:
        if self.boundary.is_repository and not self._reader.holds(self.boundary, path):
            raise InputError("this link leads out of the repository", Span(str(path)))
        if isinstance(file := self._loader.parsed(path), InputError):
            raise InputError(file.message, file.span or Span(str(path)))
        return file

    def _generate(self, label: str, block: Value, files: dict[str, File], engine: Engine) -> None:
        path, contents, disable = (dig(block, key) for key in ("path", "contents", "disable"))
        if disable == TRUE:
            return
        if isinstance(disable, Opaque) or not isinstance(path, String):
            self._lack(label, f"we cannot tell what it writes{_because(disable, path)}")
            return
        name = os.path.normpath(path.text)
        if name in files and dig(block, "if_exists") == String("skip"):
            return
        if os.sep in name or not is_configuration(name):
            self._generated_data.append(name)
            return
        if ".tofu" in name and engine != "tofu":
            return
        files.pop(name, None)
        if not (isinstance(contents, String) or (isinstance(contents, Opaque) and contents.parts)):
            self._lack(label, f"its contents cannot be worked out{_because(contents)}")
            return
        where = block.span or Span(str(self.directory / UNIT_FILE))
        try:
            files[name] = parse_generated(
                contents, self.directory / name, where, self._stand_ins, self._reader
            )
        except InputError:
            if isinstance(contents, String):
                raise
            self._lack(label, f"its contents cannot be worked out{_because(contents)}")

    def inputs(
        self, module: Module, options: Sequence[VariableOption], today: Path
    ) -> dict[str, Value]:
        """Each source overrides those before it. `today` is where the options' paths start."""
        if self.source is None or self.config is None:
            return {}
        extras = variables.extra_arguments(self.config)
        inputs = variables.from_inputs(self.config.inputs(), module)
        automatic = automatic_files(self.directory, self._reader)
        given = variable_files(self.directory, options, today, self._reader)[len(automatic) :]
        files = {p.name: p for p in (*automatic_files(self.source, self._reader), *automatic)}
        order = sorted(files, key=lambda name: (not name.startswith("terraform.tfvars"), name))
        inputs |= read_inputs(module, (), self._unit_files.environment, self._reader, self.boundary)
        for block in extras:
            inputs |= variables.from_env_vars(block, module)
        inputs |= self._read(module, [files[name] for name in order])
        for name in self._generated_data:
            if name.endswith(VARIABLE_FILES):
                inputs = self._doubted(inputs, module, name, "is generated, and is not read")
        for block in extras:
            for argument in variables.arguments_of(block):
                inputs = self._with_argument(inputs, module, argument)
        inputs |= self._read(module, given) | self._stand_ins
        for origin in origins_of(gaps(*inputs.values())):
            if origin in self._unit_files.failures:
                self._note(origin.subject, f"it {origin.reason}")
        then, now = self._unit_files.repository, repository_of(today)
        if then and now and then != now:
            return {name: variables.respelt(v, str(then), str(now)) for name, v in inputs.items()}
        return inputs

    def _with_argument(
        self, inputs: dict[str, Value], module: Module, argument: variables.Argument
    ) -> dict[str, Value]:
        if isinstance(argument, Opaque):
            reason = f"cannot be worked out{_because(argument)}"
            return self._doubted(inputs, module, "extra_arguments", reason)
        first, second = argument
        if isinstance(first, str):
            if first not in module.variables or isinstance(second, bool):
                return inputs
            return inputs | {first: variables.as_text_would_be(second, module.variables[first])}
        files = self.files(self.boundary)
        self._variable_files.append(absolute(self.directory / first))
        if (path := files.locate(first)) and files.exists(path):
            return inputs | self._read(module, [path])
        return self._doubted(inputs, module, first.name, "cannot be read") if second else inputs

    def _read(self, module: Module, sources: Sequence[Path | str]) -> dict[str, Value]:
        self._variable_files += (source for source in sources if isinstance(source, Path))
        return read_inputs(module, sources, {}, self._reader, self.boundary)

    def _doubted(
        self, inputs: dict[str, Value], module: Module, subject: str, reason: str
    ) -> dict[str, Value]:
        """Something that we cannot read sets variables, so no default can be trusted."""
        self._note(subject, f"it may set variables, but {reason}")
        unseen = Opaque(("terragrunt", subject), (Origin("variable", subject, reason),))
        return {name: attribute(unseen, name) for name in module.variables} | inputs

    def files(self, boundary: Boundary) -> Files:
        source = self.source or self.directory
        files = _WorkingFolder(
            source, self.directory, self._generated_data, boundary.folders, self._reader
        )
        files.copied_depth = self._copied_depth
        # A change to any of these concerns the unit.
        for config in self._unit_files.configurations.values():
            files.touched |= {config.path.resolve(), *config.files.touched}
            files.globbed |= config.files.globbed
        files.touched |= {path.resolve() for path in self._variable_files}
        return files

    def _lack(self, subject: str, reason: str) -> None:
        self.fully_read = False
        self._note(subject, reason)

    def _note(self, subject: str, reason: str) -> None:
        if (
            item := Unchecked(subject, reason, reason.startswith(FETCH_FAILED))
        ) not in self.unchecked:
            self.unchecked.append(item)


def _because(*values: Value) -> str:
    origins = origins_of(gaps(*values))
    return f": {origins[0].subject} {origins[0].reason}" if origins else ""


class _WorkingFolder(Files):
    """Where Terragrunt runs Terraform: the source's files, with the unit's on top."""

    # How far the module lies below what Terragrunt copies. None where it copies nothing.
    copied_depth: int | None = None

    def __init__(
        self,
        source: Path,
        unit: Path,
        generated: Collection[str],
        boundaries: Sequence[Path],
        reader: Reader,
    ) -> None:
        super().__init__(source, boundaries, reader)
        self._unit = Files(unit, boundaries, reader)
        self._unit.touched, self._unit.globbed = self.touched, self.globbed
        self._generated = set(map(Path, generated))

    def locate(self, path: str | Path) -> Path | None:
        steps = Path(os.path.normpath(path)).parts
        if self.copied_depth is not None and steps.count("..") > self.copied_depth:
            # The path leaves the copy, which lies two folders down in the cache.
            inside = ["copy"] * (2 + self.copied_depth)
            return self._unit.locate(os.path.normpath(Path(CACHE_FOLDER, *inside, *steps)))
        found, name = super().locate(path), self._name(path)
        if name in self._generated:
            return None  # it is on no disk, so its contents count as opaque
        if name and self._unit.exists(name):
            return self._unit.locate(name)
        if name and found and not self.reader.exists(found) and self._unit.is_folder(name):
            return self._unit.locate(name)
        return found

    def glob(self, folder: str | Path, pattern: str) -> list[str]:
        name = self._name(folder)
        added = self._unit.glob(name, pattern) if name else []
        return sorted({*super().glob(folder, pattern), *added})

    def _name(self, path: str | Path) -> Path | None:
        """Within the source's folder. None for a path that leads elsewhere."""
        whole = Path(os.path.normpath(self.base / path))
        if str(path).startswith("~") or not whole.is_relative_to(self.base):
            return None
        unit = self._unit.base  # it may lie below its own source
        if whole.is_relative_to(unit) and unit.parent.is_relative_to(self.base):
            return None
        return whole.relative_to(self.base)
