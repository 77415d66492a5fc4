"""A root module and the modules that it calls, at any depth."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfk8s_doctor.config.downloads import Download
from tfk8s_doctor.config.engine import Engine, configuration_files, configuration_names
from tfk8s_doctor.config.loader import Loader
from tfk8s_doctor.config.module import Module
from tfk8s_doctor.config.static import StaticScope
from tfk8s_doctor.hcl.syntax import Block
from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.lang.values import Value
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.system.boundary import Boundary, absolute, real_path
from tfk8s_doctor.system.reader import Reader

if TYPE_CHECKING:
    from tfk8s_doctor.config.fetching.fetcher import ModuleFetcher

_TYPO_LIKENESS = 0.8
_DIGITS = lazy_pattern(r"\d+")
MOST_MODULE_CALLS = 20_000
DEEPEST_MODULE_CALL = 64
MOST_DECLARATIONS = 1_000_000  # a module's count again for each call of it


@fast_dataclass(frozen=False, eq=False)
class ModuleNode:
    """One call of a module, whatever its `count` or `for_each`."""

    module: Module
    parent: ModuleNode | None = None
    call: Block | None = None
    prefix: str = ""  # what the addresses in it start with: "module.app.module.db."
    children: dict[str, ModuleNode] = field(default_factory=dict)
    unread: str | None = None  # why we lack its files; `module` is then empty
    source: str | None = None  # None where it comes from a value that we cannot see
    version: str | None = None
    is_stand_in: bool = False  # in an earlier revision: today's module, for one that we lack
    package: Path | None = None  # where `--fetch` has put it, with all that came with it
    stale: str = ""  # why that copy may be out of date
    # What `plan.provider_configs` has found for each provider's name in it.
    provider_configs: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.prefix.removesuffix(".")

    @property
    def is_local(self) -> bool:
        return _local_path(self.source) is not None

    @property
    def downloaded(self) -> ModuleNode | None:
        """The outermost module on the way to this one that is not from the repository."""
        if self.parent is None:
            return None
        return self.parent.downloaded or (None if self.is_local else self)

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


def local_source(directory: Path, written: str | None) -> Path | None:
    source = _local_path(written)
    return None if source is None else absolute(directory / source)


def _local_path(written: str | None) -> str | None:
    source = (written or "").replace("\\", "/")
    is_local = source in (".", "..") or source.startswith(("./", "../"))
    return source if is_local and "\0" not in source else None


class _Folder(NamedTuple):
    module: Module
    real: Path


class TreeBuilder:
    def __init__(
        self, loader: Loader, engine: Engine, boundary: Boundary, fetcher: ModuleFetcher | None
    ) -> None:
        self._fetcher = fetcher
        self.boundary = boundary
        self._loader = loader
        self._engine: Engine = engine
        self._downloads: dict[str, Download] = {}
        self._today: dict[str, ModuleNode] = {}
        self._calls = self._declarations = 0
        self._folders: dict[Path, _Folder] = {}  # a module may be called thousands of times

    def build(
        self,
        module: Module,
        downloads: dict[str, Download],
        inputs: Mapping[str, Value],
        today: ModuleNode | None = None,
        package: Path | None = None,
    ) -> ModuleNode:
        """For an earlier revision, `today` has the modules that may stand in."""
        self._downloads = downloads
        nodes = today.walk() if today else ()
        self._today = {node.name: node for node in nodes if not node.unread}
        root = ModuleNode(module, package=package)
        files = Files(module.directory, self.boundary.folders, self._loader.reader)
        scope = StaticScope.of_root(module, inputs, files)
        self._add_children(root, scope, (real_path(module.directory),))
        return root

    def _add_children(
        self, node: ModuleNode, scope: StaticScope, callers: tuple[Path, ...]
    ) -> None:
        for name, call in node.module.calls.items():
            self._calls += 1
            if self._calls > MOST_MODULE_CALLS:
                message = f"this root makes more than {MOST_MODULE_CALLS:,} module calls"
                raise InputError(message, call.header)
            child = ModuleNode(Module(Path()), node, call, f"{node.prefix}module.{name}.")
            child.source, child.version = scope.text(call, "source"), scope.text(call, "version")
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
            self._add_children(child, scope.called(call, child.module), (*callers, located.real))

    def _locate(self, child: ModuleNode, parent: ModuleNode, call: Block) -> _Folder | str:
        """The module's folder, or why it cannot be read."""
        if "source" not in call.body.attributes:
            raise InputError("this module call has no source", call.header)
        directory: Path | str | None = local_source(parent.module.directory, child.source)
        if isinstance(directory, Path):
            child.package = parent.package
            if child.package and not real_path(directory).is_relative_to(child.package):
                return "the module's folder is outside the package that calls it"
        else:
            directory = self._remote(child, parent, call)
        if isinstance(directory, str):
            if child.name not in self._today:
                return directory
            today, child.is_stand_in = self._today[child.name], True
            directory, child.package = today.module.directory, today.package
        if directory in self._folders:
            return self._folders[directory]
        reader = self._loader.reader
        if self.boundary.is_repository and not reader.holds(self.boundary, directory):
            return "the module's folder is outside the repository"
        if not configuration_files(directory, self._engine, reader):
            # Terraform accepts an empty one, which is often a git submodule not checked out.
            if reader.is_folder(directory):
                return "the module's folder holds no Terraform files"
            where = call.body.attributes["source"].span
            return why_missing(directory, child.source or "", where, reader)
        self.boundary = self.boundary.including(directory)
        module = self._loader.module(directory, self._engine, self.boundary)
        return self._folders.setdefault(directory, _Folder(module, real_path(directory)))

    def _remote(self, child: ModuleNode, parent: ModuleNode, call: Block) -> Path | str:
        """What `init` has downloaded comes first, as Terraform will use that."""
        downloaded = self._download(child)
        if isinstance(downloaded, Path) or not self._fetcher or child.source is None:
            return downloaded
        if child.version is None and "version" in call.body.attributes:
            return "its version depends on a value that we cannot see; --var can give it"
        tree = None if parent.package else self.boundary
        fetched = self._fetcher.module(child.source, child.version, self._engine, tree)
        if isinstance(fetched, str):
            return fetched
        child.package, child.stale = fetched.package, fetched.stale
        self.boundary = self.boundary.including(fetched.package)
        return fetched.directory

    def _download(self, child: ModuleNode) -> Path | str:
        download = self._downloads.get(".".join(child.name.split(".")[1::2]))
        engine, reader = self._engine, self._loader.reader
        advice = f"run `{engine} get` or `{engine} init`, or add --fetch"
        if download is None or not configuration_files(download.directory, engine, reader):
            if child.source is None:
                return "its source depends on a value that we cannot see; --var can give it"
            return f"it is not downloaded; {advice}"
        if not download.is_of(child.source, child.version):
            return f"another source or version of it is downloaded; {advice}"
        return download.directory


