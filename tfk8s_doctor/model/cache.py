"""Results of slow work, kept as JSON in the user's cache folder and keyed by their input.

Callers must store nothing that could hold a secret. Any trouble with the folder or an entry
counts as a miss, so the cache can change how long a check takes but not its result.
"""

import hashlib
import json
import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any

from tfk8s_doctor import __version__

LARGEST_CACHE = 64 * 1024 * 1024
LARGEST_ENTRY = LARGEST_CACHE // 4
_SMALLEST_ON_DISK = 4096
_ENTRIES = "[0-9a-f]" * 64 + ".entry*"  # the folder may be one that holds other things

_enabled = True
_untrimmed: dict[Path, int] = {}


def disable() -> None:
    """Neither read nor write the cache for the rest of this process."""
    global _enabled
    _enabled = False


def load(kind: str, content: bytes) -> Any | None:
    """What `store` was given for this kind of work on this content, if it is still there."""
    with suppress(OSError, ValueError, RuntimeError):
        path = _path(kind, content)
        if path is None or not _is_private(path):
            return None
        checksum, _, data = path.read_bytes().partition(b"\n")
        if checksum == _checksum(path, data):
            with suppress(OSError):
                os.utime(path)  # the entries used longest ago go first
            return json.loads(data)
    return None


def store(kind: str, content: bytes, result: object) -> None:
    with suppress(OSError, RuntimeError):
        path = _path(kind, content)
        if (
            path is None
            or len(data := json.dumps(result, separators=(",", ":")).encode()) > LARGEST_ENTRY
        ):
            return
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _write_atomically(path, _checksum(path, data) + b"\n" + data)
        _trim_now_and_then(path.parent, len(data))


def _path(kind: str, content: bytes) -> Path | None:
    if not _enabled:
        return None
    key = hashlib.sha256(f"{__version__}\0{kind}\0".encode() + content).hexdigest()
    return _folder() / f"{key}.entry"


def _folder() -> Path:
    if chosen := os.environ.get("TFK8S_DOCTOR_CACHE_DIR"):
        return Path(chosen)
    base = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (base if base.is_absolute() else Path.home() / ".cache") / "tfk8s-doctor"


def _checksum(path: Path, data: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + data).hexdigest().encode()


def _is_private(path: Path) -> bool:
    """In a shared folder, an entry that someone else could have written is not trusted."""
    status = path.lstat()
    if not stat.S_ISREG(status.st_mode):
        return False
    return os.name != "posix" or (status.st_uid == os.getuid() and not status.st_mode & 0o022)


def _write_atomically(path: Path, data: bytes) -> None:
    draft = path.with_name(f"{path.name}.{os.urandom(8).hex()}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _trim_now_and_then(folder: Path, added: int) -> None:
    """At the first entry of a run, and then as they add up: listing the folder is slow."""
    _untrimmed[folder] = _untrimmed.get(folder, LARGEST_CACHE) + max(added, _SMALLEST_ON_DISK)
    if _untrimmed[folder] > LARGEST_CACHE // 16:
        _untrimmed[folder] = 0
        _trim(folder)


def _trim(folder: Path) -> None:
    entries = [(path.lstat(), path) for path in folder.glob(_ENTRIES)]
    total = 0
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
        total += max(status.st_size, _SMALLEST_ON_DISK)
        if total > LARGEST_CACHE:
            path.unlink(missing_ok=True)
