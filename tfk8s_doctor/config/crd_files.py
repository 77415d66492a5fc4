"""Tells from its text alone which API groups a file may define."""

from __future__ import annotations

import re
from pathlib import Path

from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.system.reader import Reader

YAML_FILES = (".yaml", ".yml")
_KIND = "CustomResourceDefinition"
_GROUP = re.compile(r"""group["']?\s*:\s*["']?([a-z0-9-]+\.[a-z0-9.-]+)""")


def groups_defined(text: str) -> frozenset[str]:
    return frozenset(_GROUP.findall(text) if _KIND in text else ())


def groups_in_file(path: Path, reader: Reader) -> frozenset[str]:
    """None in a file that cannot be read."""
    try:
        return groups_defined(reader.read_bytes(path).decode(errors="replace"))
    except InputError:
        return frozenset()
