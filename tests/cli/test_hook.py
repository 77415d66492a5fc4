"""Which roots `tfk8s-doctor hook` checks, and against what."""

import json

import pytest

from tests.repositories import BACKEND, CRD, CRD_YAML, PAIR, SAME_PLAN, WIDGET, Repository, under
from tests.support import PROVIDER, found, run, write

ROOT = PROVIDER + BACKEND
CONFIG_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: NAME, namespace: default}\n"


def manifest(name, text):
    return f'resource "kubernetes_manifest" "{name}" {{\n  manifest = yamldecode({text})\n}}\n'


def call(name, source):
    return f'module "{name}" {{ source = "{source}" }}\n'


FILES = {
    "envs/a/main.tf": ROOT + call("app", "../../modules/app"),
    "envs/a/terraform.tfvars": "",
    "envs/a/vars/prod.tfvars": "",
    "envs/a/notes.yaml": "",
    "envs/b/main.tf": ROOT + call("app", "../../modules/app") + call("own", "./own"),
    "envs/b/own/main.tf.json": "{}",
    "envs/c/main.tofu": ROOT + manifest("shared", 'file("../../manifests/one.yaml")'),
    "envs/d/main.tf": ROOT
    + """
      locals { top = "${path.module}/../.." }
      resource "kubernetes_manifest" "each" {
        for_each = fileset("${local.top}/many", "**/*.yaml")
        manifest = yamldecode(file("${local.top}/many/${each.key}"))
      }
      """,
    "envs/e/main.tf": ROOT
    + """
      provider "helm" {
        kubernetes = { config_path = "~/.kube/config" }
      }
      resource "helm_release" "operator" {
        name  = "operator"
        chart = "../../charts/operator"
      }
      """,
    "modules/app/main.tf": call("base", "../base"),
    "modules/base/main.tf": manifest("base", 'templatefile("${path.module}/base.tftpl", {})'),
    "modules/base/base.tftpl": CONFIG_MAP.replace("NAME", "base"),
    "modules/alone/main.tf": 'variable "name" {}\n',
    "manifests/one.yaml": CONFIG_MAP.replace("NAME", "one"),
    "manifests/unused.yaml": "",
    "many/first.yaml": CONFIG_MAP.replace("NAME", "first"),
    "many/deep/second.yaml": CONFIG_MAP.replace("NAME", "second"),
    "charts/operator/Chart.yaml": "apiVersion: v2\nname: operator\nversion: 1.0.0\n"
    "dependencies:\n- {name: crds, version: 1.0.0, repository: 'file://../crds'}\n",
    "charts/operator/values.yaml": "{}\n",
    "charts/operator/templates/_helpers.tpl": "",
    "charts/crds/Chart.yaml": "apiVersion: v2\nname: crds\nversion: 1.0.0\n",
    "charts/crds/crds/crd.yaml": CRD_YAML,
    ".github/workflows/test.yml": "",
    "README.md": "",
}


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "repository")


@pytest.fixture
def monorepo(repository):
    repository.commit(FILES)
    return repository


def hook(repository, *arguments, **options):
    result = run(repository.path, "hook", "--format", "json", *arguments, **options)
    assert result.stdout, result.stderr
    return json.loads(result.stdout)


def checked(repository, *arguments):
    document = hook(repository, *arguments)
    return " ".join(sorted(item["root"] for item in document["roots"] + document["failures"]))


def test_a_file_selects_the_roots_that_use_it(monorepo):
    expected = {
        "envs/a/main.tf": "envs/a",
        "envs/a/terraform.tfvars": "envs/a",
        "envs/a/vars/prod.tfvars": "envs/a",
        "envs/a/notes.yaml": "",
        "envs/b/own/main.tf.json": "envs/b",
        "envs/c/main.tofu": "envs/c",
        "modules/app/main.tf": "envs/a envs/b",
        "modules/base/main.tf": "envs/a envs/b",
        "modules/base/base.tftpl": "envs/a envs/b",
        "modules/alone/main.tf": "modules/alone",
        "manifests/one.yaml": "envs/c",
        "manifests/unused.yaml": "",
        "many/deep/second.yaml": "envs/d",
        "charts/operator/values.yaml": "envs/e",
        "charts/operator/templates/_helpers.tpl": "envs/e",
        "charts/crds/crds/crd.yaml": "envs/e",
        ".github/workflows/test.yml": "",
        "README.md": "",
    }
    assert {name: checked(monorepo, name) for name in expected} == expected


