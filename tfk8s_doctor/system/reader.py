"""The one way into the checked tree, which may be a stranger's pull request."""

import codecs
import os
import stat
from collections.abc import Callable, Hashable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from tfk8s_doctor.model.errors import InputError, TooLargeError
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.system.boundary import Boundary
from tfk8s_doctor.system.cache import Cache

LARGEST_FILE = 32 * 1024 * 1024
T = TypeVar("T")


class EncryptedFileError(InputError):
    """This checkout is locked. Terraform runs in one that is not, and can read the file there."""


class Reader:
    """One serves a whole run, so that what many roots share is decoded once.

    A file that the user has named may be anywhere. For any other, give the boundary.
    """

    def __init__(
        self, edited: Mapping[Path, bytes] | None = None, cache: Cache | None = None
    ) -> None:
        """`edited` stands in for what the files with those real paths hold."""
        self.cache = cache  # what outlasts the run
        self._edited = edited or {}
        self._decoded: dict[Hashable, Any] = {}

    def read_bytes(self, path: Path, within: Boundary | None = None) -> bytes:
        if within:
            within.refuse_escape(path)
        name = str(path)
        try:
            status = path.stat()
            if stat.S_ISDIR(status.st_mode):
                raise InputError(f"cannot read {name}: it is a folder", Span(name))
            if not stat.S_ISREG(status.st_mode):  # opening a pipe could wait for ever
                raise InputError(f"cannot read {name}: it is not a regular file", Span(name))
            if status.st_size > LARGEST_FILE:
                message = f"this file is larger than {LARGEST_FILE >> 20} MiB"
                raise TooLargeError(message, Span(name))
            real = Path(os.path.realpath(path)) if self._edited else path
            return self._edited[real] if real in self._edited else path.read_bytes()
        except (OSError, ValueError) as error:  # ValueError: a NUL in the path
            reason = getattr(error, "strerror", None) or "its name is not valid"
            raise InputError(f"cannot read {name}: {reason}", Span(name)) from None

    def read_text(self, path: Path, within: Boundary | None = None) -> str:
        """A source file as people save it: without a byte-order mark, and with LF for CRLF."""
        if within:
            within.refuse_escape(path)
        return self.decoded(("text", path), lambda: source_text(self.read_bytes(path), str(path)))

    def decoded(self, key: Hashable, decode: Callable[[], T]) -> T:
        """What `decode` gives, worked out once for each key."""
        if key not in self._decoded:
            self._decoded[key] = decode()
        result: T = self._decoded[key]
        return result


def source_text(data: bytes, name: str) -> str:
    data = data.removeprefix(codecs.BOM_UTF8)
    if data.startswith(b"\0GITCRYPT\0"):
        raise EncryptedFileError("this file is encrypted; run git-crypt unlock", Span(name))
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data[:2]:
        raise InputError(
            "this file is saved as UTF-16, as PowerShell's > does; save it as UTF-8", Span(name)
        )
    if b"\n" not in data and b"\r" in data.rstrip():  # a comment would swallow all the rest
        raise InputError("this file ends its lines with CR alone; save it with LF", Span(name))
    try:
        return data.decode().replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        lines = data[: error.start].decode().split("\n")
        line, column = len(lines), len(lines[-1]) + 1
        span = Span(name, line, column, line, column + 1)
        raise InputError("this file is not valid UTF-8; save it as UTF-8", span) from None
