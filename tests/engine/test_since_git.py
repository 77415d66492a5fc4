"""`--since` in each kind of clone, and what it leaves behind."""

import os
import tempfile

import pytest

from tests.repositories import BACKEND, CRD_YAML, PAIR, SAME_PLAN, Repository, under
from tests.support import PROVIDER, found, report, run, write

EMPTY_ROOT = {"main.tf": PROVIDER + BACKEND}
FULL_ROOT = {**EMPTY_ROOT, **PAIR}


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "repository")


def since(folder, *arguments, ref="HEAD", **options):
    return found(report(folder, "--since", ref, *arguments, **options))


def refusal(folder, ref, **options):
    result = run(folder, "check", "--since", ref, **options)
    assert (result.exit_code, result.stdout) == (2, "")
    return result.stderr


def test_before_the_first_commit_nothing_is_applied(repository):
    repository.write(FULL_ROOT)
    assert since(repository.path) == [SAME_PLAN]


def test_a_new_root_is_a_first_apply_even_as_a_copy_of_another(repository):
    repository.commit(under("staging", FULL_ROOT))
    repository.write(under("production", FULL_ROOT))
    document = report(repository.path, "--since", "HEAD")
    assert [(item["root"], item["severity"]) for item in document["findings"]] == [
        ("production", "error")
    ]


def test_a_renamed_root_keeps_its_past(repository):
    repository.commit(under("infra", FULL_ROOT))
    (repository.path / "envs").mkdir()
    repository.git("mv", "infra", "envs/production")
    assert since(repository.path) == []
    widget = PAIR["widget.tf"].replace('"widget"', '"gadget"')
    repository.write({"envs/production/widget.tf": widget})
    assert [rule for _, rule, _ in since(repository.path)] == ["rename-destroys-object"]


def test_renamed_roots_are_told_apart(repository):
    repository.commit({**under("a", EMPTY_ROOT), **under("b", FULL_ROOT)})
    (repository.path / "envs").mkdir()
    repository.git("mv", "a", "b", "envs")
    assert since(repository.path) == []


def test_a_deleted_root_is_not_mistaken_for_a_new_one(repository):
    other = "".join(f'output "o{number}" {{ value = 1 }}\n' for number in range(30))
    repository.commit(under("old", {**FULL_ROOT, "other.tf": other}))
    repository.git("rm", "-r", "old")
    repository.write(under("new", FULL_ROOT))
    left = [("warning", "object-exists", f"kubernetes_manifest.{n}") for n in ("crd", "widget")]
    assert since(repository.path) == [SAME_PLAN, *left]


def test_a_root_that_git_ignores_is_no_part_of_a_change(repository):
    repository.commit({".gitignore": "generated/\n", **under("generated", FULL_ROOT)})
    assert since(repository.path) == []


def test_from_any_working_directory(repository, tmp_path):
    repository.commit(under("infra", EMPTY_ROOT))
    repository.write(under("infra", PAIR))
    (tmp_path / "link").symlink_to(repository.path)
    assert since(repository.path / "infra") == [SAME_PLAN]
    assert since(tmp_path, "repository/infra") == [SAME_PLAN]
    assert since(tmp_path, "link/infra") == [SAME_PLAN]
    repository.commit()
    assert since(tmp_path, "link/infra") == []


@pytest.mark.parametrize("ref", ["nowhere", "HEAD~1", "--all", "HEAD:main.tf", "@{u}", "a..b"])
def test_a_missing_ref_is_named(repository, ref):
    repository.commit(FULL_ROOT)
    assert f"--since {ref}: git knows no such revision" in refusal(repository.path, ref)


def test_outside_a_repository(tmp_path):
    assert "is not in a git repository" in refusal(write(tmp_path, FULL_ROOT), "HEAD")


def test_without_git(repository):
    repository.commit(FULL_ROOT)
    assert "needs git" in refusal(repository.path, "HEAD", env={"PATH": str(repository.path)})


def test_a_repository_that_git_refuses_is_not_taken_for_an_empty_one(tmp_path):
    write(tmp_path, {**FULL_ROOT, ".git": "gitdir: gone\n"})
    assert "not a git repository" in refusal(tmp_path, "HEAD")


def test_a_shallow_clone(repository, tmp_path):
    base = repository.commit(EMPTY_ROOT)
    repository.commit(PAIR)
    clone = repository.clone(tmp_path / "clone", "--depth=1")
    assert since(clone.path) == []
    assert "fetch-depth: 0" in refusal(clone.path, base)
    clone.git("fetch", "--depth=1", "origin", base)
    assert since(clone.path, ref=base) == [SAME_PLAN]


