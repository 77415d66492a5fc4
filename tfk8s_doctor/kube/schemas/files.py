"""CRDs in files that no root applies: those that the settings name, and those that we find."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from tfk8s_doctor.config.crd_files import YAML_FILES, groups_defined, groups_in_file
from tfk8s_doctor.config.discovery import is_entered
from tfk8s_doctor.config.root import Root
from tfk8s_doctor.kube.crds import CustomKind, read_crd
from tfk8s_doctor.kube.schemas.sources import Candidate, Candidates
from tfk8s_doctor.lang.codecs.yaml import Dialect, decode_documents
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.values import String, to_python
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.system.boundary import relative
from tfk8s_doctor.system.reader import source_text

_SEPARATOR = re.compile(r"^---(?= |$)", re.MULTILINE)


class NamedFiles:
    """The setting `schemas`. Its URLs are read only if there is a `cache`, which is for --fetch."""

    def __init__(
        self, root: Root, paths: tuple[Path, ...], urls: Mapping[str, Span], cache: Path | None
    ) -> None:
        self._root, self._paths, self._urls, self._cache = root, paths, urls, cache
        self.gaps: dict[str, None] = {}  # why some of it was not read

    def find(self, group: str, kind: str) -> Candidates | None:
        for name, span, text in self._texts(group):
            try:
                crds = _crds_in(self._root, text, group, kind)
            except EvalError as error:
                raise InputError(f"{name} is not valid YAML: {error.message}", span) from None
            if crds:
                return Candidates((Candidate(crds[0], name),), is_exact=True)
        return None

    def _texts(self, group: str) -> Iterator[tuple[str, Span, str]]:
        root = self._root
        for top in self._paths:
            is_folder = root.reader.is_folder(top)
            for path in (
                _below(root, top, is_entered, (*YAML_FILES, ".json")) if is_folder else [top]
            ):
                text = root.reader.read_text(path, root.boundary)
                if group in root.reader.decoded(("groups", text), lambda: groups_defined(text)):  # noqa: B023
                    root.files.exists(path)  # so that the hook knows that it was read
                    yield relative(path), Span(str(path)), text
        for url, span in self._urls.items():
            # A URL may hold a token, so it is named by its place.
            name = f"the URL on line {span.line} of the settings"
            text, gap = root.reader.decoded(("url", url), lambda: self._download(url, name))  # noqa: B023
            self.gaps |= dict.fromkeys(filter(None, [gap]))
            yield name, span, text

    def _download(self, url: str, name: str) -> tuple[str, str]:
        if self._cache is None:
            return "", f"--fetch reads {name}"
        from tfk8s_doctor.system.download import DownloadError, download  # slow to import

        try:
            content, stale = download(url, self._cache)
            return source_text(content, name), stale and f"for {name}, {stale}"
        except (DownloadError, InputError) as error:
            return "", f"{name} was not read: {getattr(error, 'message', error)}"


class RepositoryFiles:
    """They are there for another tool, and may be old, or not meant for this cluster."""

    def __init__(self, root: Root, excludes: Callable[[Path], bool]) -> None:
        self._root, self._excludes = root, excludes

    def find(self, group: str, kind: str) -> Candidates | None:
        root, found = self._root, []
        top = min(root.boundary.folders, key=lambda folder: len(folder.parts))
        paths = root.reader.decoded(("crd files", top), lambda: self._search(top)).get(group, [])
        for path in sorted(paths, key=lambda p: os.path.relpath(p, root.directory).count("..")):
            if not any(map(self._excludes, path.parents)):
                with suppress(EvalError):  # a template, most likely
                    crds = _crds_in(root, root.files.read_text(path), group, kind)
                    found += [Candidate(crd, relative(path)) for crd in crds]
        return Candidates(tuple(found)) if found else None

    def _search(self, top: Path) -> dict[str, list[Path]]:
        reader, by_group = self._root.reader, dict[str, list[Path]]()

        def enters(folder: Path) -> bool:
            return is_entered(folder) and not reader.exists(folder / ".git")

        for path in _below(self._root, top, enters, YAML_FILES):
            if not reader.link_target(path):
                for group in groups_in_file(path, reader):
                    by_group.setdefault(group, []).append(path)
        return by_group


def _below(
    root: Root, top: Path, enters: Callable[[Path], bool], suffixes: tuple[str, ...]
) -> Iterator[Path]:
    for folder, names in root.reader.walk(top, enters):
        yield from (folder / name for name in names if name.endswith(suffixes))


def _crds_in(root: Root, text: str, group: str, kind: str) -> list[CustomKind]:
    """Only the documents that may define the kind are parsed, and each once in a run."""
    names_it = re.compile(rf"""kind["']?\s*:\s*["']?{re.escape(kind)}\b""")
    found = []
    for document in _SEPARATOR.split(text):
        if names_it.search(document) and group in groups_defined(document):
            found += root.reader.decoded(("crds", document), lambda: _parse(document))  # noqa: B023
    return [crd for crd in found if (crd.group, crd.kind) == (group, kind)]


def _parse(text: str) -> list[CustomKind]:
    """`kubectl get crds` writes a List."""
    found: list[CustomKind | None] = []
    for document in map(to_python, decode_documents(String(text), Dialect.KUBERNETES) or ()):
        items = document.get("items") if isinstance(document, dict) else None
        found += map(read_crd, items if isinstance(items, list) else [document])
    return list(filter(None, found))
