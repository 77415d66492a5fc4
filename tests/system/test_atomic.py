import os
import signal
from pathlib import Path
from unittest import mock

import pytest

from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.system.atomic import rewrite_files, write_file


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_a_file_is_replaced_whole_or_not_at_all(tmp_path, monkeypatch):
    def interrupted(_):
        raise KeyboardInterrupt

    write_file(tmp_path / "report", b"before")
    monkeypatch.setattr(os, "fsync", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_file(tmp_path / "report", b"after")
    assert contents(tmp_path) == {"report": "before"}


def test_a_file_that_has_appeared_is_never_replaced(tmp_path):
    write_file(tmp_path / "a.tf", b"first", replace=False)
    with pytest.raises(InputError, match="cannot be written"):
        write_file(tmp_path / "a.tf", b"second", replace=False)
    assert contents(tmp_path) == {"a.tf": "first"}


def test_a_replaced_file_keeps_its_mode_and_its_links(tmp_path):
    (tmp_path / "report").touch(0o600)
    (tmp_path / "link").symlink_to("report")
    write_file(tmp_path / "link", b"new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "report").read_text() == "new"
    assert (tmp_path / "report").stat().st_mode & 0o777 == 0o600


def test_a_replaced_file_keeps_its_hard_links(tmp_path):
    write_file(tmp_path / "a", b"a long text")
    (tmp_path / "b").hardlink_to(tmp_path / "a")
    write_file(tmp_path / "a", b"new")
    assert contents(tmp_path) == {"a": "new", "b": "new"}


def test_the_file_of_another_user_stays_the_same_file(tmp_path, monkeypatch):
    write_file(path := tmp_path / "a", b"old")
    before = path.stat()
    monkeypatch.setattr(os, "geteuid", lambda: before.st_uid + 1)
    write_file(path, b"new")
    assert (path.stat().st_ino, path.read_text()) == (before.st_ino, "new")


def test_a_write_in_place_that_fails_is_undone(tmp_path, monkeypatch):
    write_file(tmp_path / "a", b"old")
    (tmp_path / "b").hardlink_to(tmp_path / "a")
    monkeypatch.setattr(os, "fsync", mock.Mock(side_effect=[OSError(28, "No space"), None]))
    with pytest.raises(InputError, match="No space"):
        write_file(tmp_path / "a", b"a long text")
    assert contents(tmp_path) == {"a": "old", "b": "old"}


def test_a_signal_waits_until_all_files_are_edited(tmp_path, monkeypatch):
    def interrupted(draft, path):
        os.rename(draft, path)  # noqa: PTH104
        signal.raise_signal(signal.SIGINT)

    for name in "ab":
        write_file(tmp_path / name, b"old")
    monkeypatch.setattr(Path, "replace", interrupted)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        rewrite_files({tmp_path / name: (b"old", b"new") for name in "ab"})
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert contents(tmp_path) == {"a": "new", "b": "new"}
