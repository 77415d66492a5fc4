"""Where modules and files are, seen from a layer.

A layer mirrors the root's own folder, so that a path inside it keeps its value. That matters,
since a resource that records a path, such as a local chart's release, would otherwise change.
Only a path that is absolute, or that leads out of the root, is rewritten.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.system.reader import Reader

_ANCHORED = re.compile(r"(?<!\$)\$\{\s*path\.(module|root)\s*\}((?:/\.\.)+)(?=[/\"\s])")
# These give the root's absolute path, from which names are often made.
_ABSOLUTE = re.compile(r'(?<![\w."])(?:path\.cwd\b|abspath\(\s*(?:path\.(root|module)|"\.")\s*\))')
_BARE = re.compile(r"""(?<=["'\s=])((?:\./)?\.\.(?:/\.\.)*)/([\w.@+-]*)""")


class Repointed(NamedTuple):
    start: int
    end: int
    text: str


def relative(path: Path, start: Path) -> str:
    return Path(os.path.relpath(path, start)).as_posix()


@fast_dataclass
class LayerDir:
    """Both folders have their links resolved."""

    root: Path
    layer: Path
    reader: Reader

    def mirrored(self, folder: Path) -> Path | None:
        return (
            self.layer / folder.relative_to(self.root) if folder.is_relative_to(self.root) else None
        )

    def repointings(self, text: str, was: Path, now: Path) -> Iterator[Repointed]:
        """For text in a module whose `path.module` was one folder and is now another."""
        for found in _ANCHORED.finditer(text):
            old, new = (was, now) if found[1] == "module" else (self.root, self.layer)
            target = Path(os.path.normpath(f"{old}{found[2]}"))
            if not target.is_relative_to(self.root) and old != new:
                yield Repointed(*found.span(2), f"/{_escaped(relative(target, new))}")
        for found in _ABSOLUTE.finditer(text):
            old, new = (was, now) if found[1] == "module" else (self.root, self.layer)
            if old != new:
                yield Repointed(*found.span(), f"abspath({quote(relative(old, self.layer))})")
        for found in _BARE.finditer(text):
            target = Path(os.path.normpath(self.root / found[1]))
            starts_string = text[found.start() - 1] == '"' and was == self.root
            # Anything else that starts with two dots may be no path of ours.
            if self.reader.exists(target / found[2], True) if found[2] else starts_string:
                yield Repointed(*found.span(1), _escaped(relative(target, self.layer)))

    def repointed(self, text: str) -> str:
        """For text that belongs to the root."""
        found = self.repointings(text, self.root, self.layer)
        for start, end, new in sorted(found, reverse=True):
            text = text[:start] + new + text[end:]
        return text


def _escaped(path: str) -> str:
    return quote(path)[1:-1]
