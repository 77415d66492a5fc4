"""Writes that leave all of the new content or none of it."""

import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tfk8s_doctor.model.errors import InputError


@contextmanager
def drafted(path: Path, *, replace: bool = True) -> Iterator[Path]:
    """A hidden path at which to make a file or a folder, which then becomes `path`."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        try:
            yield draft
            _publish(draft, path, replace)
        finally:
            if os.path.isdir(draft):  # noqa: PTH112 (it never raises)
                import shutil

                shutil.rmtree(draft, ignore_errors=True)
            with suppress(OSError):
                draft.unlink()
    except OSError as error:
        raise _unwritable(path, error) from None


def write_file(path: Path, content: bytes, *, replace: bool = True, private: bool = False) -> None:
    """A file that is replaced keeps its mode, and a link is followed.

    A `private` file is ours alone: only its owner can read it, and no link is followed.
    """
    existing = replace and not private
    try:
        if existing and path.exists() and not path.is_file():  # a pipe or a device
            path.write_bytes(content)
            return
        path = Path(os.path.realpath(path)) if existing and path.is_symlink() else path
        path.parent.mkdir(0o700 if private else 0o777, parents=True, exist_ok=True)
    except OSError as error:
        raise _unwritable(path, error) from None
    with drafted(path, replace=replace) as draft:
        draft.touch(0o600 if private else 0o666, exist_ok=False)
        with draft.open("wb") as file:
            if existing and path.exists():
                draft.chmod(stat.S_IMODE(path.stat().st_mode))
            file.write(content)
            if not private:
                file.flush()
                os.fsync(file.fileno())


def rewrite_files(contents: Mapping[Path, tuple[bytes, bytes]]) -> None:
    """From the first content of each to the second: all of them, or none."""
    with ExitStack() as undo:
        for path, (old, new) in contents.items():
            try:
                if path.read_bytes() != old:
                    raise InputError(f"{path.name} has changed meanwhile, so nothing was edited")
            except OSError as error:
                raise _unwritable(path, error) from None
            write_file(path, new)
            undo.callback(write_file, path, old)
        undo.pop_all()


def _publish(draft: Path, path: Path, replace: bool) -> None:
    if draft.is_dir() and path == Path.cwd():  # replacing it would strand the user's shell
        for entry in list(draft.iterdir()):
            entry.rename(path / entry.name)
        return
    if not replace:
        path.touch(exist_ok=False)  # claims the name, should another file have appeared
    draft.replace(path)


def _unwritable(path: Path, error: OSError) -> InputError:
    shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return InputError(f"{shown} cannot be written: {error.strerror}")
