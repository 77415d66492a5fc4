"""The copy of a revision, whose folders are filled as they are looked into."""

import os

import pytest

from tests.support import write
from tfk8s_doctor.config.linked_copy import LinkedCopy
from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.system.reader import Reader

SAME = {"a/b/main.tf": "main", "c/d/e/data": "data", "c/d/other": "", "far/away/file": ""}


@pytest.fixture
def copied(tmp_path):
    def copied(texts=None, links=None):
        (folder := tmp_path.resolve() / "copy").mkdir()
        reader = Reader()
        copy = LinkedCopy(write(tmp_path.resolve() / "today", SAME), folder, reader)
        copy.write(texts or {}, links or {}, SAME)
        reader.before_looks.append(copy.reach)
        return folder, reader

    return copied


def test_only_the_folders_on_the_way_are_filled(copied):
    folder, reader = copied()
    assert reader.read_text(folder / "a/b/main.tf") == "main"
    assert list(reader.listing(folder)) == ["a", "c", "far"]
    assert os.listdir(folder / "far") == []  # noqa: PTH208


def test_a_folder_with_an_old_file_gets_the_rest_too(copied):
    folder, reader = copied({"c/d/old": b"old"})
    assert reader.listing(folder / "c/d") == {"e": True, "old": False, "other": False}


@pytest.mark.parametrize(
    "path", ["a/b/../../c/d/e/data", "a/file", "a/folder/e/data", "a/folder/../d/e/data", "chain"]
)
def test_a_file_is_found_by_any_path(copied, path):
    links = {"a/file": "../c/d/e/data", "a/folder": "../c/d", "chain": "a/folder/e/data"}
    folder, reader = copied(links=links)
    assert reader.read_text(folder / path) == "data"


def test_a_function_finds_files_that_nothing_has_listed(copied, tmp_path):
    folder, reader = copied()
    files = Files(folder / "a/b", [tmp_path], reader)
    assert files.glob("../../c", "**") == ["d/e/data", "d/other"]


def test_nothing_is_made_through_a_link(copied, tmp_path):
    """A commit can hold a link and a folder under one name, or under names that macOS confuses."""
    (outside := tmp_path / "outside").mkdir()
    folder, reader = copied(links={"c": str(outside)})
    assert not reader.exists(folder / "c/d/e/data")
    assert list(outside.iterdir()) == []


def test_a_path_is_followed_only_as_far_as_there_are_folders(copied):
    folder, reader = copied()
    assert not reader.exists(f"{folder}/a" + "/x" * 100_000)
    assert not reader.exists(f"{folder}/a/\0")
