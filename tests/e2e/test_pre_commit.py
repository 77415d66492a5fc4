"""Real pre-commit installs the hook from a git URL, and real git runs it."""

import sys

import pytest

from tests.e2e.shipping import PROJECT, execute, published
from tests.repositories import BACKEND, CRD, CRD_YAML, KIND_LINE, PAIR, WIDGET, Repository, under
from tests.support import PROVIDER

ROOT = PROVIDER + BACKEND
CALLER = ROOT + 'module "shop" { source = "../modules/shop" }\n'


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    """The example configuration, aimed at today's files, and a home that all tests share."""
    folder = tmp_path_factory.mktemp("pre-commit")
    example = (PROJECT / "examples/pre-commit-config.yaml").read_text()
    url = published(folder / "tfk8s-doctor").url
    config = example.replace("https://github.com/OWNER/tfk8s-doctor", url)
    return config, {"PRE_COMMIT_HOME": str(folder / "home"), "PIP_COMPILE": "0"}


class User(Repository):
    def __init__(self, path, env):
        super().__init__(path)
        self.env = env

    def pre_commit(self, *words, status=0):
        words = (sys.executable, "-m", "pre_commit", *words)
        return execute(self.path, *words, env=self.env, status=status).stdout

    def try_commit(self, files, *options):
        self.write(files)
        if files:
            self.git("add", *files)
        done = self.attempt("commit", "--message=change", *options, env=self.env)
        return done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def user(tmp_path, installation):
    config, env = installation
    user = User(tmp_path / "infrastructure", env)
    user.commit({".pre-commit-config.yaml": config, "infra/main.tf": ROOT})
    user.pre_commit("install")
    return user


def test_a_crd_with_its_resource_is_stopped_and_two_commits_are_not(user):
    passed, output = user.try_commit(under("infra", PAIR))
    assert not passed
    assert "error[crd-created-in-same-plan]" in output
    assert f"infra/widget.tf:{KIND_LINE}:" in output
    # Git gives the hook an index of its own here, and the staged resource is no part of it.
    assert user.try_commit({}, "infra/crd.tf", "infra/crd.yaml")[0]
    assert user.try_commit({})[0]
    assert "No findings" in user.pre_commit("run", "--all-files")
    ranged = user.pre_commit("run", "--from-ref=HEAD~2", "--to-ref=HEAD", status=1)
    assert "error[crd-created-in-same-plan]" in ranged


def test_a_warning_is_shown_though_the_commit_passes(user):
    racing = """
      resource "kubernetes_namespace_v1" "shop" {
        metadata { name = "shop" }
      }
      resource "kubernetes_config_map_v1" "settings" {
        metadata {
          name      = "settings"
          namespace = "shop"
        }
      }
      """
    passed, output = user.try_commit({"infra/shop.tofu": racing})
    assert passed, output
    assert "warning[namespace-race]" in output


def test_a_shared_module_selects_each_caller_once(user):
    module = {"crd.yaml": CRD_YAML, "crd.tf": CRD, "widget.tf": WIDGET}
    user.commit({"a/main.tf": CALLER, "b/main.tf": CALLER, **under("modules/shop", module)})
    others = {f"modules/shop/more{number}.tf.json": "{}" for number in range(20)}
    narrower = {"modules/shop/crd.yaml": CRD_YAML.replace("size", "length")}
    _, output = user.try_commit({**others, **narrower})
    assert output.count("Checked ") == 1
    assert "Checked 4 objects in 2 roots" in output


def test_deleting_a_file_that_a_root_reads_is_stopped(user):
    user.commit(under("infra", PAIR))
    (user.path / "infra/crd.yaml").unlink()
    passed, output = user.try_commit({}, "--all")
    assert not passed
    assert "crd.yaml" in output


def test_in_a_worktree(user, tmp_path):
    user.git("worktree", "add", tmp_path / "other", "-b", "other")
    passed, output = User(tmp_path / "other", user.env).try_commit(under("infra", PAIR))
    assert not passed
    assert "error[crd-created-in-same-plan]" in output


def test_a_commit_of_something_else_checks_nothing(user):
    user.commit({"infra/broken.tf": "{"})
    passed, output = user.try_commit({"app/main.py": "", "app/config.yaml": ""})
    assert passed, output
    assert "Checked" not in output


def test_the_second_hook_makes_the_edit_and_the_next_commit_passes(user, installation):
    config = installation[0].replace("id: tfk8s-doctor", "id: tfk8s-doctor-fix")
    quota = """\
resource "kubernetes_manifest" "quota" {
  manifest = {
    apiVersion = "v1"
    kind       = "ResourceQuota"
    metadata   = { name = "quota", namespace = "default" }
    spec       = { hard = { cpu = "%s" } }
  }
}
"""
    files = {".pre-commit-config.yaml": config, "infra/quota.tf": quota % "1000m"}
    passed, output = user.try_commit(files)
    assert not passed and "Fixed 1 finding in infra/quota.tf" in output
    assert (user.path / "infra/quota.tf").read_text() == quota % "1"
    assert user.try_commit({}, "--all")[0]