def test_each_root_is_checked_once(monorepo):
    assert checked(monorepo, *FILES) == "envs/a envs/b envs/c envs/d envs/e modules/alone"


@pytest.mark.parametrize(
    ("deleted", "roots"),
    [
        ("modules/base", "envs/a envs/b"),
        ("modules/base/base.tftpl", "envs/a envs/b"),
        ("envs/a/terraform.tfvars", "envs/a"),
        ("envs/a", ""),
        ("manifests", "envs/c"),
        ("many/deep", "envs/d"),
        ("charts/operator", "envs/e"),
    ],
)
def test_a_deletion_selects_roots_though_no_file_is_named(monorepo, deleted, roots):
    monorepo.git("rm", "-r", deleted)
    assert checked(monorepo) == roots


def test_a_broken_module_fails_its_callers(monorepo):
    monorepo.write({"modules/base/main.tf": "resource {{{"})
    assert checked(monorepo, "modules/base/main.tf") == "envs/a envs/b"
    assert run(monorepo.path, "hook", "modules/base/main.tf").exit_code == 2
    assert run(monorepo.path, "hook", "envs/c/main.tofu").exit_code == 0


def test_a_file_behind_a_link(monorepo):
    monorepo.write({"shared/extra.tf.in": "", "envs/f/main.tf": ROOT + manifest("m", 'file("m")')})
    (monorepo.path / "envs/a/extra.tf").symlink_to("../../shared/extra.tf.in")
    (monorepo.path / "envs/f/m").symlink_to("../../manifests/one.yaml")
    assert checked(monorepo, "shared/extra.tf.in") == "envs/a"
    assert checked(monorepo, "manifests/one.yaml") == "envs/c envs/f"


def test_a_variable_file_in_the_options(repository):
    repository.commit({"infra/main.tf": ROOT, "ops/prod.tfvars": ""})
    assert checked(repository, "ops/prod.tfvars") == ""
    assert checked(repository, "--var-file=ops/prod.tfvars", "ops/prod.tfvars") == "infra"


def test_a_submodule_that_moved_on(repository, tmp_path):
    shared = Repository(tmp_path / "shared")
    shared.commit({"main.tf": "# empty\n"})
    repository.git("submodule", "add", shared.url, "shared")
    repository.commit({"a/main.tf": ROOT + call("shop", "../shared"), "b/main.tf": ROOT})
    assert checked(repository) == ""
    Repository(repository.path / "shared").commit(PAIR)
    assert [(item["root"], item["rule"]) for item in hook(repository)["findings"]] == [
        ("a", SAME_PLAN[1])
    ]


def test_it_stops_only_the_commit_that_adds_the_pair(repository):
    repository.commit({"main.tf": ROOT})
    repository.write(PAIR)
    assert run(repository.path, "hook", *PAIR).exit_code == 1
    repository.commit()
    assert run(repository.path, "hook", *PAIR).exit_code == 0
    assert found(hook(repository, "--first-apply", *PAIR)) == [SAME_PLAN]


def test_a_range_is_compared_with_its_start(repository):
    repository.commit({"main.tf": ROOT})
    repository.git("switch", "-c", "topic")
    repository.commit({"crd.tf": CRD, "crd.yaml": CRD_YAML})
    repository.commit({"widget.tf": WIDGET})
    env = {"PRE_COMMIT_FROM_REF": "main", "PRE_COMMIT_TO_REF": "topic"}
    assert found(hook(repository, *PAIR, env=env)) == [SAME_PLAN]


def test_a_merge_does_not_bring_what_the_other_branch_had(repository):
    repository.commit(under("infra", {"main.tf": ROOT}))
    repository.git("branch", "topic")
    repository.commit(under("infra", PAIR))
    repository.git("switch", "topic")
    repository.git("merge", "--no-ff", "--no-commit", "main")
    assert found(hook(repository, "infra/widget.tf")) == []
    repository.write({"infra/widget.tf": WIDGET.replace("size", "sise")})
    assert [rule for _, rule, _ in found(hook(repository, "infra/widget.tf"))] == [
        "schema-mismatch"
    ]


def test_it_is_silent_where_no_root_is_concerned(repository):
    repository.write({"values.yaml": ""})
    result = run(repository.path, "hook", "values.yaml")
    assert (result.exit_code, result.output) == (0, "")


