"""A local module's folder that is not there: a typo, or one that is fetched before `init`."""

from __future__ import annotations

import re
from difflib import get_close_matches
from pathlib import Path

from tfk8s_doctor.config.engine import configuration_names
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.system.reader import Reader

_TYPO_LIKENESS = 0.8
_DIGITS = re.compile(r"\d+")


def why_missing(directory: Path, source: str, where: Span, reader: Reader) -> str:
    """The reason to list it as unchecked. Raises InputError for a typo."""
    if meant := _meant(directory, reader):
        raise InputError(f'the module\'s folder does not exist. Did you mean "{meant}"?', where)
    if ".terraform" in directory.parts:
        cure = "run `terraform init`, which downloads it"
    else:
        cure = "fetch it as you do before `init`, such as with `git submodule update --init`"
    return f"its folder {source} is not there; {cure}"


def _meant(directory: Path, reader: Reader) -> str | None:
    """The name that makes a module's path of it, in place of the first one that is missing."""
    parent = next(filter(reader.is_folder, directory.parents))
    name, *rest = directory.relative_to(parent).parts
    # Another number is another version, and a longer name another module.
    beside = {
        other.lower(): other
        for other in reader.listing(parent)
        if abs(len(other) - len(name)) <= 1
        and _DIGITS.findall(other) == _DIGITS.findall(name)
        and configuration_names(parent.joinpath(other, *rest), reader)
    }
    swapped = [other for other in beside if sorted(other) == sorted(name.lower())]
    close = swapped or get_close_matches(name.lower(), beside, 1, _TYPO_LIKENESS)
    return beside[close[0]] if close else None
