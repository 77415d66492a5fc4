"""A root module with all that Terraform would be given to plan it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.config.downloads import downloaded_modules
from tfk8s_doctor.config.engine import Engine, stack_files
from tfk8s_doctor.config.inputs import VariableOption, read_inputs, variable_files
from tfk8s_doctor.config.loader import Loader
from tfk8s_doctor.config.lockfile import Lock, read_lock_file
from tfk8s_doctor.config.module import Module, is_proxy
from tfk8s_doctor.config.terragrunt import has_terragrunt
from tfk8s_doctor.config.tree import ModuleNode, TreeBuilder
from tfk8s_doctor.hcl.syntax import File, Literal
from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.lang.outputs import MissingOutput
from tfk8s_doctor.lang.values import Value
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.findings import Unchecked
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.system.boundary import Boundary, absolute
from tfk8s_doctor.system.reader import Reader

if TYPE_CHECKING:
    from tfk8s_doctor.config.fetching.fetcher import ModuleFetcher
    from tfk8s_doctor.config.terragrunt.unit import Unit

TERRAGRUNT = "Terragrunt"  # as a root's backend


@fast_dataclass
class Root:
    directory: Path
    tree: ModuleNode
    engine: Engine
    files: Files
    boundary: Boundary
    data_dir: Path  # .terraform
    is_root: bool = True  # False for a module checked alone, whose inputs are all opaque
    inputs: Mapping[str, Value] = field(default_factory=dict)
    workspace: str | None = None  # None: none is selected
    locks: Mapping[str, Lock] = field(default_factory=dict)
    backend: str | None = None  # the name of a remote one: s3, cloud, Terragrunt
    terragrunt_files: tuple[File, ...] = ()
    unchecked: tuple[Unchecked, ...] = ()  # what was not understood of those
    fully_read: bool = True  # False where Terragrunt adds Terraform that we lack
    unread_source: str = field(default="", repr=False)  # of a unit, as it is written
    waits_for: tuple[tuple[Path, Span], ...] = ()  # the units that Terragrunt applies first
    missing_outputs: tuple[MissingOutput, ...] = ()  # those that its Terragrunt files read
    is_component: bool = False  # of a Terraform Stack

    @property
    def may_be_library(self) -> bool:
        """It has variables or outputs, but no backend, variable values or provider settings."""
        module = self.tree.module
        configures = not all(map(is_proxy, module.providers.values()))
        is_deployed = self.backend or module.backend or self.inputs or configures
        return not self.is_root or (bool(module.variables or module.outputs) and not is_deployed)

    @property
    def reader(self) -> Reader:
        return self.files.reader


def load_root(
    folder: Folder,
    loader: Loader,
    *,
    variables: Sequence[VariableOption] = (),
    workspace: str | None = None,
    environment: Mapping[str, str],
    today: Root | None = None,
    dependencies: Callable[[Path], Value | None] | None = None,
    fetcher: ModuleFetcher | None = None,
) -> Root:
    """For an earlier revision, `today` says where the paths in the options start.

    `dependencies` gives the outputs of the Terragrunt unit in a folder.
    """
    directory, reader = folder.directory, loader.reader
    base = today.directory if today else directory
    # Most roots differ from one environment to the next only in their inputs.
    shared: list[tuple[Root, Boundary]] = reader.decoded(
        (
            "root",
            replace(folder, environment=None),
            workspace or environment.get("TF_WORKSPACE"),
            environment.get("TF_DATA_DIR"),
            today and (today.tree, today.boundary, today.data_dir, base),
        ),
        list,
    )

    def inputs_of(module: Module, boundary: Boundary) -> dict[str, Value]:
        if not folder.is_root:
            return {}
        sources = variable_files(directory, variables, base, reader)
        return read_inputs(module, sources, environment, reader, boundary)

    for root, boundary in () if fetcher else shared:
        return replace(root, files=root.files.anew(), inputs=inputs_of(root.tree.module, boundary))
    boundary = Boundary.around(directory, [folder.found_under])
    data_dir = absolute(directory / environment.get("TF_DATA_DIR", ".terraform"))
    if "TF_DATA_DIR" in environment and Path(environment["TF_DATA_DIR"]).is_absolute():
        boundary = boundary.including(data_dir)
    if today:  # the copy links to today's files
        boundary = Boundary((*boundary.folders, *today.boundary.folders), boundary.is_repository)
    unit = _unit_in(directory, loader, boundary, environment) if folder.is_root else None
    if unit:
        if fetcher:
            unit.fetch = lambda source: fetcher.module(source, None, folder.engine, unit.boundary)
        unit.follow_dependencies(dependencies, today.directory if today else directory)
        module = unit.module(folder.engine)
        boundary = unit.boundary
    else:
        module = loader.module(directory, folder.engine, boundary)
    builder = TreeBuilder(loader, folder.engine, boundary, fetcher)
    downloaded_for = directory
    if today and not reader.exists(data_dir, follow=True):
        data_dir, downloaded_for = today.data_dir, base
    inputs = unit.inputs(module, variables, base) if unit else inputs_of(module, boundary)
    downloads = downloaded_modules(data_dir, downloaded_for, reader)
    fetched = unit.fetched if unit else None
    package = fetched.package if fetched else None
    tree = builder.build(module, downloads, inputs, today.tree if today else None, package)
    tree.stale = fetched.stale if fetched else ""
    backend = module.backend and (module.backend.labels or (module.backend.type,))[0]
    workspace = workspace or environment.get("TF_WORKSPACE")
    root = Root(
        directory,
        tree,
        folder.engine,
        Files(directory, builder.boundary.folders, reader),
        builder.boundary,
        data_dir,
        folder.is_root,
        inputs,
        workspace or selected_workspace(data_dir, reader, builder.boundary),
        read_lock_file(directory, reader),
        None if backend == "local" else backend,
        is_component=folder.is_component,
    )
    if stack := stack_files(directory, reader):
        reason = "Stacks files are not read, so its components' modules are checked alone"
        root = replace(root, unchecked=(Unchecked(stack[0], reason),), fully_read=False)
    if not (unit or fetcher) and all(map(_is_settled, tree.walk())):
        shared.append((replace(root, files=root.files.anew()), boundary))
    return _of_unit(root, unit) if unit else root


def _is_settled(node: ModuleNode) -> bool:
    """No input chooses its source, and no saved plan will fill it in."""
    written = (node.call and node.call.body.expression(name) for name in ("source", "version"))
    return not node.unread and all(one is None or isinstance(one, Literal) for one in written)


def empty_root(folder: Folder, reader: Reader) -> Root:
    """Stands in for a root that cannot be read."""
    directory, boundary = folder.directory, Boundary.around(folder.directory, [folder.found_under])
    tree, files = ModuleNode(Module(directory)), Files(directory, boundary.folders, reader)
    return Root(directory, tree, folder.engine, files, boundary, directory / ".terraform")


def _unit_in(
    directory: Path, loader: Loader, boundary: Boundary, environment: Mapping[str, str]
) -> Unit | None:
    if not has_terragrunt(directory, loader.reader):
        return None
    from tfk8s_doctor.config.terragrunt.unit import Unit

    return Unit(directory, loader, boundary, environment)


def _of_unit(root: Root, unit: Unit) -> Root:
    return replace(
        root,
        files=unit.files(root.boundary),
        backend=TERRAGRUNT,
        terragrunt_files=unit.terragrunt_files,
        unchecked=tuple(unit.unchecked),
        fully_read=unit.fully_read,
        unread_source=unit.unread_source,
        waits_for=unit.waits_for,
        missing_outputs=unit.missing_outputs,
    )


def selected_workspace(data_dir: Path, reader: Reader, boundary: Boundary) -> str | None:
    path = data_dir / "environment"
    is_there = reader.is_file(path) and boundary.holds(path)
    return (reader.read_text(path).strip() or None) if is_there else None
