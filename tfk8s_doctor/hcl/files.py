"""Reading and parsing many configuration files."""

from collections.abc import Sequence
from pathlib import Path

from tfk8s_doctor.hcl.native import collector_paused
from tfk8s_doctor.hcl.parse import parse_file, parse_json_file
from tfk8s_doctor.hcl.source import read_text
from tfk8s_doctor.hcl.syntax import File
from tfk8s_doctor.model.errors import InputError


def parse_paths(paths: Sequence[str], *, cached: bool = True) -> dict[str, File | InputError]:
    """Each file's tree, or why it has none. Spans carry the path as it is given."""
    with collector_paused():
        return {path: _parse_path(path) for path in dict.fromkeys(paths)}


def _parse_path(path: str) -> File | InputError:
    parse = parse_json_file if path.endswith(".json") else parse_file
    try:
        return parse(read_text(Path(path), path), path)
    except InputError as error:
        return error.with_traceback(None)
