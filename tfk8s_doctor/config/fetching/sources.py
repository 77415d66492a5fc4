"""What a module's `source` names. Only forms that can make no program run are taken."""

from __future__ import annotations

import re
from typing import TypeAlias
from urllib.parse import parse_qsl, unquote

from tfk8s_doctor.config.engine import Engine
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.system.download import DownloadError

_DEFAULT_REGISTRIES = {"terraform": "registry.terraform.io", "tofu": "registry.opentofu.org"}
_HOST = r"[A-Za-z0-9][A-Za-z0-9.-]*"
_NAME = r"[A-Za-z0-9][\w-]*"
_REGISTRY = re.compile(rf"(?:({_HOST}(?::\d+)?)/)?({_NAME}/{_NAME}/{_NAME})", re.ASCII)
_SHORTHAND = re.compile(r"((?:github\.com|gitlab\.com|bitbucket\.org)/[\w.-]+/[\w.-]+)(/.*)?")
_SCP = re.compile(rf"\w[\w.-]*@{_HOST}:[\w/~][^\s:]*")
_GIT_URL = re.compile(rf"(?:https?|ssh|git)://(?:\w[^\s/@]*@)?{_HOST}(?::\d+)?/\S*|file:///.+")
_REF = re.compile(r"\w[\w./+@=,-]*")
_ARCHIVES = ("zip", "tar", "tar.gz", "tgz", "tar.bz2", "tbz2", "tar.xz", "txz")
_OTHER = "only git, a registry and an archive over http or https are fetched"


class GitSource(NamedTuple):
    url: str
    ref: str


class ArchiveSource(NamedTuple):
    url: str


class RegistrySource(NamedTuple):
    host: str
    path: str  # namespace/name/system
    constraint: str


Source: TypeAlias = GitSource | ArchiveSource | RegistrySource


def parse_source(written: str, version: str | None, engine: Engine) -> tuple[Source, str]:
    """The package, and the module's folder in it. Raises DownloadError."""
    address, folder, query = _split(written)
    if address.startswith("tfr://"):  # Terragrunt's spelling
        address, version = address[6:].lstrip("/"), dict(parse_qsl(query)).get("version")
    found = _REGISTRY.fullmatch(address)
    if found is None or found[1] in ("github.com", "bitbucket.org"):
        return parse_location(written)
    host = (found[1] or _DEFAULT_REGISTRIES[engine]).lower().removesuffix(":443")
    return RegistrySource(host, found[2], version or ""), folder


def parse_location(written: str) -> tuple[GitSource | ArchiveSource, str]:
    """The same, for a source that is no registry's."""
    address, folder, query = _split(written)
    options = dict(parse_qsl(query))
    is_git, address = address.startswith("git::"), address.removeprefix("git::")
    if short := _SHORTHAND.fullmatch(address):
        if folder and address.startswith("gitlab.com/"):  # its groups nest
            address = f"https://{address}"
        else:
            address = f"https://{short[1].removesuffix('.git')}.git"
            folder = f"{short[2] or ''}/{folder}"
        is_git = True
    address = re.sub(rf"^ssh://(\w+@{_HOST}):(?!\d+/)", r"\1:", address)
    if _SCP.fullmatch(address) or (is_git and _GIT_URL.fullmatch(address)):
        if not _REF.fullmatch(ref := options.get("ref") or "HEAD"):
            raise DownloadError("its ref is not a plain name")
        return GitSource(address, ref), folder
    kind = f".{options['archive']}" if "archive" in options else address
    if re.match(r"https?://", address) and kind.endswith(tuple(f".{end}" for end in _ARCHIVES)):
        # The rest may be signed, so it stays as it is spelt.
        kept = [one for one in query.split("&") if not one.startswith(("archive=", "checksum="))]
        return ArchiveSource(f"{address}?{'&'.join(kept)}".removesuffix("?")), folder
    raise DownloadError(_OTHER)


def _split(written: str) -> tuple[str, str, str]:
    """The address, the folder after its `//`, and the query."""
    address, _, query = written.partition("?")
    address, *folder = re.split(r"(?<![:/])//", address, maxsplit=1)
    return address, unquote("".join(folder)), query