def test_a_partial_clone_is_not_made_to_fetch(repository, tmp_path):
    repository.commit({"main.tf": PROVIDER})
    repository.commit(FULL_ROOT)
    repository.git("config", "uploadpack.allowFilter", "true")
    clone = repository.clone(tmp_path / "clone", "--filter=blob:none")
    assert since(clone.path) == []
    assert "`git diff HEAD~1` fetches them" in refusal(clone.path, "HEAD~1")
    clone.git("diff", "HEAD~1")
    assert since(clone.path, ref="HEAD~1") == [SAME_PLAN]


def test_a_sparse_clone_needs_nothing_outside_its_folders(repository, tmp_path):
    others = under("other", FULL_ROOT) | {"other/old.txt": "old"}
    repository.commit(under("infra", EMPTY_ROOT) | others)
    (repository.path / "other/old.txt").unlink()
    repository.commit(under("infra", PAIR))
    repository.git("config", "uploadpack.allowFilter", "true")
    clone = repository.clone(tmp_path / "clone", "--filter=blob:none", "--sparse")
    clone.git("sparse-checkout", "set", "infra")
    assert since(clone.path, "infra", ref="HEAD~1") == [SAME_PLAN]


def test_a_repository_with_longer_hashes(tmp_path):
    repository = Repository(tmp_path, "--object-format=sha256")
    repository.commit(EMPTY_ROOT)
    repository.commit(PAIR)
    assert (since(tmp_path), since(tmp_path, ref="HEAD~1")) == ([], [SAME_PLAN])


def test_a_worktree_has_its_own_head(repository, tmp_path):
    repository.commit(EMPTY_ROOT)
    repository.git("worktree", "add", tmp_path / "other", "-b", "other")
    Repository(tmp_path / "other").commit(PAIR)
    assert since(tmp_path / "other") == []
    assert since(tmp_path / "other", ref="main") == [SAME_PLAN]


@pytest.mark.parametrize("part", ["module", "root"])
def test_a_submodule_is_read_at_the_commit_that_the_revision_names(repository, tmp_path, part):
    shared = Repository(tmp_path / "shared")
    shared.commit(EMPTY_ROOT if part == "root" else {"main.tf": "# empty\n"})
    repository.git("submodule", "add", shared.url, "shared")
    caller = {"main.tf": PROVIDER + BACKEND + 'module "shop" { source = "./shared" }\n'}
    before = repository.commit(caller if part == "module" else {})
    Repository(repository.path / "shared").commit(PAIR)
    repository.commit()
    # As inside a git hook.
    env = {"GIT_DIR": str(repository.path / ".git"), "GIT_INDEX_FILE": ".git/index"}
    assert since(repository.path, env=env) == []
    assert [item[:2] for item in since(repository.path, ref=before, env=env)] == [SAME_PLAN[:2]]


def test_a_submodule_that_is_not_checked_out(repository, tmp_path):
    shared = Repository(tmp_path / "shared")
    shared.commit(PAIR)
    repository.git("submodule", "add", shared.url, "shared")
    repository.commit({"main.tf": PROVIDER + 'module "shop" { source = "./shared" }\n'})
    assert since(repository.clone(tmp_path / "clone").path) == []


def test_links_in_the_revision_lead_to_the_revision(repository):
    repository.write({"shared/shop.txt": "# empty\n", "infra/crd.yaml": CRD_YAML})
    (repository.path / "infra/shop.tf").symlink_to("../shared/shop.txt")
    repository.commit(under("infra", EMPTY_ROOT))
    repository.write({"shared/shop.txt": PAIR["crd.tf"] + PAIR["widget.tf"]})
    assert since(repository.path) == [SAME_PLAN]


def everything_in(top):
    paths = (os.path.join(folder, n) for folder, ds, fs in os.walk(top) for n in ds + fs)  # noqa: PTH118
    return {path: (os.lstat(path).st_mtime_ns, os.lstat(path).st_ctime_ns) for path in paths}


def test_nothing_is_touched_or_left_behind(repository, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    (repository.path / "was-a-link").symlink_to(repository.path)
    repository.commit({**EMPTY_ROOT, ".gitignore": "*.log\ncache/\n", "notes.txt": "old"})
    (repository.path / "was-a-link").unlink()
    repository.write({**PAIR, "was-a-link/sub/new.log": "", "cache/a/b": "", "notes.txt": "new"})
    repository.git("add", "crd.tf")
    os.utime(repository.path / "main.tf", (1, 1))  # `git diff` would refresh the index
    before = everything_in(repository.path)
    assert since(repository.path) == [SAME_PLAN]
    assert everything_in(repository.path) == before
    assert list(scratch.iterdir()) == []


def test_no_program_that_the_repository_names_is_run(repository, tmp_path):
    repository.commit({**FULL_ROOT, ".gitattributes": "* filter=mark diff=mark\n"})
    for setting in ("filter.mark.clean", "filter.mark.smudge", "core.fsmonitor"):
        repository.git("config", setting, f"touch '{tmp_path}/ran'; cat")
    repository.write({"main.tf": PROVIDER})
    assert since(repository.path) == []
    assert not (tmp_path / "ran").exists()
