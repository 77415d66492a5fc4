"""`--fetch`: remote charts, pulled by Helm into the cache."""

from __future__ import annotations

import hashlib
import json
import re
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from tfk8s_doctor.kube.charts import helm
from tfk8s_doctor.kube.charts.refusals import brief
from tfk8s_doctor.kube.charts.source import UnreadableError, from_archive
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.system.atomic import write_file
from tfk8s_doctor.system.cache import is_private
from tfk8s_doctor.system.reader import LARGEST_FILE

LONGEST_PULL = 120  # seconds
_PINNED = re.compile(r"=?\s*v?\d+\.\d+\.\d+(?:[-+][\w.+-]+)?", re.ASCII)
# Another scheme would have Helm run a plugin of the user's.
_ADDRESS = re.compile(r"(?:https?|oci)://[^\s@]+(?:@sha256:[0-9a-f]{64})?")
_ARCHIVE = re.compile(r"https?://.+\.(?:tgz|tar\.gz)|oci://.+@sha256:.+")
_NAME = re.compile(r"\w[\w.-]*(?:/\w[\w.-]*)?", re.ASCII)
# Helm's words for an index, and for an OCI registry, that has answered without the chart.
_NOT_IN_INDEX = re.compile(r'chart ".*" .*not found in \S+ (?:repository|index)')
_NOT_IN_REGISTRY = re.compile(r"\S+:\S+: not found$")


class NotInRepositoryError(helm.HelmUnusableError):
    """The repository has answered, and lacks the chart or its version."""


class RemoteChart(NamedTuple):
    name: str  # or its address, or "repository/name" for one that the user has added to Helm
    repository: str | None
    version: str | None

    @property
    def obstacle(self) -> str | None:
        """Why it cannot be fetched."""
        is_named = _NAME.fullmatch(self.name) or _ADDRESS.fullmatch(self.name)
        if not is_named or (self.repository and not _ADDRESS.fullmatch(self.repository)):
            return "its address is not a plain http, https or oci one"
        if _ARCHIVE.fullmatch(self.name) or _PINNED.fullmatch(self.version or ""):
            return None
        return "its version is not pinned"

    def is_fixed_at(self, version: str) -> bool:
        """Whether it always gives the chart that it gave with this version."""
        if not self.name.startswith(("http://", "https://")):
            return True
        # Helm takes what such an address gives, whatever `version` says.
        number = re.escape(version.removeprefix("v"))
        return bool(re.search(rf"(?:/|[-_])v?{number}\.(?:tgz|tar\.gz)$", self.name))


def fetch(program: str, chart: RemoteChart, cache: Path, environment: Mapping[str, str]) -> Path:
    """Helm runs with the user's own logins, and none from the files. Raises HelmUnusableError."""
    path = cache / f"{hashlib.sha256(repr(tuple(chart)).encode()).hexdigest()}.tgz"
    if path.exists() and is_private(path):
        version = _version_in(path)
        if version is not None and chart.is_fixed_at(version):
            return path
    with tempfile.TemporaryDirectory(prefix="tfk8s-doctor-") as folder:
        run = partial(helm.run, folder=folder, environment=environment, limit=LONGEST_PULL)
        words, name = [program, "pull"], chart.name
        is_index_fresh = chart.repository is not None
        if chart.repository and (added := _added_as(program, chart.repository, run)):
            update = run([program, "repo", "update", "--", added])
            is_index_fresh = "Successfully got an update" in update.output
            name = f"{added}/{name}"
        elif chart.repository:
            words.append(f"--repo={chart.repository}")
        words += [f"--version={chart.version}"] if chart.version else []
        error = run([*words, "--", name]).error
        pulled = next(Path(folder).iterdir(), None)
        absent = _NOT_IN_REGISTRY if chart.name.startswith("oci://") else _NOT_IN_INDEX
        if absent.search(error or "") and (is_index_fresh or absent is _NOT_IN_REGISTRY):
            raise NotInRepositoryError
        if error is not None or pulled is None:
            raise helm.HelmUnusableError(f"helm pull fails: {brief(error or 'it wrote nothing')}")
        if pulled.stat().st_size > LARGEST_FILE:
            raise helm.HelmUnusableError(f"its archive is larger than {LARGEST_FILE >> 20} MiB")
        if _version_in(pulled) is None:  # a login page, for one
            raise helm.HelmUnusableError("what its address gives is no chart")
        try:
            write_file(path, pulled.read_bytes(), private=True)
        except InputError as failure:
            raise helm.HelmUnusableError(failure.message) from None
    return path


def _version_in(archive: Path) -> str | None:
    """None if it is no chart."""
    with suppress(UnreadableError, OSError, RecursionError):
        return str(from_archive(archive.read_bytes()).metadata.get("version"))
    return None


def _added_as(program: str, address: str, run: Callable[[list[str]], helm.Answer]) -> str | None:
    """The name that `helm repo add` gave a repository. Only under that does Helm log in to it."""
    listed = run([program, "repo", "list", "--output=json"]).output
    added = json.loads(listed) if listed.startswith("[") else []
    return next(
        (one["name"] for one in added if one["url"].rstrip("/") == address.rstrip("/")), None
    )
