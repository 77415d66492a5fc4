"""The files that a configuration may read: those inside the checked tree, and no others."""

import os
import re
from collections.abc import Iterator, Sequence
from copy import copy
from pathlib import Path
from typing import Self

from tfk8s_doctor.lang.errors import EvalError, FailureKind
from tfk8s_doctor.model.errors import InputError, TooLargeError
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.system.boundary import Boundary, real_path
from tfk8s_doctor.system.reader import Reader

MOST_GLOB_ALTERNATIVES = 1024
_BRACES = lazy_pattern(r"(?<!\\)\{([^{}]*)\}")
_PATTERN_PIECE = lazy_pattern(r"\\(.)|\[(\^?)((?:\\.|[^\]\\])+)\]|(\*+)|(.)", re.DOTALL)


class Files:
    """Each method takes a path as a configuration would write it, or one from `locate`."""

    def __init__(
        self, base: Path, boundaries: Sequence[Path], reader: Reader | None = None
    ) -> None:
        self.reader = reader or Reader()
        self.base = real_path(base)
        self.absolute_base = self.base  # as `abspath` and `path.cwd` spell it
        self._boundary = Boundary(tuple(map(real_path, boundaries)), True)
        self.touched: set[Path] = set()
        self.globbed: set[Path] = set()
        self._located: dict[str, Path | None] = {}
        self._posing: tuple[Path, Path] | None = None

    def anew(self) -> Self:
        """For the same folder, with nothing read yet."""
        other = copy(self)
        other.touched, other.globbed, other._located = set(), set(), {}
        return other

    def pose_as(self, original: Path, copy: Path) -> None:
        """In a copy of a tree, spell absolute paths as the original does, so that they compare."""
        self._posing = (original, copy)
        if self.base.is_relative_to(copy):
            self.absolute_base = original / self.base.relative_to(copy)

    def locate(self, path: str | Path) -> Path | None:
        """The real path, whether or not it exists. None if it is not ours to look at."""
        written = str(path)
        if written not in self._located:
            self._located[written] = self._resolve(written)
        return self._located[written]

    def exists(self, path: str | Path) -> bool:
        """Whether there is a regular file."""
        found = self.locate(path)
        if found is None:
            return False
        self.touched.add(found)
        return self.reader.is_file(found)

    def is_folder(self, path: str | Path) -> bool:
        found = self.locate(path)
        return found is not None and self.reader.is_folder(found)

    def read_bytes(self, path: str | Path) -> bytes:
        found = self.locate(path)
        if found is None:
            raise EvalError("this file is outside the checked tree")
        if not self.exists(found):
            raise EvalError(f'there is no file at "{self._shown(found)}"', kind="missing-file")
        try:
            return self.reader.read_bytes(found)
        except TooLargeError as error:
            raise EvalError(error.message, kind="limit") from None
        except InputError as error:
            reason = error.message.removeprefix(f"cannot read {found}: ")
            raise EvalError(f'cannot read "{self._shown(found)}": {reason}') from None

    def read_text(self, path: str | Path) -> str:
        if (found := self.locate(path)) is None:
            raise EvalError("this file is outside the checked tree")
        self.touched.add(found)
        return self.reader.decoded(("file", found), lambda: self._text(found))

    def _text(self, path: Path) -> str:
        content = self.read_bytes(path)
        try:
            return content.decode()
        except UnicodeDecodeError:
            hint = " but UTF-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else ""
            # Other binary files may be encrypted in this checkout.
            kind: FailureKind = "not-utf8" if hint or b"\0" not in content else "other"
            raise EvalError(f'"{self._shown(path)}" is not UTF-8{hint}', kind=kind) from None

    def glob(self, folder: str | Path, pattern: str) -> list[str]:
        """The regular files that `fileset` would give: sorted, and relative to the folder."""
        start = self.locate(folder)
        if start is None:
            return []
        found: set[str] = set()
        for alternative in _alternatives(pattern):
            steps = os.path.normpath(alternative.lstrip("/")).split("/")
            paths = self._matches(start, steps + ["*"] * (steps[-1] == "**"), set())
            found.update(os.path.relpath(path, start) for path in paths)
        return sorted(found)

    def _matches(
        self, here: Path, steps: list[str], seen: set[tuple[Path | None, int]]
    ) -> Iterator[Path]:
        if not steps:
            if (found := self.locate(here)) and self.reader.is_file(found):
                yield here
            return
        step, rest = steps[0], steps[1:]
        if step == "**":
            # Symbolic links may lead round in a circle.
            if (visit := (self.locate(here), len(steps))) in seen:
                return
            seen.add(visit)
            yield from self._matches(here, rest, seen)
            for name in self.listing(here):
                if self.is_folder(here / name):
                    yield from self._matches(here / name, steps, seen)
        elif not any(special in step for special in "*?[\\"):
            if folder := self.locate(here):
                self.globbed.add(folder)
            yield from self._matches(here / step, rest, seen)
        else:
            matcher = _name_matcher(step)
            for name in filter(matcher.fullmatch, self.listing(here)):
                yield from self._matches(here / name, rest, seen)

    def listing(self, folder: Path) -> list[str]:
        found = self.locate(folder)
        if found is None:
            return []
        self.globbed.add(found)
        return list(self.reader.listing(found))

    def _resolve(self, written: str) -> Path | None:
        if "\0" in written:
            return None
        try:
            path = Path(written).expanduser() if written.startswith("~") else Path(written)
            if self._posing and path.is_absolute():
                original, copy = self._posing
                if path.is_relative_to(original) and not path.is_relative_to(copy):
                    path = copy / path.relative_to(original)
            self.reader.looks_at(whole := self.base / path, "links")
            real = real_path(whole)
            if self._posing and not self._boundary.holds_real(real):  # as to a fetched module
                real = real_path(self.absolute_base / path)
        except (OSError, ValueError, RuntimeError):
            return None
        return real if self._boundary.holds_real(real) else None

    def _shown(self, path: Path) -> str:
        return os.path.relpath(path, self.base)


def _alternatives(pattern: str) -> list[str]:
    pending, done = [pattern], []
    while pending:
        current = pending.pop()
        if braces := _BRACES.search(current):
            before, after = current[: braces.start()], current[braces.end() :]
            pending += [before + choice + after for choice in braces[1].split(",")]
        else:
            done.append(current)
        if len(pending) + len(done) > MOST_GLOB_ALTERNATIVES:
            message = f"this pattern has more than {MOST_GLOB_ALTERNATIVES} alternatives"
            raise EvalError(message, kind="limit")
    return done


def _name_matcher(step: str) -> re.Pattern[str]:
    runs = [""]  # what stands between the stars
    for escaped, negation, members, star, plain in _PATTERN_PIECE.findall(step):
        if star:
            runs.append("")
        elif members:
            inner = re.sub(r"\\?(.)", _class_member, members)
            runs[-1] += f"[{'^' if negation else ''}{inner}]"
        elif plain == "[":
            raise EvalError("this pattern has a [ that is not closed")
        else:
            runs[-1] += "." if plain == "?" else re.escape(escaped or plain)
    # Atomic groups keep many stars from backtracking.
    middle = "".join(f"(?>.*?{run})" for run in runs[1:-1])
    try:
        return re.compile(runs[0] + middle + (f".*{runs[-1]}" if runs[1:] else ""), re.DOTALL)
    except re.error:
        raise EvalError("this pattern has a character range that is not valid") from None


def _class_member(match: re.Match[str]) -> str:
    return "-" if match[0] == "-" else re.escape(match[1])
