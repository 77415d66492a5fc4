"""The provider versions that `init` chose."""

from pathlib import Path
from typing import NamedTuple

from tfk8s_doctor.config.boundary import Boundary
from tfk8s_doctor.config.module import literal_text
from tfk8s_doctor.hcl.parse import parse_file
from tfk8s_doctor.hcl.source import read_text
from tfk8s_doctor.model.errors import InputError


class Lock(NamedTuple):
    registry: str
    version: str | None


def read_lock_file(directory: Path) -> dict[str, Lock]:
    """By `namespace/type`. A broken lock file tells nothing; `init` reports it."""
    path = directory / ".terraform.lock.hcl"
    if not path.is_file():
        return {}
    try:
        Boundary.around(directory).refuse_escape(path)
        blocks = parse_file(read_text(path), str(path)).body.blocks_of("provider")
    except InputError:
        return {}
    locks = {}
    for block in blocks:
        registry, _, source = "".join(block.labels).lower().partition("/")
        locks[source] = Lock(registry, literal_text(block.body.expression("version")))
    return locks
