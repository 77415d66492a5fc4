"""The catalog's TOML: finding the shipped files, and reading a table with its keys checked."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from tfk8s_doctor.model.errors import InputError

DATA = Path(__file__).parent / "data"

Entry = TypeVar("Entry")
Item = TypeVar("Item")

_TYPE_NAMES = {str: "a string", bool: "true or false", list: "a list"}


class Table:
    """One table of an entry. Every complaint says which one."""

    def __init__(self, data: object, where: str, keys: Collection[str]) -> None:
        self.where = where
        if not isinstance(data, Mapping):
            raise self.error("expected a table")
        self.data: Mapping[str, Any] = data
        for key in data:
            if key not in keys:
                raise self.error(f'unknown key "{key}". {_advice(str(key), keys)}')

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.where}: {problem}")

    def text(self, key: str) -> str:
        if not (found := self.optional(key, str)):
            raise self.error(f'"{key}" is required')
        return found

    def optional(self, key: str, expected: type[Item]) -> Item | None:
        found = self.data.get(key)
        if found is None or isinstance(found, expected):
            return found
        raise self.error(f'"{key}" must be {_TYPE_NAMES[expected]}')

    def texts(self, key: str) -> tuple[str, ...]:
        items = self.optional(key, list) or []
        if not all(isinstance(item, str) and item for item in items):
            raise self.error(f'"{key}" must be a list of strings')
        return tuple(items)

    def choice(self, key: str, choices: Collection[str], default: str) -> str:
        found = self.optional(key, str) or default
        if found not in choices:
            raise self.error(f'"{key}" cannot be "{found}". {_advice(found, choices)}')
        return found

    def tables(self, key: str, keys: Collection[str]) -> list[Table]:
        return [
            Table(item, f"{self.where}, {key} {position}", keys)
            for position, item in enumerate(self.optional(key, list) or [], 1)
        ]


def _advice(word: str, choices: Collection[str]) -> str:
    if close := get_close_matches(word, choices, n=1):
        return f'Did you mean "{close[0]}"?'
    return f"Use one of: {', '.join(sorted(choices))}."


def load_toml(text: str) -> dict[str, Any]:
    import tomllib

    return tomllib.loads(text)


class EntryFolder(Generic[Entry]):
    """One folder of shipped entries. Reading a file is cheap; it is parsed only when it matters."""

    def __init__(self, folder: str, key: str, read: Callable[[object, str], Entry]) -> None:
        self._folder = folder
        self._key = key
        self._read = read
        self._parsed: dict[str, list[Entry]] = {}

    @property
    def names(self) -> Collection[str]:
        return _files(self._folder).keys()

    def named(self, name: str) -> list[Entry]:
        """The entries of the file with this name, less its suffix."""
        if name not in self.names:
            return []
        if name not in self._parsed:
            tables = load_toml(_text(self._folder, name))[self._key]
            self._parsed[name] = [self._read(item, f"{self._folder}/{name}") for item in tables]
        return self._parsed[name]

    def mentioning(self, *texts: str) -> Iterable[Entry]:
        """The entries of each file that holds all of these texts."""
        for name in self.names:
            if all(text in _text(self._folder, name) for text in texts):
                yield from self.named(name)


@cache
def _files(folder: str) -> dict[str, Path]:
    root = DATA / folder
    names = sorted(path.name for path in root.iterdir())
    return {name.removesuffix(".toml"): root / name for name in names if name.endswith(".toml")}


@cache
def _text(folder: str, name: str) -> str:
    return _files(folder)[name].read_bytes().decode()