def test_outside_a_repository(tmp_path):
    result = run(write(tmp_path, {"main.tf": ROOT}), "hook", "main.tf")
    assert result.exit_code == 2
    assert "runs in a git repository" in result.stderr


def test_terragrunt_units(repository):
    unit = """
      include "root" { path = find_in_parent_folders("root.hcl") }
      terraform { source = "${get_repo_root()}/modules//NAME" }
      locals { env = yamldecode(file(find_in_parent_folders("env.yaml"))) }
      """
    repository.commit(
        {
            "live/root.hcl": "",
            "live/dev/env.yaml": "{}",
            "live/dev/shop/terragrunt.hcl": unit.replace("NAME", "shop"),
            "live/prod/env.yaml": "{}",
            "live/prod/shop/terragrunt.hcl": unit.replace("NAME", "shop"),
            "live/prod/dns/terragrunt.hcl": unit.replace("NAME", "dns"),
            "modules/dns/main.tf": PROVIDER,
            **under("modules/shop", {"main.tf": PROVIDER, **PAIR}),
        }
    )
    expected = {
        "live/root.hcl": "live/dev/shop live/prod/dns live/prod/shop",
        "live/prod/env.yaml": "live/prod/dns live/prod/shop",
        "live/prod/dns/terragrunt.hcl": "live/prod/dns",
        "modules/shop/widget.tf": "live/dev/shop live/prod/shop",
        "modules/shop/crd.yaml": "live/dev/shop live/prod/shop",
    }
    assert {name: checked(repository, name) for name in expected} == expected
    assert found(hook(repository, "modules/shop/widget.tf")) == []
    repository.write(under("modules/dns", PAIR))
    assert found(hook(repository, "modules/dns/widget.tf")) == [SAME_PLAN]


def test_settings_select_and_exclude_roots(repository):
    settings = 'exclude = ["vendor"]\nvar_files = ["vars/all.tfvars"]\n'
    roots = {"infra/main.tf": ROOT, "vendor/main.tf": ROOT, "vars/all.tfvars": ""}
    repository.commit({".tfk8s-doctor.toml": settings, **roots})
    assert checked(repository, ".tfk8s-doctor.toml") == "infra"
    assert checked(repository, "vars/all.tfvars") == "infra"
    assert checked(repository, "vendor/main.tf") == ""


def test_a_file_that_the_commit_leaves_out_is_no_part_of_it(repository):
    repository.commit({"main.tf": ROOT})
    repository.write(PAIR)
    repository.git("add", "crd.tf", "crd.yaml")
    committing = {"GIT_INDEX_FILE": ".git/index"}
    assert found(hook(repository, "crd.tf", env=committing)) == []
    repository.git("add", "widget.tf")
    assert found(hook(repository, "crd.tf", env=committing)) == [SAME_PLAN]


def test_a_baseline_hides_what_always_failed(repository):
    repository.commit({"main.tf": ROOT, **PAIR, "widget.tf": WIDGET.replace("size", "sise")})
    assert run(repository.path, "hook", "widget.tf").exit_code == 1
    run(repository.path, "check", "--since=HEAD", "--write-baseline=known.json")
    assert run(repository.path, "hook", "--baseline=known.json", "widget.tf").exit_code == 0


@pytest.mark.parametrize("changed", [".deploy/widget.tf", "modules/empty/main.tf"])
def test_a_root_in_a_hidden_folder(tmp_path, changed):
    repository = Repository(tmp_path)
    root = {"main.tf": PROVIDER + call("empty", "../modules/empty"), **PAIR}
    repository.commit(under(".deploy", root) | {"modules/empty/main.tf": ""})
    result = run(tmp_path, "hook", changed, "--first-apply", "--format", "json")
    assert found(json.loads(result.stdout)) == [SAME_PLAN]


def test_a_module_whose_source_is_computed(tmp_path):
    main = 'variable "kind" { default = "crds" }\n' + call("m", "../modules/${var.kind}")
    files = {"root/main.tf": PROVIDER + main + WIDGET, "modules/crds/crd.yaml": CRD_YAML}
    Repository(tmp_path).commit(files | {"modules/crds/main.tf": CRD})
    result = run(tmp_path, "hook", "modules/crds/main.tf", "--first-apply", "--format", "json")
    document = json.loads(result.stdout)
    assert ([root["root"] for root in document["roots"]], found(document)) == (
        ["root"],
        [SAME_PLAN],
    )
