"""The files of a module's package, and how they reach the cache. They may be a stranger's."""

from __future__ import annotations

import hashlib
import io
import lzma
import os
import posixpath
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.system.atomic import drafted
from tfk8s_doctor.system.download import DownloadError

MOST_FILES = 20_000
LARGEST_PACKAGE = 256 * 1024 * 1024
_BROKEN = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError)


class Member(NamedTuple):
    name: str
    kind: Literal["file", "link", "folder"]
    content: bytes = b""  # of a link, its target


def refuse_too_much(sizes: Iterable[int]) -> None:
    total = 0
    for count, size in enumerate(sizes, 1):
        total += size
        if count > MOST_FILES or total > LARGEST_PACKAGE:
            raise DownloadError(f"it has over {MOST_FILES:,} files or {LARGEST_PACKAGE >> 20} MiB")


def unpack(archive: bytes) -> list[Member]:
    try:
        return list((_of_zip if archive.startswith(b"PK") else _of_tar)(io.BytesIO(archive)))
    except (*_BROKEN, ValueError, KeyError, RuntimeError):
        raise DownloadError("what its address gives is no sound archive") from None


def _of_zip(file: io.BytesIO) -> Iterator[Member]:
    with zipfile.ZipFile(file) as archive:
        refuse_too_much(one.file_size for one in archive.infolist())
        for one in (one for one in archive.infolist() if not one.is_dir()):
            with archive.open(one) as packed:
                content = packed.read(one.file_size)
            is_link = stat.S_ISLNK(one.external_attr >> 16)
            yield Member(one.filename, "link" if is_link else "file", content)


def _of_tar(file: io.BytesIO) -> Iterator[Member]:
    with tarfile.open(fileobj=file) as archive:
        refuse_too_much(max(one.size, 0) for one in archive)
        for one in archive:
            if one.issym():
                yield Member(one.name, "link", os.fsencode(one.linkname))
            elif one.isfile() and (packed := archive.extractfile(one)):
                yield Member(one.name, "file", packed.read())


def inner_path(written: str) -> str:
    """A path that stays in its package."""
    path = posixpath.normpath(written.replace("\\", "/").lstrip("/"))
    if path.partition("/")[0] == ".." or "\0" in path or (os.name == "nt" and ":" in path):
        raise DownloadError("a path in it leads outside it")
    return path


def store(members: list[Member], cache: Path, label: str) -> Path:
    """The folder is named for its content, so it never changes under a run that reads it."""
    digest = hashlib.sha256()
    for name, kind, content in members:
        digest.update(repr((name, kind, len(content))).encode() + content)
    folder = cache / f"{label}-{digest.hexdigest()[:24]}"
    try:
        if not folder.exists():
            with drafted(folder) as draft:
                _write(members, draft)
    except InputError as error:
        if not folder.exists():  # or else another run was quicker
            raise DownloadError(error.message) from None
    except ValueError:
        raise DownloadError("a link in it is not valid") from None
    return folder


def _write(members: list[Member], folder: Path) -> None:
    """Links come last, so that nothing is written through one."""
    folder.mkdir(0o700)
    links = {}
    for name, kind, content in members:
        if ".git" in inner_path(name).lower().split("/"):
            continue
        path = folder / inner_path(name)
        (path if kind == "folder" else path.parent).mkdir(parents=True, exist_ok=True)
        if kind == "file":
            path.write_bytes(content)
        elif kind == "link":
            links[path] = os.fsdecode(content)
    for path, target in links.items():
        path.symlink_to(target)
    if not all(Path(os.path.realpath(path)).is_relative_to(folder) for path in links):
        raise DownloadError("a link in it leads outside it")
