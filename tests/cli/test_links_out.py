"""Nothing is written through a link that leads out of the checked tree."""

import pytest

from tests.builders import crd, widget
from tests.repositories import Repository
from tests.support import PROVIDER, run, write


@pytest.fixture(params=["git", "plain"])
def tree(tmp_path, request):
    write(tmp_path, {"tree/main.tf": PROVIDER + crd() + widget(), "outside/file": ""})
    if request.param == "git":
        Repository(tmp_path / "tree")
    links = {"file": "../outside/file", "folder": "../outside", "new": "../outside/new"}
    for name, target in (links | {"chain": "folder/file"}).items():
        (tmp_path / "tree" / name).symlink_to(target)
    return tmp_path / "tree"


def outside(tree):
    return {path.name: path.read_text() for path in (tree.parent / "outside").iterdir()}


@pytest.mark.parametrize("name", ["file", "new", "chain", "folder/file", "folder/deep/new"])
@pytest.mark.parametrize("flag", ["--output=junit=", "--write-baseline="])
def test_no_report_and_no_baseline(tree, flag, name):
    result = run(tree, "check", flag + name)
    assert (result.exit_code, outside(tree)) == (2, {"file": ""})
    assert "leads out of the checked tree" in result.stderr


def test_nor_from_another_working_directory(tree):
    result = run(tree.parent / "outside", "check", tree, f"--output=junit={tree}/file")
    assert (result.exit_code, outside(tree)) == (2, {"file": ""})


def test_no_layers(tree):
    result = run(tree, "split", ".", "--out", "folder/layers")
    assert "leads out of the checked tree" in result.stderr and outside(tree) == {"file": ""}


def test_no_cache(tree):
    run(tree, "check", env={"TFK8S_DOCTOR_CACHE_DIR": str(tree / "folder")})
    assert outside(tree) == {"file": ""}


def test_a_link_into_git_s_own_folder_leads_out(tmp_path):
    Repository(tmp_path).commit({"main.tf": PROVIDER})
    (tmp_path / "report").symlink_to(".git/config")
    assert run(tmp_path, "check", "--output=junit=report").exit_code == 2
    assert "[core]" in (tmp_path / ".git/config").read_text()


@pytest.mark.parametrize("name", ["../outside/file", "../mine", "inner"])
def test_the_user_s_own_choice_and_a_link_that_stays_inside_work(tree, name):
    (tree.parent / "mine").symlink_to("outside/file")
    (tree / "inner").symlink_to("report.xml")
    assert run(tree, "check", f"--output=junit={name}").exit_code == 1
    assert "<testsuite" in (tree / name).read_text()
