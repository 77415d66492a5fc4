"""The modules that `init` or `--fetch` has downloaded, and whether the files name those."""

from __future__ import annotations

import json
import re
from pathlib import Path

from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.model.versions import meets
from tfk8s_doctor.system.boundary import absolute
from tfk8s_doctor.system.reader import Reader

FETCHED_MODULES = ".fetched-modules"  # in the cache; hidden, so no search for roots enters it
FETCH_FAILED = "it was not fetched"
_GETTER_AND_LOGIN = lazy_pattern(r"(?:\w+::)?(?:[\w+]+://)?(?:[^/@]*@)?")


class Fetched(NamedTuple):
    directory: Path
    package: Path  # all that came with it
    stale: str  # why it may be out of date


class Download(NamedTuple):
    directory: Path
    source: str  # empty where the manifest does not say
    version: str

    def is_of(self, source: str | None, constraint: str | None) -> bool:
        """False where `init` would download the module anew."""
        if source and self.source and not _is_same(source, self.source):
            return False
        return not (constraint and self.version) or meets(constraint, self.version)


def downloaded_modules(data_dir: Path, root: Path, reader: Reader) -> dict[str, Download]:
    """By the dotted names of the calls. Without a sound manifest nothing counts as downloaded."""
    try:
        entries = json.loads(reader.read_text(data_dir / "modules" / "modules.json"))["Modules"]
        return {
            entry["Key"]: Download(
                absolute(root / entry["Dir"]),
                str(entry.get("Source") or ""),
                str(entry.get("Version") or ""),
            )
            for entry in entries
        }
    except (InputError, ValueError, KeyError, TypeError, RecursionError):
        return {}


def _is_same(written: str, recorded: str) -> bool:
    """The manifest spells a shorthand out: with the getter, the scheme and the registry's host."""
    (steps, options), (all_steps, all_options) = _parts(written), _parts(recorded)
    if steps and steps[0].endswith(".amazonaws.com"):  # the bucket moves from the host to the path
        steps = steps[1:]
    return options == all_options and all_steps[len(all_steps) - len(steps) :] == steps


def _parts(source: str) -> tuple[list[str], set[str]]:
    from urllib.parse import unquote

    address, _, query = source.partition("?")
    path = unquote(_GETTER_AND_LOGIN.sub("", address, count=1)).lower()
    steps: list[str] = []
    for step in re.split(r"[/:\\]", path):
        if step == "..":
            del steps[-1:]
        elif step not in ("", "."):
            steps.append(step.removesuffix(".git"))
    return steps, set(map(unquote, query.split("&")))
