"""The mark that `split` leaves in each layer, since a current context would not show their bond."""

from __future__ import annotations

from pathlib import Path

from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.system.reader import Reader

MARK_FILE = "layer_mark.tf"
_MARK = "# A layer from `tfk8s-doctor split`: it shares its clusters with the layers beside it."
MARK_TEXT = f"{_MARK}\n# Delete this file in a copy that is for another cluster.\n"


def is_layer(directory: Path, reader: Reader) -> bool:
    path = directory / MARK_FILE
    try:
        return path.is_file() and reader.read_text(path).startswith(_MARK)
    except InputError:  # it is reported when the root is read
        return False
