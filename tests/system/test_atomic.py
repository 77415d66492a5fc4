import os

import pytest

from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.system.atomic import write_file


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
