"""Reading a settings file's tables, so that each complaint points at its line."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeAlias

from tfk8s_doctor.model.conflicts import naming_conflicts
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.model.span import Span

LARGEST_SETTINGS = 256 * 1024  # characters
_LONGEST_STATEMENT = 200  # lines; a longer array is located less exactly
_POSITION = lazy_pattern(r" \(at (?:line (\d+), column (\d+)|end of document)\)\Z")

KeyPath: TypeAlias = tuple[str | int, ...]


@fast_dataclass
class Section:
    """One table of the file."""

    file: Path
    source: str
    data: Mapping[str, Any]
    at: KeyPath = ()

    @classmethod
    def parse(cls, file: Path, source: str) -> Section:
        import tomllib

        if len(source) > LARGEST_SETTINGS:
            message = f"a settings file may hold {LARGEST_SETTINGS >> 10} KiB at most"
            raise InputError(message, Span(str(file)))
        try:
            return cls(file, source, tomllib.loads(source))
        except (ValueError, RecursionError) as error:
            found = _POSITION.search(str(error))
            line = int(found[1]) if found and found[1] else source.rstrip().count("\n") + 1
            column = int(found[2]) if found and found[2] else 1
            reason = _POSITION.sub("", str(error))
            span = Span(str(file), line, column, line, column + 1)
            with naming_conflicts(source, str(file)):
                raise InputError(f"this is not valid TOML: {reason}", span) from None

    def error(self, message: str, key: str | None = None, word: str | None = None) -> InputError:
        return InputError(message, self.span(key, word))

    def span(self, key: str | None = None, word: str | None = None) -> Span:
        """Of `word`, or else of the key, within the statement that sets the key."""
        path = self.at if key is None else (*self.at, key)
        return _locate(str(self.file), self.source, path, word or key)

    def allow(self, keys: Collection[str], noun: str = "setting") -> None:
        for key in self.data:
            if key not in keys:
                raise self.error(f'there is no {noun} "{key}". {suggestion(key, keys)}', key)

    def text(self, key: str) -> str | None:
        found = self.data.get(key)
        if found is not None and not _is_text(found):
            raise self.error(f'"{key}" must be a string, in quotes and not empty', key)
        return found

    def texts(self, key: str) -> tuple[str, ...]:
        """A lone string counts as a list of one."""
        found = self.data.get(key, [])
        items = found if isinstance(found, list) else [found]
        if not all(map(_is_text, items)):
            raise self.error(f'"{key}" must be a list of strings, none of them empty', key)
        return tuple(items)

    def table(self, key: str) -> Section:
        found = self.data.get(key, {})
        if not isinstance(found, dict):
            raise self.error(f'"{key}" must be a table, such as [{self._name(key)}]', key)
        return Section(self.file, self.source, found, (*self.at, key))

    def tables(self, key: str) -> list[Section]:
        found = self.data.get(key, [])
        if not isinstance(found, list) or not all(isinstance(item, dict) for item in found):
            raise self.error(f"write each entry under [[{self._name(key)}]]", key)
        return [
            Section(self.file, self.source, item, (*self.at, key, position))
            for position, item in enumerate(found)
        ]

    def _name(self, key: str) -> str:
        return ".".join(step for step in (*self.at, key) if isinstance(step, str))


def suggestion(word: str, choices: Collection[str]) -> str:
    if close := get_close_matches(word[:100].lower(), choices, n=1):
        return f'Did you mean "{close[0]}"?'
    return f"Use one of: {', '.join(sorted(choices))}."


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip()) and "\0" not in value


def _locate(file: str, source: str, path: KeyPath, word: str | None) -> Span:
    """tomllib keeps no positions, so look for the shortest start of the file that has the key."""
    lines = source.split("\n")
    first = bisect_left(range(len(lines)), True, key=lambda at: _is_set_by(lines, at, path))
    pattern = re.compile(rf"(?<![\w-]){re.escape(word or '')}(?![\w-])")
    for number, line in enumerate(lines[first:] if word else (), first + 1):
        if not line.lstrip().startswith("#") and (found := pattern.search(line)):
            return Span(file, number, found.start() + 1, number, found.end() + 1)
    return Span(file, first + 1, 1, first + 1, 1)


def _is_set_by(lines: list[str], index: int, path: KeyPath) -> bool:
    """Whether the key is there once the statement around this line has ended."""
    import tomllib

    for end in range(index + 1, min(index + _LONGEST_STATEMENT, len(lines)) + 1):
        try:
            data: Any = tomllib.loads("\n".join(lines[:end]))
            for step in path:
                data = data[step]
        except tomllib.TOMLDecodeError:
            continue
        except LookupError:
            return False
        return True
    return True
