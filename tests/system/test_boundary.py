import os
import random

from tfk8s_doctor.system.boundary import Boundary, forget_real_folders, real_path


def test_real_path_agrees_with_the_system(tmp_path, monkeypatch):
    (tmp_path / "a/b").mkdir(parents=True)
    (tmp_path / "a/file").touch()
    links = {"up": "..", "a/down": "b", "a/b/far": "/usr", "a/lost": "nothing"}
    for name, target in links.items():
        (tmp_path / name).symlink_to(target)
    monkeypatch.chdir(tmp_path)
    chance = random.Random(1)
    steps = ["a", "a", "b", "file", "up", "down", "far", "lost", "none", ".", "..", ""]
    for _ in range(2000):
        path = "/".join(["a", *chance.choices(steps, k=chance.randint(0, 5))])
        assert str(real_path(path)) == os.path.realpath(path), path


def test_a_link_that_comes_later_is_followed(tmp_path):
    boundary = Boundary((tmp_path / "tree",), True)
    (tmp_path / "tree/old").mkdir(parents=True)
    assert boundary.holds(tmp_path / "tree/new/x") and boundary.holds(tmp_path / "tree/old/x")
    (tmp_path / "tree/new").symlink_to(tmp_path)
    assert not boundary.holds(tmp_path / "tree/new/x")
    (tmp_path / "tree/old").rmdir()
    (tmp_path / "tree/old").symlink_to(tmp_path)
    forget_real_folders()
    assert not boundary.holds(tmp_path / "tree/old/x")


def test_a_like_name_and_git_are_outside(tmp_path):
    boundary = Boundary((tmp_path / "tree",), True)
    inside = ["tree", "tree/a", "tree/.github/a"]
    outside = ["tree2", "tree2/a", "tree/.git", "tree/a/.git/config", "."]
    assert [name for name in inside + outside if boundary.holds(tmp_path / name)] == inside
