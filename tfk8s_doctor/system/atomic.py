"""Writes that leave all of the new content or none of it."""

import os
import signal
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.system.boundary import link_leading_out

_ENDINGS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")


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


def refuse_link_out(path: Path, checked: Sequence[Path] = ()) -> None:
    """Whoever wrote the checked tree must not choose which file outside it we overwrite."""
    try:
        link = link_leading_out(path, checked or [Path.cwd()])
    except OSError as error:
        raise _unwritable(path, error) from None
    if link:
        raise InputError(
            f"{_shown(path)} is not written: the link {_shown(link)} leads out of the checked tree."
            " To write there, name the place itself"
        )


def write_file(
    path: Path,
    content: bytes,
    *,
    replace: bool = True,
    private: bool = False,
    checked: Sequence[Path] = (),
) -> None:
    """A file that is replaced keeps its mode, its owner and its hard links.

    A link is followed, unless it leads out of a repository or of the tree of the `checked` roots.
    A `private` file is ours alone: only its owner can read it, and it replaces a link.
    """
    existing = replace and not private
    refuse_link_out(path if existing else path.parent, checked)
    try:
        if existing and path.exists() and not path.is_file():  # a pipe or a device
            path.write_bytes(content)
            return
        path = Path(os.path.realpath(path)) if existing and path.is_symlink() else path
        path.parent.mkdir(0o700 if private else 0o777, parents=True, exist_ok=True)
        old = path.stat() if existing and path.exists() else None
        if old and not _is_replaceable(old):
            _overwrite(path, content)
            return
    except OSError as error:
        raise _unwritable(path, error) from None
    with drafted(path, replace=replace) as draft:
        draft.touch(0o600 if private else 0o666, exist_ok=False)
        with draft.open("wb") as file:
            if old and draft.stat().st_gid != old.st_gid:
                os.chown(draft, -1, old.st_gid)
            if old:
                draft.chmod(stat.S_IMODE(old.st_mode))
            file.write(content)
            if not private:
                file.flush()
                os.fsync(file.fileno())


def rewrite_files(
    contents: Mapping[Path, tuple[bytes, bytes]], created: Mapping[Path, bytes] = {}
) -> None:
    """Changes each file from its old content to its new one, and adds others: all or none."""
    with _signals_deferred(), ExitStack() as undo:
        for path, new in created.items():
            write_file(path, new, replace=False)
            undo.callback(path.unlink)
        for path, (old, new) in contents.items():
            try:
                if path.read_bytes() != old:
                    raise InputError(f"{path.name} has changed meanwhile, so nothing was edited")
            except OSError as error:
                raise _unwritable(path, error) from None
            write_file(path, new)
            undo.callback(write_file, path, old)
        undo.pop_all()


def _is_replaceable(old: os.stat_result) -> bool:
    """Whether replacing the file would keep its owner and its hard links."""
    if not hasattr(os, "geteuid"):  # Windows
        return old.st_nlink == 1
    is_ours = old.st_uid == os.geteuid() and old.st_gid in (os.getegid(), *os.getgroups())
    return old.st_nlink == 1 and is_ours


def _overwrite(path: Path, content: bytes) -> None:
    """In place. The old content is put back if the new does not fit."""

    def put(data: bytes) -> None:
        with path.open("r+b") as file:
            file.write(data)
            file.truncate()
            os.fsync(file.fileno())

    old = path.read_bytes()
    with _signals_deferred(), ExitStack() as undo:
        undo.callback(put, old)
        put(content)
        undo.pop_all()


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """A signal that would end the program waits until the block is done."""
    received: list[int] = []
    try:
        with ExitStack() as restore:
            for number in (getattr(signal, name) for name in _ENDINGS if hasattr(signal, name)):
                with suppress(ValueError):  # not the main thread, which no handler interrupts
                    before = signal.signal(number, lambda number, _: received.append(number))
                    restore.callback(signal.signal, number, before)
            yield
    finally:
        for number in received:
            signal.raise_signal(number)


def _publish(draft: Path, path: Path, replace: bool) -> None:
    if draft.is_dir() and path == Path.cwd():  # replacing it would strand the user's shell
        for entry in list(draft.iterdir()):
            entry.rename(path / entry.name)
        return
    if not replace:
        path.touch(exist_ok=False)  # claims the name, should another file have appeared
    draft.replace(path)


def _shown(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f"{_shown(path)} cannot be written: {error.strerror}")
