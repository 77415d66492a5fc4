"""Fetches each module's package once in a run, and keeps it in the cache."""

from __future__ import annotations

import hashlib
import json
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from tfk8s_doctor.config.downloads import FETCH_FAILED, Fetched
from tfk8s_doctor.config.engine import Engine
from tfk8s_doctor.config.fetching import registries
from tfk8s_doctor.config.fetching.logins import Logins
from tfk8s_doctor.config.fetching.package_files import inner_path, store, unpack
from tfk8s_doctor.config.fetching.repositories import check_out
from tfk8s_doctor.config.fetching.sources import (
    ArchiveSource,
    GitSource,
    RegistrySource,
    Source,
    parse_location,
    parse_source,
)
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.system.atomic import write_file
from tfk8s_doctor.system.boundary import Boundary, real_path
from tfk8s_doctor.system.cache import is_private
from tfk8s_doctor.system.download import DownloadError, get, staleness

SECONDS_TO_TRUST_A_TAG = 3600  # one such as v1 or stable, which people move
_VERSION = re.compile(r"\d+\.\d+\.\d+")


class _Package(NamedTuple):
    name: str  # of its folder in the cache
    inner: str  # the folder in that which its registry names
    lifetime: float  # the seconds for which its source is not asked again


class ModuleFetcher:
    def __init__(self, cache: Path, environment: Mapping[str, str]) -> None:
        self._cache = cache.resolve()
        self._environment = environment
        self._known: dict[Source, tuple[_Package, str] | str] = {}
        # While this is a set, what is not at hand is only noted in it, to be fetched together.
        self.wanted: set[Source] | None = None

    def module(
        self, written: str, version: str | None, engine: Engine, tree: Boundary | None
    ) -> Fetched | str:
        """Or else why we lack it. `tree` is the checked one, if the source is written in that."""
        try:
            source, folder = parse_source(written, version, engine)
            if isinstance(source, GitSource) and source.url.startswith("file:"):
                source = source._replace(url=self._local_repository(source.url, tree))
            if source not in self._known and self.wanted is not None:
                self.wanted.add(source)
                return FETCH_FAILED
            if isinstance(known := self.fetch(source), str):
                return known
            package, stale = known
            top = self._cache / package.name
            return Fetched(_folder_in(top, f"{package.inner}/{folder}"), top, stale)
        except DownloadError as error:
            return f"{FETCH_FAILED}: {error}"

    def _local_repository(self, url: str, tree: Boundary | None) -> str:
        """Git obeys a repository's own settings, and a stranger can commit a bare one."""
        path = real_path(unquote(url.removeprefix("file://")))
        if tree is None:
            raise DownloadError("a remote module may not name a repository on this machine")
        is_theirs = any(map(path.is_relative_to, (*tree.folders, self._cache)))
        if not path.is_dir() or (is_theirs and not (path / ".git").exists()):
            raise DownloadError("its path is no git repository outside the checked tree")
        return path.as_uri()

    def fetch(self, source: Source) -> tuple[_Package, str] | str:
        """With why it may be out of date. Threads may call it, each for another source."""
        if source not in self._known:
            try:
                self._known[source] = self._through_cache(source)
            except (DownloadError, InputError) as error:
                self._known[source] = f"{FETCH_FAILED}: {error}"
        return self._known[source]

    def _through_cache(self, source: Source) -> tuple[_Package, str]:
        record = self._cache / f"{hashlib.sha256(repr(source).encode()).hexdigest()}.json"
        kept = None
        with suppress(OSError, ValueError, TypeError):
            if is_private(record):
                listed = _Package(*json.loads(record.read_bytes()))
                kept = listed if (self._cache / inner_path(listed.name)).is_dir() else None
        if kept and kept.lifetime and time.time() - record.stat().st_mtime < kept.lifetime:
            return kept, ""
        try:
            package = self._download(source)
        except DownloadError as error:
            if kept:
                return kept, staleness(record, error)
            raise
        write_file(record, json.dumps(package).encode(), private=True)
        return package, ""

    def _download(self, source: Source) -> _Package:
        if not isinstance(source, RegistrySource):
            return self._files(source)
        version, location = registries.locate(source, Logins(self._environment))
        files, inner = parse_location(location)
        if files.url.startswith("file:"):
            raise DownloadError("its registry names a repository on this machine")
        name = self._files(files, f"{source.path.split('/')[1]}-{version}").name
        return _Package(name, inner, math.inf if registries.exact_version(source.constraint) else 0)

    def _files(self, source: GitSource | ArchiveSource, label: str = "") -> _Package:
        name = source.url.partition("?")[0].rstrip("/").rpartition("/")[2].removesuffix(".git")
        lifetime: float
        if isinstance(source, ArchiveSource):
            members, lifetime = unpack(get(source.url)[0]), math.inf if _VERSION.search(name) else 0
        else:
            members, kind = check_out(source, self._environment)
            of_tag = math.inf if _VERSION.search(source.ref) else SECONDS_TO_TRUST_A_TAG
            lifetime = {"commit": math.inf, "tag": of_tag, "branch": 0}[kind]
            name = f"{name}-{source.ref}"
        try:
            self._cache.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise DownloadError(f"the cache cannot be written: {error.strerror}") from None
        label = re.sub(r"[^A-Za-z0-9.]+", "-", label or name)[:60].strip(".-")
        return _Package(store(members, self._cache, label).name, "", lifetime)


def _folder_in(package: Path, written: str) -> Path:
    """`*` stands for the only folder at the top, as in the archives that code hosts make."""
    first, _, rest = inner_path(written).partition("/")
    if first == "*" and len(tops := list(package.iterdir())) == 1:
        first = tops[0].name
    if not (folder := package / first / rest).is_dir():
        raise DownloadError("its package lacks the folder that the source names")
    return folder
