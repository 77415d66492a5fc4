"""Results of slow work, kept as JSON in the user's cache folder and keyed by their input.

Callers must store nothing that could hold a secret. Any trouble with the folder or an entry
counts as a miss, so the cache can change how long a check takes but not its result.
"""

import hashlib
import json
import os
import stat
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from tfk8s_doctor import __version__
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.system.atomic import write_file

LARGEST_CACHE = 64 * 1024 * 1024
LARGEST_ENTRY = LARGEST_CACHE // 4
_SMALLEST_ON_DISK = 4096
_ENTRIES = "*" + "[0-9a-f]" * 64 + ".entry*"  # the folder may be one that holds other things


class Cache:
    def load(self, kind: str, content: bytes) -> Any | None:
        """What `store` was given for this kind of work on this content, if it is still there."""
        with suppress(OSError, ValueError, RuntimeError):
            if not is_private(path := _path(kind, content)):
                return None
            checksum, _, data = path.read_bytes().partition(b"\n")
            if checksum == _checksum(path, data):
                with suppress(OSError):
                    os.utime(path)  # the entries used longest ago go first
                return json.loads(data)
        return None

    def store(self, kind: str, content: bytes, result: object) -> None:
        with suppress(InputError, OSError, RuntimeError):
            data = json.dumps(result, separators=(",", ":")).encode()
            if len(data) > LARGEST_ENTRY:
                return
            path = _path(kind, content)
            write_file(path, _checksum(path, data) + b"\n" + data, private=True)
            # Listing the folder is slow, so the key decides: on average, once for each 4 MB.
            if int(path.stem, 16) % (LARGEST_CACHE // 16) < max(len(data), _SMALLEST_ON_DISK):
                _trim(path.parent)


@cache
def stamp_of(package: Path, without: Path | None = None) -> str:
    """For the kind of an entry. An install from git can change the code and keep the version."""
    stamps = []
    for folder, inner, names in os.walk(package):
        inner[:] = sorted(n for n in inner if n != "__pycache__" and Path(folder, n) != without)
        statuses = (os.stat(f"{folder}/{name}") for name in sorted(names))  # noqa: PTH116
        stamps += [(status.st_size, status.st_mtime_ns) for status in statuses]
    return hashlib.sha256(repr(stamps).encode()).hexdigest()


def _path(kind: str, content: bytes) -> Path:
    key = hashlib.sha256(f"{__version__}\0{kind}\0".encode() + content).hexdigest()
    return cache_folder() / f"{key}.entry"


def cache_folder() -> Path:
    if chosen := os.environ.get("TFK8S_DOCTOR_CACHE_DIR"):
        return Path(chosen)
    base = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (base if base.is_absolute() else Path.home() / ".cache") / "tfk8s-doctor"


def _checksum(path: Path, data: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + data).hexdigest().encode()


def is_private(path: Path) -> bool:
    """In a shared folder, an entry that someone else could have written is not trusted."""
    status = path.lstat()
    if not stat.S_ISREG(status.st_mode):
        return False
    return os.name != "posix" or (status.st_uid == os.getuid() and not status.st_mode & 0o022)


def _trim(folder: Path) -> None:
    entries = [(path.lstat(), path) for path in folder.glob(_ENTRIES)]
    total = 0
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
        total += max(status.st_size, _SMALLEST_ON_DISK)
        if total > LARGEST_CACHE:
            path.unlink(missing_ok=True)
