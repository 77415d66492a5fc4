"""Paths for code hosts, and fingerprints of findings that outlast moved lines."""

from __future__ import annotations

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tfk8s_doctor.engine.result import Diagnostic, Result
from tfk8s_doctor.system.boundary import repository_of

_CHECKOUT_VARIABLES = ("GITHUB_WORKSPACE", "CI_PROJECT_DIR")


class Places:
    """Turns paths relative to the working directory into paths relative to the repository."""

    def __init__(self) -> None:
        named = filter(None, map(os.environ.get, _CHECKOUT_VARIABLES))
        self._checkouts = [Path(folder).resolve() for folder in named]
        # These come before a file's own repository, which may be a submodule.
        clones = [folder for folder in self._checkouts if (folder / ".git").exists()]
        self._preferred = [*clones, repository_of(Path.cwd())]
        self._known: dict[str, str] = {}

    def path(self, path: str) -> str:
        if path not in self._known:
            # A host has no lines for a link, only for the file that it leads to.
            real = Path(os.path.realpath(path))
            tops = (*self._preferred, repository_of(real), *self._checkouts)
            top = next((top for top in tops if top and real.is_relative_to(top)), None)
            self._known[path] = real.relative_to(top).as_posix() if top else path
        return self._known[path]


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def fingerprinted(result: Result, places: Places) -> Iterator[tuple[Diagnostic, str]]:
    """Each finding, with a name of its own that holds no line number and none of our wording."""
    seen: Counter[tuple[str, ...]] = Counter()
    for finding in result.findings:
        text = "".join((finding.primary.source or "").split())  # `terraform fmt` realigns it
        key = (finding.rule, places.path(finding.root), finding.address, text)
        seen[key] += 1
        yield finding, fingerprint(*key, seen[key])
