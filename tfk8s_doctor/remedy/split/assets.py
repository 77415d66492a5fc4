"""The charts, manifests and scripts that go with each layer, at the paths that they had."""

from __future__ import annotations

import re
import stat
from collections.abc import Iterable, Iterator
from dataclasses import field
from pathlib import Path

from tfk8s_doctor.config.engine import is_configuration
from tfk8s_doctor.config.git import Git
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.secrecy import looks_secret
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.remedy.split.blueprint import Blueprint
from tfk8s_doctor.remedy.split.mentions import Mention, Mentions
from tfk8s_doctor.remedy.split.variables import Variables
from tfk8s_doctor.system.boundary import repository_of
from tfk8s_doctor.system.reader import Reader

# Beyond these a link stands in for the copy.
MOST_FILES_IN_A_COPY = 5_000
LARGEST_COPIED_FILE = 16 * 1024 * 1024
_SHORTEST_SECRET = 8
_NEVER = (".git", ".terraform", ".terragrunt-cache")
_OF_THE_ROOT = re.compile(
    r"\.terraform\.|.*\.tfstate(\.|\Z)|(terraform|.*\.auto)\.tfvars(\.json)?\Z"
)
_SECRET_FILE = re.compile(
    r"kubeconfig|^\.env|^id_\w+\Z|\.(pem|key|p12|pfx|jks|tfvars|tfvars\.json)\Z"
)
_VALUE_FILES = (
    *(".yaml", ".yml", ".json", ".toml", ".ini", ".conf", ".cfg", ".properties", ".xml", ".txt"),
    *(".tpl", ".tftpl", ".tmpl", ".hcl"),
)
_SECRET_CONTENT = re.compile(rb"PRIVATE KEY|client-key-data|\0GITCRYPT\0")


@fast_dataclass(frozen=False)
class Assets:
    """Of one layer, by their paths in it."""

    copies: dict[Path, Path] = field(default_factory=dict)
    links: dict[Path, Path] = field(default_factory=dict)


