"""The file that `split` leaves in each layer, to show that the layers share their clusters."""

from pathlib import Path

from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.system.reader import Reader

MARK_FILE = "layer_mark.tf"
_MARK = "# A layer from `tfk8s-doctor split`: it shares its clusters with the layers beside it."
MARK_TEXT = f"{_MARK}\n# Delete this file in a copy that is for another cluster.\n"


def is_layer(directory: Path, reader: Reader) -> bool:
    try:
        return reader.read_text(directory / MARK_FILE).startswith(_MARK)
    except InputError:  # none, or a broken one, which is reported when the root is read
        return False
