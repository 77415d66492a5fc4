"""Reading and parsing many configuration files."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from tfk8s_doctor.hcl.json_blocks import parse_json_file
from tfk8s_doctor.hcl.native import collector_paused, parse_file
from tfk8s_doctor.hcl.syntax import File
from tfk8s_doctor.hcl.tree_cache import load_tree, store_tree
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.system.cache import Cache
from tfk8s_doctor.system.memory import Memory
from tfk8s_doctor.system.reader import Reader

BYTES_PER_PROCESS = 500_000  # with less, an idle machine gains little and a busy one loses
MOST_PROCESSES = 8
_HANDOVER_COST = 1.4  # a child parses a file and sends its tree in this many times a parse
_MANY_FILES = 10
_JUST_NOW = 60  # seconds

_Parsed: TypeAlias = dict[str, File | InputError]


def parse_paths(paths: Sequence[str], reader: Reader, cache: Cache | None) -> _Parsed:
    """Each file's tree, or why it has none. Spans carry the path as it is given."""

    def parse(share: Iterable[str]) -> _Parsed:
        return {path: _parse_path(path, reader, storing) for path in share}

    with collector_paused():
        cached = ((path, _from_cache(path, reader, cache)) for path in paths if cache)
        done: _Parsed = {path: file for path, file in cached if file}
        sizes = {path: _size(path, reader) for path in paths if path not in done}
        storing = None if _is_being_edited(sizes, len(done), reader) else cache
        count = min(sum(sizes.values()) // BYTES_PER_PROCESS, len(sizes), MOST_PROCESSES)
        if count > 1:
            from tfk8s_doctor.system import workers  # multiprocessing is slow to import

            own, *others = _shares(sizes, min(count, workers.usable_cores()))
            with workers.Workers(parse, others, len(others)) as started:
                done |= parse(own)
                for _, parsed in started.results():
                    done |= parsed or {}
        # What a worker could not send, such as a very tall tree, is parsed here.
        done |= parse(path for path in paths if path not in done)
        return {path: done[path] for path in paths}


def parse_text(text: str, path: str) -> File:
    return (parse_json_file if path.endswith(".json") else parse_file)(text, path)


def remembered_tree(text: str, path: str, memory: Memory) -> File:
    """The very tree of the last check, if the text is the same."""
    file: File = memory.recall((path, text)) or parse_text(text, path)
    memory.keep((path, text), file)
    return file


def _is_being_edited(uncached: Collection[str], cached: int, reader: Reader) -> bool:
    """One file among many that was saved just now will be saved again, so its tree can wait."""
    if len(uncached) != 1 or cached < _MANY_FILES:
        return False
    with suppress(OSError, ValueError):
        return abs(time.time() - reader.status(next(iter(uncached))).st_mtime) < _JUST_NOW
    return False


def _from_cache(path: str, reader: Reader, cache: Cache) -> File | None:
    try:
        return load_tree(cache, reader.read_text(Path(path)), path)
    except InputError:
        return None


def _parse_path(path: str, reader: Reader, cache: Cache | None) -> File | InputError:
    try:
        text = reader.read_text(Path(path))
        file = parse_text(text, path)
    except InputError as error:
        return error.with_traceback(None)
    if cache:
        store_tree(cache, text, file)
    return file


def _size(path: str, reader: Reader) -> int:
    try:
        return reader.status(path).st_size
    except (OSError, ValueError):
        return 0


def _shares(sizes: dict[str, int], count: int) -> list[list[str]]:
    """Shares that take equally long. The first is this process's own."""
    shares: list[list[str]] = [[] for _ in range(count)]
    loads = [0.0] * count
    for path in sorted(sizes, key=lambda path: -sizes[path]):
        lightest = loads.index(min(loads))
        shares[lightest].append(path)
        loads[lightest] += sizes[path] * (_HANDOVER_COST if lightest else 1)
    return shares
