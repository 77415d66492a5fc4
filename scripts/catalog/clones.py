"""A git clone, read at any revision without a checkout."""

from __future__ import annotations

import posixpath
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from tfk8s_doctor.model.versions import Version, parse_version

_LINK = "120000"


class Clone:
    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self._folder = folder

    @classmethod
    def of(cls, clones: Path, name: str) -> Clone:
        """It is cloned from GitHub unless it is there."""
        if not (folder := clones / name).is_dir():
            url = f"https://github.com/{name}.git"
            subprocess.run(["git", "clone", "--quiet", "--bare", url, folder], check=True)
        return cls(name, folder)

    def git(self, *words: str) -> str:
        """Empty where git fails, as it does for a path that a revision lacks."""
        done = subprocess.run(["git", "-C", self._folder, *words], capture_output=True)
        return done.stdout.decode(errors="replace")

    def commit(self, revision: str) -> str:
        return self.git("rev-parse", f"{revision}^{{commit}}").strip()

    def text(self, blob: str) -> str:
        return self.git("cat-file", "blob", blob)

    def releases(self, prefix: str) -> dict[Version, str]:
        """The tags that are this pattern and then a version, oldest first."""
        found = (re.fullmatch(rf"(?:{prefix})(\d+\.\d+\.\d+)", t) for t in self.git("tag").split())
        return dict(sorted((v, tag[0]) for tag in found if tag and (v := parse_version(tag[1]))))

    def blobs(self, revision: str, paths: list[str]) -> Iterator[tuple[str, str]]:
        """The path and id of each file below these paths. Links are followed once."""
        linked = []
        for mode, blob, path in self._entries(revision, paths):
            if mode == _LINK:
                linked.append(posixpath.normpath(f"{posixpath.dirname(path)}/{self.text(blob)}"))
            else:
                yield path, blob
        if linked:
            yield from ((path, blob) for _, blob, path in self._entries(revision, linked))

    def _entries(self, revision: str, paths: list[str]) -> Iterator[tuple[str, str, str]]:
        for line in self.git("ls-tree", "-r", "-z", revision, "--", *paths).split("\0")[:-1]:
            facts, _, path = line.partition("\t")
            mode, _, blob = facts.split()
            yield mode, blob, path


def dotted(version: Version) -> str:
    return ".".join(map(str, version))
