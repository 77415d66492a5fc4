"""The one new file that `fix` or `migrate` adds to a root."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import count
from pathlib import Path

from tfk8s_doctor.hcl.verify import syntax_fault
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.remedy.adoption.blocks import NewBlock
from tfk8s_doctor.system.atomic import write_file
from tfk8s_doctor.system.reader import Reader

_STEM = "tfk8s-doctor"
_HEADER = (
    "# Written by `tfk8s-doctor {}`. Delete it once every state of this root has applied it.\n"
)


def text_of(blocks: Iterable[NewBlock], command: str = "fix") -> str:
    return "\n".join([_HEADER.format(command), *(block.text for block in blocks)])


def free_name(directory: Path, reader: Reader) -> str:
    """A name that nothing has, not even the `.tofu` file that would hide it."""
    stems = (_STEM if number == 1 else f"{_STEM}-{number}" for number in count(1))
    return next(
        f"{stem}.tf"
        for stem in stems
        if not any(reader.exists(directory / f"{stem}{end}") for end in (".tf", ".tofu"))
    )


def create(path: Path, text: str) -> None:
    """Never over a file that has appeared meanwhile."""
    if fault := syntax_fault(path, text.encode(), (), Reader()):
        raise InputError(fault)
    write_file(path, text.encode(), replace=False)
