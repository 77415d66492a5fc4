"""A root module with all that Terraform would be given to plan it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tfk8s_doctor.config.boundary import Boundary, absolute
from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.config.engine import Engine
from tfk8s_doctor.config.inputs import VariableOption, read_inputs, variable_files
from tfk8s_doctor.config.loader import Loader
from tfk8s_doctor.config.lockfile import Lock, read_lock_file
from tfk8s_doctor.config.tree import ModuleNode, TreeBuilder, downloaded_modules
from tfk8s_doctor.hcl.source import read_text
from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.lang.values import Value


@dataclass(frozen=True)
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


def load_root(
    folder: Folder,
    loader: Loader,
    *,
    variables: Sequence[VariableOption] = (),
    workspace: str | None = None,
    environment: Mapping[str, str],
    today: Root | None = None,
) -> Root:
    """For an earlier revision, `today` says where the paths in the options start."""
    directory = folder.directory
    boundary = Boundary.around(directory, [folder.found_under])
    data_dir = absolute(directory / environment.get("TF_DATA_DIR", ".terraform"))
    if today:  # the copy links to today's files
        boundary = Boundary((*boundary.folders, *today.boundary.folders), boundary.is_repository)
    module = loader.module(directory, folder.engine, boundary)
    builder = TreeBuilder(loader, folder.engine, boundary)
    lender = today.directory if today else directory
    downloaded_for = directory
    if today and not data_dir.exists():
        data_dir, downloaded_for = today.data_dir, lender
    tree = builder.build(module, downloaded_modules(data_dir, downloaded_for))
    inputs = {}
    if folder.is_root:
        sources = variable_files(directory, variables, lender)
        inputs = read_inputs(module, sources, environment, boundary)
    backend = module.backend and (module.backend.labels or (module.backend.type,))[0]
    return Root(
        directory,
        tree,
        folder.engine,
        Files(directory, builder.boundary.folders),
        builder.boundary,
        data_dir,
        folder.is_root,
        inputs,
        workspace
        or environment.get("TF_WORKSPACE")
        or selected_workspace(data_dir, builder.boundary),
        read_lock_file(directory),
        None if backend == "local" else backend,
    )


def selected_workspace(data_dir: Path, boundary: Boundary) -> str | None:
    path = data_dir / "environment"
    return (read_text(path).strip() or None) if path.is_file() and boundary.holds(path) else None