class AssetCollector:
    def __init__(
        self, blueprint: Blueprint, applied: Plan, secrets: Iterable[str], variables: Variables
    ) -> None:
        self._blueprint = blueprint
        self._plan = applied
        self._root = applied.root.directory.resolve()
        self._mentions = Mentions(applied, blueprint.uses, variables)
        self._reader = applied.root.reader
        self._ignored = _ignored_by_git(self._root)
        self._secrets = [s.encode(errors="replace") for s in secrets if len(s) >= _SHORTEST_SECRET]
        modules = applied.graph.tree.walk()
        self._module_folders = {module.module.directory.resolve() for module in modules}

    def gather(self, folders: list[Path]) -> list[Assets]:
        contents = self._blueprint.contents
        mentioned = [self._in(layer.holders) for layer in contents]
        unexplained = self._unexplained({m.path for mentions in mentioned for m in mentions})
        made_by: dict[Path, Path] = {}  # files that an apply writes, by their place in the root
        gathered = []
        for layer, folder in enumerate(folders):
            assets = Assets()
            for mention in mentioned[layer]:
                here = folder / mention.path.relative_to(self._root)
                if mention.path in made_by and made_by[mention.path] != here:
                    assets.links[here] = made_by[mention.path]
                    continue
                if mention.written or not (mention.read or self._reader.exists(mention.path)):
                    made_by[mention.path] = here
                self.add(assets, mention.path, here)
            for path in unexplained:
                self.add(assets, path, folder / path.relative_to(self._root))
            for path, source in self._passed_on(layer):
                inside = path.relative_to(self._root)
                if folder / inside not in assets.copies and path not in self._module_folders:
                    assets.links.setdefault(
                        folder / inside, made_by.get(path, folders[source] / inside)
                    )
            gathered.append(assets)
        return gathered

    def add(self, assets: Assets, source: Path, target: Path) -> None:
        files = []
        for path in self._files_in(source):
            files.append(path)
            if len(files) > MOST_FILES_IN_A_COPY and source not in self._module_folders:
                assets.links[target] = source
                return
        for path in files:
            table = assets.copies if self._may_copy(path) else assets.links
            table.setdefault(target / path.relative_to(source), path)

    def mode_of(self, source: Path, content: bytes = b"") -> int:
        """For a copy of a file: never wider than the original's, and private if it holds values."""
        mode = stat.S_IMODE(self._reader.status(source).st_mode) & 0o777
        for folder in (f for f in source.parents if f.is_relative_to(self._root)):
            entered = self._reader.status(folder).st_mode
            mode &= 0o700 | (0o070 if entered & 0o010 else 0) | (0o007 if entered & 0o001 else 0)
        holds_values = source.suffix in _VALUE_FILES and not _in_chart(source, self._reader)
        if holds_values or any(secret in content for secret in self._secrets):
            mode &= 0o700
        return mode | stat.S_IWUSR

    def _in(self, holders: Iterable[str]) -> list[Mention]:
        return list(dict.fromkeys(m for holder in holders for m in self._mentions.of(holder)))

    def _unexplained(self, mentioned: set[Path]) -> list[Path]:
        """What evaluation read through a path that no string spells out."""
        read = (p for p in self._plan.root.files.touched if p.is_relative_to(self._root))
        return sorted(p for p in read if p not in mentioned and mentioned.isdisjoint(p.parents))

    def _passed_on(self, layer: int) -> Iterator[tuple[Path, int]]:
        """A value that crosses may be the path of a file in the earlier layer."""
        uses = self._blueprint.uses
        for use, sources in self._blueprint.contents[layer].crossings.items():
            pending, seen = [use.target, *uses.outputs_read(use)], set()
            if uses.graph.nodes[use.target].kind == "resource":
                pending = [use.target]
            while pending:
                if (holder := pending.pop()) not in seen:
                    seen.add(holder)
                    pending += (inner.target for inner in uses.of(holder))
            for mention in self._in(sorted(seen)):
                is_made = mention.written or not self._reader.exists(mention.path)
                named = use.attribute not in ("id", "name", "metadata", "namespace")
                if not mention.read and named and (is_made or self._reader.is_file(mention.path)):
                    yield mention.path, sources[0]

    def _files_in(self, path: Path) -> Iterator[Path]:
        if path.name in _NEVER or _OF_THE_ROOT.match(path.name):
            return
        if path.parent in self._module_folders and is_configuration(path.name):
            return
        if self._reader.is_folder(path) and not self._reader.link_target(path):
            is_module = path in self._module_folders
            for name in self._reader.listing(path):
                if not (is_module and name.startswith(".")):
                    yield from self._files_in(path / name)
        elif self._reader.exists(path):
            yield path

    def _may_copy(self, path: Path) -> bool:
        """What may hold a secret stays where it is, and nothing is read through a link."""
        status = self._reader.status(path, follow=False)
        is_private = not status.st_mode & 0o044 and self._reader.status(self._root).st_mode & 0o044
        if not stat.S_ISREG(status.st_mode) or path.resolve() != path or is_private:
            return False
        if not self._ignored.isdisjoint((path, *path.parents)):
            return False
        if status.st_size > LARGEST_COPIED_FILE or _SECRET_FILE.search(path.name):
            return False
        if looks_secret(path.stem.removesuffix("s")) and path.parent.name != "templates":
            return False
        content = self._reader.read_bytes(path)
        return not _SECRET_CONTENT.search(content) and not any(s in content for s in self._secrets)


def _in_chart(path: Path, reader: Reader) -> bool:
    folders = (folder for folder in path.parents if folder.name in ("templates", "crds"))
    return any(reader.is_file(folder.parent / "Chart.yaml") for folder in folders)


def _ignored_by_git(root: Path) -> set[Path]:
    """A copy would lie where no pattern keeps it out of the next commit."""
    if (repository := repository_of(root)) is None:
        return set()
    try:
        ignored = {repository / name for name in Git(repository).left_out(())}
    except InputError:  # no git, or a repository that it refuses
        return set()
    # Downloaded modules are code, and are copied where they have to be divided.
    return {p for p in ignored if p.name not in _NEVER and not root.is_relative_to(p)}
