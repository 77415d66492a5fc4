"""Runs a program on input that may be a stranger's, within limits."""

from __future__ import annotations

import os
import select
import selectors
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from time import monotonic

from tfk8s_doctor.model.fast_tuple import NamedTuple


class ProgramLimits(NamedTuple):
    seconds: int
    output: int  # bytes on its two streams; Windows can tell only once the program has ended
    memory: int  # bytes of address space; only Linux enforces it


class TooMuchOutputError(Exception):
    pass


def run_within(
    limits: ProgramLimits,
    words: Sequence[str],
    folder: str,
    environment: Mapping[str, str],
    given: bytes,
) -> subprocess.CompletedProcess[bytes]:
    """Past a limit, it ends the program and raises TimeoutError or TooMuchOutputError."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        words, bufsize=0, cwd=folder, env=environment, stdin=pipe, stdout=pipe, stderr=pipe
    ) as process:
        try:
            _confine(process.pid, limits)
            if os.name == "posix":
                output, errors = _communicate(process, given, limits)
            else:
                output, errors = process.communicate(given, limits.seconds)
        except subprocess.TimeoutExpired:
            raise TimeoutError from None
        finally:
            process.kill()
    if len(output) + len(errors) > limits.output:
        raise TooMuchOutputError
    return subprocess.CompletedProcess(words, process.returncode, output, errors)


def _communicate(
    process: subprocess.Popen[bytes], given: bytes, limits: ProgramLimits
) -> tuple[bytes, bytes]:
    """Unlike `Popen.communicate`, it stops reading at the limit."""
    assert process.stdin and process.stdout and process.stderr
    deadline, unsent = monotonic() + limits.seconds, memoryview(given)
    output, errors = bytearray(), bytearray()
    with selectors.DefaultSelector() as pipes:
        pipes.register(process.stdin, selectors.EVENT_WRITE)
        pipes.register(process.stdout, selectors.EVENT_READ, output)
        pipes.register(process.stderr, selectors.EVENT_READ, errors)
        while pipes.get_map():
            if len(output) + len(errors) > limits.output:
                raise TooMuchOutputError
            if monotonic() > deadline:
                raise TimeoutError
            for pipe, _ in pipes.select(deadline - monotonic()):
                if pipe.data is None:
                    unsent = _send(pipe.fd, unsent)
                    if not unsent:
                        pipes.unregister(process.stdin)
                        process.stdin.close()
                elif received := os.read(pipe.fd, 1 << 16):
                    pipe.data.extend(received)
                else:
                    pipes.unregister(pipe.fileobj)
    process.wait(deadline - monotonic())
    return bytes(output), bytes(errors)


def _send(descriptor: int, data: memoryview) -> memoryview:
    """Returns what is left. The program need not read all of it."""
    try:
        return data[os.write(descriptor, data[: select.PIPE_BUF]) :]
    except BrokenPipeError:
        return data[:0]


def _confine(pid: int, limits: ProgramLimits) -> None:
    """The limit on processor time ends the program even if we are killed, and cannot."""
    if sys.platform == "linux":
        import resource

        wanted = {resource.RLIMIT_AS: limits.memory, resource.RLIMIT_CPU: 4 * limits.seconds}
        for name, most in wanted.items():
            with suppress(OSError):  # it may have ended
                if not 0 <= resource.prlimit(pid, name)[0] < most:
                    resource.prlimit(pid, name, (most, most))
