import os

import pytest

from tfk8s_doctor.system import cache


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TFK8S_DOCTOR_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_entries_are_keyed_by_kind_content_and_version(monkeypatch):
    cache.Cache().store("kind", b"a", {"b": [1]})
    assert cache.Cache().load("kind", b"a") == {"b": [1]}
    assert cache.Cache().load("kind", b"b") is None
    assert cache.Cache().load("other", b"a") is None
    monkeypatch.setattr(cache, "__version__", "other")
    assert cache.Cache().load("kind", b"a") is None


@pytest.mark.parametrize(("xdg", "expected"), [("{}/xdg", "xdg"), ("relative", ".cache")])
def test_the_default_folder(tmp_path, monkeypatch, xdg, expected):
    monkeypatch.delenv("TFK8S_DOCTOR_CACHE_DIR")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", xdg.format(tmp_path))
    cache.Cache().store("kind", b"a", 1)
    assert len(list((tmp_path / expected / "tfk8s-doctor").iterdir())) == 1


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-1] + b"2"),
        lambda path: path.chmod(0o666),
    ],
    ids=["emptied", "altered", "writable by others"],
)
def test_a_doubtful_entry_is_a_miss(folder, spoil):
    cache.Cache().store("kind", b"a", 1)
    spoil(*folder.iterdir())
    assert cache.Cache().load("kind", b"a") is None
    cache.Cache().store("kind", b"a", 1)
    assert cache.Cache().load("kind", b"a") == 1


def test_a_folder_that_cannot_be_written_is_a_miss(folder):
    folder.write_text("a file is in the way")
    cache.Cache().store("kind", b"a", 1)
    assert cache.Cache().load("kind", b"a") is None


def test_the_oldest_entry_makes_room_and_other_files_stay(folder, monkeypatch):
    monkeypatch.setattr(cache, "LARGEST_CACHE", 25_000)
    cache.Cache().store("kind", b"a", "x" * 10_000)
    (folder / "notes.txt").write_text("mine")
    for path in folder.iterdir():
        os.utime(path, (1, 1))
    cache.Cache().store("kind", b"b", "x" * 10_000)
    cache.Cache().store("kind", b"c", "x" * 10_000)
    assert [bool(cache.Cache().load("kind", key)) for key in (b"a", b"b", b"c")] == [
        False,
        True,
        True,
    ]
    assert (folder / "notes.txt").exists()
