"""A local module's folder that is not there: a typo, or one that is fetched before `init`."""

from __future__ import annotations

import os
import re
from difflib import get_close_matches
from pathlib import Path

from tfk8s_doctor.config.engine import configuration_names
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.span import Span

_TYPO_LIKENESS = 0.8
_DIGITS = re.compile(r"\d+")


def why_missing(directory: Path, source: str, where: Span) -> str:
    """The reason to list it as unchecked. Raises InputError for a typo."""
    if meant := _meant(directory):
        raise InputError(f'the module\'s folder does not exist. Did you mean "{meant}"?', where)
    if ".terraform" in directory.parts:
        cure = "run `terraform init`, which downloads it"
    else:
        cure = "fetch it as you do before `init`, such as with `git submodule update --init`"
    return f"its folder {source} is not there; {cure}"


def _meant(directory: Path) -> str | None:
    """The name that makes a module's path of it, in place of the first one that is missing."""
    parent = next(filter(os.path.isdir, directory.parents))
    name, *rest = directory.relative_to(parent).parts
    # Another number is another version, and a longer name another module.
    beside = {
        other.name.lower(): other.name
        for other in parent.iterdir()
        if abs(len(other.name) - len(name)) <= 1
        and _DIGITS.findall(other.name) == _DIGITS.findall(name)
        and configuration_names(other.joinpath(*rest))
    }
    swapped = [other for other in beside if sorted(other) == sorted(name.lower())]
    close = swapped or get_close_matches(name.lower(), beside, 1, _TYPO_LIKENESS)
    return beside[close[0]] if close else None
