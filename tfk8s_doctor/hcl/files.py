"""Reading and parsing many configuration files."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from tfk8s_doctor.hcl.native import collector_paused
from tfk8s_doctor.hcl.parse import parse_file, parse_json_file
from tfk8s_doctor.hcl.source import read_text
from tfk8s_doctor.hcl.syntax import File
from tfk8s_doctor.hcl.tree_cache import load_tree, store_tree
from tfk8s_doctor.model.errors import InputError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

BYTES_PER_PROCESS = 500_000  # with less, an idle machine gains little and a busy one loses
MOST_PROCESSES = 8
_HANDOVER_COST = 1.4  # a child parses a file and sends its tree in this many times a parse

_Parsed: TypeAlias = dict[str, File | InputError]


def parse_paths(paths: Sequence[str], *, cached: bool = True) -> _Parsed:
    """Each file's tree, or why it has none. Spans carry the path as it is given."""
    with collector_paused():
        done = {path: file for path in paths if cached and (file := _from_cache(path))}
        sizes = {path: _size(path) for path in paths if path not in done}
        count = min(sum(sizes.values()) // BYTES_PER_PROCESS, len(sizes), MOST_PROCESSES)
        parsed: _Parsed = {}
        if count > 1 and (count := min(count, _usable_cores())) > 1:
            parsed = _parse_together(_shares(sizes, count), cached)
        return {p: done.get(p) or parsed.get(p) or _parse_path(p, cached) for p in paths}


def _from_cache(path: str) -> File | None:
    try:
        return load_tree(read_text(Path(path), path), path)
    except InputError:
        return None


def _parse_path(path: str, cached: bool) -> File | InputError:
    parse = parse_json_file if path.endswith(".json") else parse_file
    try:
        text = read_text(Path(path), path)
        file = parse(text, path)
    except InputError as error:
        return error.with_traceback(None)
    if cached:
        store_tree(text, file)
    return file


def _size(path: str) -> int:
    try:
        return Path(path).stat().st_size
    except (OSError, ValueError):
        return 0


def _usable_cores() -> int:
    """Only a fork starts fast enough, and it is safe only on Linux and with no other thread."""
    import multiprocessing
    import threading

    # A process that is itself a worker already shares the cores with its siblings.
    if sys.platform != "linux" or threading.active_count() > 1 or multiprocessing.parent_process():
        return 1
    return len(os.sched_getaffinity(0))


def _shares(sizes: dict[str, int], count: int) -> list[list[str]]:
    """Shares that take equally long. The first is this process's own."""
    shares: list[list[str]] = [[] for _ in range(count)]
    loads = [0.0] * count
    for path in sorted(sizes, key=lambda path: -sizes[path]):
        lightest = loads.index(min(loads))
        shares[lightest].append(path)
        loads[lightest] += sizes[path] * (_HANDOVER_COST if lightest else 1)
    return shares


def _parse_together(shares: list[list[str]], cached: bool) -> _Parsed:
    """Leaves out the share of a child that could not start or answer."""
    import multiprocessing

    context = multiprocessing.get_context("fork")
    answers = []
    with ExitStack() as cleanup:
        with suppress(OSError):
            for share in shares[1:]:
                receiver, sender = context.Pipe(duplex=False)
                cleanup.enter_context(receiver)
                with sender:
                    child = context.Process(target=_serve, args=(share, cached, receiver, sender))
                    child.start()
                cleanup.callback(child.join)
                cleanup.callback(child.kill)
                answers.append(receiver)
        done = {path: _parse_path(path, cached) for path in shares[0]}
        for receiver in answers:
            with suppress(EOFError, OSError):
                done |= receiver.recv()
    return done


def _serve(paths: list[str], cached: bool, receiver: Connection, sender: Connection) -> None:
    receiver.close()  # or the child would wait for ever on a parent that was killed
    # Silent on Ctrl-C, or a tree too tall to send: the parent does the work, and reports.
    with suppress(BaseException):
        sender.send({path: _parse_path(path, cached) for path in paths})
