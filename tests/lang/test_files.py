import os

import pytest

from tests.lang.console import write_files
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.system import reader


@pytest.fixture
def repository(tmp_path):
    names = ["outside/a.yaml", "repo/shared/b.yaml", "repo/root/c.yaml", "repo/.git/config"]
    write_files(tmp_path, dict.fromkeys(names, "text"))
    (tmp_path / "repo/root/out").symlink_to(tmp_path / "outside")
    (tmp_path / "repo/root/out.yaml").symlink_to(tmp_path / "outside/a.yaml")
    (tmp_path / "repo/root/in.yaml").symlink_to("../shared/b.yaml")
    (tmp_path / "repo/root/loop").symlink_to(".")
    return (tmp_path / "repo").resolve()


@pytest.fixture
def files(repository):
    return Files(repository / "root", [repository])


@pytest.mark.parametrize(
    "path", ["../../outside/a.yaml", "out/a.yaml", "out.yaml", "~/a.yaml", "../.git/config", "a\0"]
)
def test_outside(files, path, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "outside"))
    assert files.locate(path) is None
    assert not files.exists(path)
    with pytest.raises(EvalError, match="outside"):
        files.read_bytes(path)
    assert not files.touched


def test_inside(files, repository):
    assert files.read_text("in.yaml") == "text"
    assert not files.exists("none")
    assert files.touched == {repository / "shared/b.yaml", repository / "root/none"}


def test_glob_stays_inside_and_ends(files, repository):
    assert files.glob(".", "**/*.yaml") == ["c.yaml", "in.yaml"]
    assert files.globbed == {repository / "root"}


def test_only_regular_files(files, repository):
    os.mkfifo(repository / "root/pipe")
    for path in ("pipe", "none", "."):
        with pytest.raises(EvalError) as caught:
            files.read_bytes(path)
        assert caught.value.kind == "missing-file"


def test_limits(files, monkeypatch):
    monkeypatch.setattr(reader, "LARGEST_FILE", 3)
    with pytest.raises(EvalError, match="larger"):
        files.read_bytes("c.yaml")
    with pytest.raises(EvalError, match="alternatives"):
        files.glob(".", "{a,b}" * 40)


def test_utf16_is_named(files, repository):
    (repository / "root/wide").write_text("a", encoding="utf-16")
    with pytest.raises(EvalError, match="UTF-16"):
        files.read_text("wide")
