"""The one new file that `fix --write` adds to a root."""

from __future__ import annotations

import os
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.remedy.blocks import Block

_STEM = "tfk8s-doctor"
_HEADER = (
    "# Written by `tfk8s-doctor fix`. Delete it once every state of this root has applied it.\n"
)


def text_of(blocks: Iterable[Block]) -> str:
    return "\n".join([_HEADER, *(block.text for block in blocks)])


def free_name(directory: Path) -> str:
    """A name that nothing has, not even the `.tofu` file that would hide it."""
    stems = (_STEM if number == 1 else f"{_STEM}-{number}" for number in count(1))
    return next(
        f"{stem}.tf"
        for stem in stems
        if not any(os.path.lexists(directory / f"{stem}{end}") for end in (".tf", ".tofu"))
    )


def create(path: Path, text: str) -> None:
    """All of it or nothing, and never over a file that has appeared meanwhile."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")  # hidden, so never loaded
    try:
        try:
            with draft.open("xb") as stream:
                stream.write(text.encode())
                stream.flush()
                os.fsync(stream.fileno())
            _publish(draft, path)
        finally:
            if draft.exists():
                draft.unlink()
    except OSError as error:
        raise InputError(f"{os.path.relpath(path)} cannot be written: {error.strerror}") from None


def _publish(draft: Path, path: Path) -> None:
    try:
        os.link(draft, path)
    except FileExistsError:
        raise
    except OSError:  # a file system without hard links: claim the name first
        path.touch(exist_ok=False)
        draft.replace(path)
