"""The provider versions that `init` chose."""

from pathlib import Path

from tfk8s_doctor.config.module import literal_text
from tfk8s_doctor.hcl.files import parse_paths
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.system.boundary import Boundary
from tfk8s_doctor.system.reader import Reader


class Lock(NamedTuple):
    registry: str
    version: str | None


def read_lock_file(directory: Path, reader: Reader) -> dict[str, Lock]:
    """By `namespace/type`. A broken lock file tells nothing; `init` reports it."""
    return reader.decoded(("locks", directory), lambda: _read(directory, reader))


def _read(directory: Path, reader: Reader) -> dict[str, Lock]:
    path = directory / ".terraform.lock.hcl"
    if not reader.is_file(path):
        return {}
    try:
        reader.refuse_escape(path, Boundary.around(directory))
    except InputError:
        return {}
    (file,) = parse_paths([str(path)], reader, reader.cache).values()
    blocks = [] if isinstance(file, InputError) else file.body.blocks_of("provider")
    locks = {}
    for block in blocks:
        registry, _, source = "".join(block.labels).lower().partition("/")
        locks[source] = Lock(registry, literal_text(block.body.expression("version")))
    return locks
