"""Writing reports to the terminal and to files."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path

from tfk8s_doctor.model.errors import InputError


def terminal_width() -> int:
    """A pipe gets 80 columns, so that output is the same wherever it is captured."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else 80


def write_file(path: Path, text: str) -> None:
    """All of it or nothing."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            path.write_text(text, encoding="utf-8", errors="backslashreplace")
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
        try:
            draft.write_text(text, encoding="utf-8", errors="backslashreplace")
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}") from None
