"""A root's environments: the sets of variable files with which it is applied."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from functools import cache, partial
from itertools import combinations
from pathlib import Path

from tfk8s_doctor.config.environment_layouts import (
    Layout,
    is_dangling,
    layouts_of,
    names_environment,
)
from tfk8s_doctor.config.inputs import automatic_files, read_variable_file
from tfk8s_doctor.config.module import Module
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.system.boundary import Boundary
from tfk8s_doctor.system.reader import Reader

DEFAULTS = "defaults"  # the name of the environment that has no file of its own
# What `init -backend-config` is given. Each backend needs one of these.
_BACKEND_KEYS = {"bucket", "key", "prefix", "container_name", "storage_account_name", "address"}


@fast_dataclass
class Environment:
    name: str
    var_files: tuple[Path, ...] = ()
    workspace: str | None = None
    contexts: tuple[str, ...] = ()
    kubernetes_version: str | None = None
    cluster: str | None = None
    is_found: bool = False  # by its files' names, where the settings name none
    # Where its layering is a guess: the files that Terraform may be given instead.
    otherwise: tuple[Path, ...] | None = None


def find_environments(
    module: Module, boundary: Boundary, reader: Reader, set_anyway: Collection[str]
) -> list[Environment]:
    """`set_anyway` holds the variables that `--var` and `TF_VAR_name` set."""
    names_in = cache(partial(_names_in, reader, boundary))
    for layout in layouts_of(module.directory, boundary, reader) if module.variables else ():
        if found := _Layering(module, names_in, reader, set_anyway).environments(layout):
            return found
    return []


def _names_in(reader: Reader, boundary: Boundary, path: Path) -> frozenset[str] | None:
    """None for a file that cannot be read."""
    try:
        values = read_variable_file(path, reader, boundary)
    except InputError:
        return None
    return None if values is None else frozenset(values)


class _Layering:
    def __init__(
        self,
        module: Module,
        names_in: Callable[[Path], frozenset[str] | None],
        reader: Reader,
        set_anyway: Collection[str],
    ) -> None:
        self._directory, self._reader = module.directory, reader
        self._names_in = names_in
        self._declared = module.variables.keys()
        required = {n for n, v in module.variables.items() if "default" not in v.body.attributes}
        automatic = automatic_files(module.directory, reader)
        self._required = required - {*set_anyway} - self._set_by(automatic)

    def environments(self, layout: Layout) -> list[Environment]:
        may_dangle = () if layout.is_outside else layout.common
        broken = [path for path in may_dangle if is_dangling(path, self._reader)]
        common = tuple(p for p in layout.common if self._sets_variables(p) or p in broken)
        own = {
            name: files
            for name, paths in layout.own.items()
            if (files := tuple(p for p in paths if self._belongs(p, name, layout)))
        }
        is_plain = (layout.is_dedicated and len(own) > 1) or any(map(names_environment, own))
        if own and not is_plain and not self._overlap(own.values()):
            # Files that set different variables are the parts of one environment.
            own = {"+".join(own): tuple(path for paths in own.values() for path in paths)}
        elif common and not own:
            own, common = {common[-1].name.partition(".")[0]: common}, ()
        is_sure = not layout.is_outside and (is_plain or len(own) > 1)
        found = [self._environment(name, common, files, is_sure) for name, files in own.items()]
        if unused := next((one for one in found if one.otherwise == ()), None):
            found.append(Environment(DEFAULTS, is_found=True, otherwise=unused.var_files))
        return found

    def _environment(
        self, name: str, common: tuple[Path, ...], own: tuple[Path, ...], is_sure: bool
    ) -> Environment:
        """A file is surely given to Terraform if nothing else sets a required variable."""
        otherwise: tuple[Path, ...] | None = None
        if not is_sure and not self._required & self._set_by((*common, *own)):
            otherwise = ()
        elif common and not self._required & (self._set_by(common) - self._set_by(own)):
            otherwise = own
        has_state = self._reader.is_folder(self._directory / "terraform.tfstate.d" / name)
        is_workspace = has_state or any("workspace" in path.parent.name for path in own)
        workspace = name if is_workspace and "+" not in name else None
        return Environment(name, (*common, *own), workspace, is_found=True, otherwise=otherwise)

    def _belongs(self, path: Path, name: str, layout: Layout) -> bool:
        """An environment's file may be empty, and one that is broken must be reported."""
        if self._names_in(path):
            return self._sets_variables(path)
        is_broken = layout.is_dedicated and is_dangling(path, self._reader)
        return (is_broken or names_environment(name)) and not layout.is_outside

    def _sets_variables(self, path: Path) -> bool:
        names = self._names_in(path) or frozenset()
        strange = names - self._declared
        is_backend = strange & _BACKEND_KEYS and len(strange) * 2 >= len(names)
        return bool(names & self._declared) and not is_backend and "sops" not in strange

    def _set_by(self, paths: Iterable[Path]) -> set[str]:
        return {name for path in paths for name in self._names_in(path) or ()}

    def _overlap(self, groups: Iterable[tuple[Path, ...]]) -> bool:
        return any(one & other for one, other in combinations(map(self._set_by, groups), 2))
