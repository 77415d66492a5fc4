"""The backend as `init` recorded it, with all that `-backend-config` gave."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from tfk8s_doctor.config.root import Root
from tfk8s_doctor.model.errors import InputError


class InitialisedBackend(NamedTuple):
    type: str
    settings: dict[str, Any]  # may hold credentials


def initialised_backend(root: Root) -> InitialisedBackend | None:
    """None before `init`, and where the files have named another backend since."""
    block = root.tree.module.backend
    try:
        text = root.reader.read_text(root.data_dir / "terraform.tfstate")
        recorded = json.loads(text)["backend"]
        backend = InitialisedBackend(recorded["type"], dict(recorded["config"]))
    except (InputError, ValueError, KeyError, TypeError, RecursionError):
        return None
    return backend if block and backend.type == (block.labels or (block.type,))[0] else None