def _refuse_recursion(child: ModuleNode, call: Block, real: Path, callers: Sequence[Path]) -> None:
    where = call.body.attributes["source"].span
    if real in callers:
        raise InputError(f"{child.name} calls the module that it is called from", where)
    if len(callers) > DEEPEST_MODULE_CALL:
        raise InputError(f"modules are nested more than {DEEPEST_MODULE_CALL} deep", where)


def why_missing(directory: Path, source: str, where: Span, reader: Reader) -> str:
    """Why a local module whose folder is missing goes unchecked. Raises InputError for a typo."""
    if meant := reader.decoded(("meant", directory), lambda: _meant(directory, reader)):
        raise InputError(f'the module\'s folder does not exist. Did you mean "{meant}"?', where)
    if ".terraform" in directory.parts:
        cure = "run `terraform init`, which downloads it"
    else:
        cure = "fetch it as you do before `init`, such as with `git submodule update --init`"
    return f"its folder {source} is not there; {cure}"


def _meant(directory: Path, reader: Reader) -> str | None:
    """The folder name that was likely meant, in place of the first missing one in the path."""
    parent = next(filter(reader.is_folder, directory.parents))
    name, *rest = directory.relative_to(parent).parts
    # Another number is another version, and a longer name another module.
    beside = {
        other.lower(): other
        for other in reader.listing(parent)
        if abs(len(other) - len(name)) <= 1
        and _DIGITS.findall(other) == _DIGITS.findall(name)
        and configuration_names(parent.joinpath(other, *rest), reader)
    }
    swapped = [other for other in beside if sorted(other) == sorted(name.lower())]
    close = swapped or get_close_matches(name.lower(), beside, 1, _TYPO_LIKENESS)
    return beside[close[0]] if close else None
