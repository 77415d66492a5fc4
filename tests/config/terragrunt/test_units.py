"""Terragrunt units. The expected values are those that Terragrunt 1.0.6 renders."""

import pytest

from tests.engine.samples import (
    CRD_ERROR,
    ISSUER,
    NAMESPACE,
    OPERATOR,
    RACE,
    commit,
    config_map,
    findings,
    repository,
)
from tests.support import PROVIDER, report, run, write
from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.lang.values import Opaque, to_python

UNIT = "live/prod/terragrunt.hcl"
INCLUDE = 'include "root" {\n  path = find_in_parent_folders("root.hcl")\n}\n'
SOURCE = 'terraform {\n  source = "../../modules//app"\n}\n'


def generate(contents, extra=""):
    head = f'generate "provider" {{\n  path = "provider.tf"\n  if_exists = "overwrite"\n{extra}'
    return f"{head}  contents = <<-EOF\n{contents}EOF\n}}\n"


def project(folder, module, unit="", parent=None, **more):
    files = {"modules/app/main.tf": module, UNIT: INCLUDE + SOURCE + unit}
    files["live/root.hcl"] = generate(PROVIDER) if parent is None else parent
    return write(repository(folder), files | more)


def inputs_of(folder):
    with Run(Options()) as session:
        root = session.load(session.only_folder(str(folder / "live/prod")))
    return {name: to_python(value) for name, value in root.inputs.items()}


def declared(*names):
    return "".join(f'variable "{name}" {{ type = any }}\n' for name in names)


def gaps_of(folder, *arguments):
    return {item["address"]: item["reason"] for item in report(folder, *arguments)["unchecked"]}


def test_a_module_is_checked_through_its_unit_as_if_in_production(tmp_path):
    document = report(project(tmp_path, OPERATOR + ISSUER))
    [finding] = document["findings"]
    assert (finding["root"], finding["severity"]) == ("live/prod", "warning")
    assert finding["location"]["path"] == "modules/app/main.tf"
    assert [root["root"] for root in document["roots"]] == ["live/prod"]
    assert findings(tmp_path, "--first-apply") == [CRD_ERROR]


def test_the_way_out_runs_terragrunt(tmp_path):
    project(tmp_path, OPERATOR + ISSUER, **{"x.tfvars": ""})
    shown = " ".join(run(tmp_path, "check", "--var-file", "x.tfvars").output.split())
    assert "terragrunt apply" in shown
    assert "--working-dir=live/prod" in shown
    assert f"-var-file={tmp_path}/x.tfvars" in shown
    assert "terragrunt apply -target=" in run(tmp_path / "live/prod", "check").output


def test_a_file_that_is_only_included_is_no_unit(tmp_path):
    parent = SOURCE + generate(PROVIDER)
    child = "include {\n  path = find_in_parent_folders()\n}\n"
    files = {"live/terragrunt.hcl": parent, UNIT: child, "modules/app/main.tf": config_map()}
    files |= {"live/prod/.terragrunt-cache/x/terragrunt.hcl": "{", "idle/terragrunt.hcl": ""}
    document = report(write(tmp_path, files))
    assert [root["root"] for root in document["roots"]] == ["live/prod"]
    assert document["findings"] == document["failures"] == []


def test_nor_is_it_one_for_the_variables_that_it_copies(tmp_path):
    copy = 'generate "v" {\npath = "v.tf"\ncontents = file("variables.tf")\n}\n'
    child = "include {\n  path = find_in_parent_folders()\n}\n" + SOURCE
    files = {"live/terragrunt.hcl": copy, "live/variables.tf": 'variable "stage" {}\n'}
    document = report(write(tmp_path, files | {UNIT: child, "modules/app/main.tf": PROVIDER}))
    assert document["failures"] == []


def test_path_functions(tmp_path):
    parent = """
        locals {
          common = read_terragrunt_config("../../common/c.hcl")
          absent = read_terragrunt_config("none.hcl", { locals = { a = 1 } })
        }
        inputs = { p = merge(local.common.locals, local.absent.locals, {
          to     = path_relative_to_include()
          from   = path_relative_from_include()
          unit   = get_terragrunt_dir()
          parent = get_parent_terragrunt_dir()
          repo   = [get_repo_root(), get_path_from_repo_root(), get_path_to_repo_root()]
          beside = file("beside.txt")
        }) }
    """
    common = """
        locals {
          dir      = get_terragrunt_dir()
          original = get_original_terragrunt_dir()
          up       = find_in_parent_folders("beside.txt", "none")
        }
    """
    more = {"common/c.hcl": common, "live/beside.txt": "text"}
    project(
        tmp_path,
        declared("p", "q"),
        "inputs = { q = [path_relative_to_include()] }",
        parent,
        **more,
    )
    top = str(tmp_path)
    assert inputs_of(tmp_path) == {
        "q": ["prod"],
        "p": {
            "a": 1,
            "dir": f"{top}/common",
            "original": f"{top}/live/prod",
            "up": "none",
            "to": "prod",
            "from": "..",
            "unit": f"{top}/live/prod",
            "parent": f"{top}/live",
            "repo": [top, "live/prod", "../.."],
            "beside": "text",
        },
    }


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [
        ("shallow", {"m": {"b": 2, "l": [2]}, "only": 1}),
        ("deep", {"m": {"a": 1, "b": 2, "l": [1, 2]}, "only": 1}),
        ("no_merge", {"m": {"b": 2, "l": [2]}}),
    ],
)
def test_merge_strategies_and_expose(tmp_path, strategy, expected):
    parent = "locals { x = 7 }\ninputs = { m = { a = 1, l = [1] }, only = 1 }"
    unit = INCLUDE.replace("}", f'  merge_strategy = "{strategy}"\n  expose = true\n}}')
    unit += "inputs = { m = { b = 2, l = [2] }, seen = include.root.locals.x }\n" + SOURCE
    project(tmp_path, declared("m", "only", "seen"), "", parent, **{UNIT: unit})
    assert inputs_of(tmp_path) == expected | {"seen": 7}


def test_precedence_of_variables(tmp_path, monkeypatch):
    parent = """
        terraform {
          extra_arguments "vars" {
            commands           = get_terraform_commands_that_need_vars()
            arguments          = ["-var", "e=argument", "-lock=false"]
            required_var_files = ["${get_parent_terragrunt_dir()}/all.tfvars"]
            optional_var_files = ["absent.tfvars"]
          }
          extra_arguments "other" {
            commands  = ["destroy"]
            arguments = ["-var=a=destroy"]
          }
        }
    """
    unit = 'inputs = { for name in ["a", "b", "c", "d", "e", "f"] : name => "input" }'
    more = {"modules/app/terraform.tfvars": 'c = "module"\nd = "module"'}
    more |= {"live/prod/x.auto.tfvars": 'd = "unit"\ne = "unit"', "live/all.tfvars": 'f = "file"'}
    project(tmp_path, "".join(f'variable "{n}" {{}}\n' for n in "abcdef"), unit, parent, **more)
    monkeypatch.setenv("TF_VAR_b", "environment")
    expected = ["input", "environment", "module", "unit", "argument", "file"]
    assert inputs_of(tmp_path) == dict(zip("abcdef", expected, strict=True))


@pytest.mark.parametrize(
    "expression",
    [
        "dependency.cluster.outputs.name",
        'run_cmd("touch", "ran")',
        'yamldecode(sops_decrypt_file("s.yaml")).name',
        'get_env("NOT_SET")',
        'get_env("NOT_SET", "")',
        'get_env("DEPLOY_TOKEN")',
        'get_env("DSN")',
        "get_aws_account_id()",
        "timestamp()",
        "values.name",
        'read_terragrunt_config("../../../outside.hcl").locals.a',
        "local.absent",
    ],
)
def test_what_we_cannot_know_is_opaque(tmp_path, monkeypatch, expression):
    monkeypatch.setenv("DEPLOY_TOKEN", "abc")
    monkeypatch.setenv("DSN", "postgres://me:pw@db")
    monkeypatch.setenv("STAGE", "prod")
    write(tmp_path, {"outside.hcl": "locals { a = 1 }"})
    unit = f'inputs = {{ a = {expression}, b = [get_env("STAGE"), get_env("NOT_SET", "x")] }}'
    inputs = inputs_of(project(tmp_path / "repo", declared("a", "b"), unit))
    assert isinstance(inputs["a"], Opaque)
    assert inputs["b"] == ["prod", "x"]
    assert not list(tmp_path.rglob("ran"))


def test_opaque_inputs_hide_defaults_but_not_what_is_merged_over_them(tmp_path):
    module = 'variable "a" { default = "shop" }\nvariable "b" {}\n' + NAMESPACE
    module += config_map("first", "var.a") + config_map("web", "var.b")
    project(tmp_path, module, 'inputs = merge(dependency.x.outputs, { b = "shop" })')
    assert findings(tmp_path) == [RACE]


def test_a_finding_in_a_generated_provider_points_at_its_line(tmp_path):
    contents = """\
    provider "kubernetes" {
      token = "${dependency.x.outputs.token}"
      exec {
        args = ${jsonencode(dependency.x.outputs.args)}
      }
      host = aws_eks_cluster.this.endpoint
    }
"""
    module = 'resource "aws_eks_cluster" "this" {}\n' + ISSUER
    [finding] = report(project(tmp_path, module, "", generate(contents)))["findings"]
    assert finding["rule"] == "provider-unknown-at-plan"
    places = [finding["location"], *(label["location"] for label in finding["related"])]
    assert ("live/root.hcl", 10, 14) in [(p["path"], p["line"], p["column"]) for p in places]
    ignore = "# tfk8s-doctor:ignore provider-unknown-at-plan\n"
    assert findings(write(tmp_path, {"live/root.hcl": ignore + generate(contents)})) == []


@pytest.mark.parametrize(
    ("change", "configured"),
    [
        (lambda text: text, True),
        (lambda text: text.replace('"overwrite"', '"skip"'), False),
        (lambda text: text.replace("  path", "  disable = true\n  path"), False),
    ],
)
def test_a_generated_file_replaces_the_modules_own(tmp_path, change, configured):
    own = {"modules/app/provider.tf": 'provider "kubernetes" {}'}
    project(tmp_path, config_map(), "", change(generate(PROVIDER)), **own)
    assert (findings(tmp_path) == []) is configured


def test_generate_from_another_file(tmp_path):
    unit = 'generate = read_terragrunt_config("../shared.hcl").generate'
    shared = 'generate "p" {\n  path = "p.tf"\n  contents = file("provider.txt")\n}\n'
    more = {"live/shared.hcl": shared, "live/provider.txt": '#\nprovider "kubernetes" {}\n'}
    [finding] = report(project(tmp_path, config_map(), unit, "", **more))["findings"]
    place = finding["related"][0]["location"]
    assert (place["path"], place["line"]) == ("live/provider.txt", 2)


def test_the_units_files_lie_over_the_modules(tmp_path):
    module = """
        resource "kubernetes_manifest" "all" {
          for_each = fileset(path.module, "objects/*.yaml")
          manifest = yamldecode(file("${path.module}/${each.key}"))
        }
        resource "kubernetes_manifest" "made" {
          manifest = yamldecode(file("made.yaml"))
        }
    """
    text = "apiVersion: v1\nkind: %s\nmetadata: {name: x}\n"
    more = {f"modules/app/objects/{name}.yaml": text % f"Module{name}" for name in "ab"}
    more |= {f"live/prod/objects/{name}.yaml": text % f"Unit{name}" for name in "bc"}
    unit = 'generate "y" {\n  path = "made.yaml"\n  contents = "kind: X"\n}\n'
    document = report(project(tmp_path, module, unit, **more))
    kinds = [finding["message"].split()[5] for finding in document["findings"]]
    assert sorted(kinds) == ["Modulea", "Unitb", "Unitc"]
    assert [item["address"] for item in document["unchecked"]] == ["kubernetes_manifest.made"]


@pytest.mark.parametrize(
    ("unit", "address", "words"),
    [
        (
            SOURCE.replace("../..", "git::https://me:pw@example.com/a.git"),
            "terraform.source",
            "remote",
        ),
        (SOURCE.replace("../..", "tfr:///a/b/c"), "terraform.source", "remote"),
        (SOURCE.replace("../..", "../../.."), "terraform.source", "outside the repository"),
        (SOURCE.replace("../..", '${run_cmd("x")}'), "terraform.source", "run_cmd() is not run"),
        (SOURCE + 'include "a" { path = get_env("NOT_SET") }', "include.a", "cannot be found"),
        (SOURCE + generate('${run_cmd("x")}\n'), "generate.provider", "cannot be worked out"),
        (
            SOURCE + generate(PROVIDER, 'disable = run_cmd("x")\n'),
            "generate.provider",
            "cannot tell",
        ),
        (SOURCE + generate(PROVIDER) + "inputs = { a = local.b }", "terragrunt.hcl:13", "local.b"),
    ],
)
def test_what_is_not_understood_is_listed_and_causes_no_finding(tmp_path, unit, address, words):
    top = project(tmp_path / "repo", declared("a") + config_map(), **{UNIT: unit})
    reason = gaps_of(top, "live")[address]
    assert words in reason
    assert "pw" not in reason
    assert findings(top, "live") == []


@pytest.mark.parametrize(
    ("unit", "line", "words"),
    [
        (SOURCE.replace("app", "pap"), 2, "does not exist"),
        ('include {\n  path = "../gone.hcl"\n}', 2, "does not exist"),
        ('include {\n  path = "terragrunt.hcl"\n}', 2, "includes itself"),
        (INCLUDE.replace("}", '  merge_strategy = "wide"\n}'), 3, "shallow, deep, no_merge"),
        (SOURCE + generate("locals {\n  a = = 1\n}\n"), 9, "in the generated provider.tf"),
        ("inputs = = 1", 1, ""),
    ],
)
def test_a_broken_unit_fails_alone(tmp_path, unit, line, words):
    more = {UNIT: unit, "live/dev/terragrunt.hcl": INCLUDE + SOURCE}
    document = report(project(tmp_path, NAMESPACE + config_map(), **more))
    [failure] = document["failures"]
    assert (failure["location"]["path"], failure["location"]["line"]) == (UNIT, line)
    assert words in failure["message"]
    assert [finding["root"] for finding in document["findings"]] == ["live/dev"]


def test_files_that_read_each_other_end(tmp_path):
    loop = 'locals { a = read_terragrunt_config("%s.hcl").locals.a }\n'
    more = {"live/prod/one.hcl": loop % "two", "live/prod/two.hcl": loop % "one"}
    project(tmp_path, declared("a") + config_map(), loop % "one" + "inputs = local", **more)
    assert "refers to itself" in str(gaps_of(tmp_path))


def test_an_ignore_on_the_terraform_block_covers_the_unit(tmp_path):
    unit = INCLUDE + "# tfk8s-doctor:ignore namespace-race\n" + SOURCE
    assert findings(project(tmp_path, NAMESPACE + config_map(), **{UNIT: unit})) == []


SWITCHED = 'variable "on" {}\n' + "".join(
    block.replace("{\n", "{\n  count = var.on ? 1 : 0\n", 1) for block in (OPERATOR, ISSUER)
)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (UNIT, INCLUDE + SOURCE + "inputs = { on = true }"),
        ("live/root.hcl", generate(PROVIDER) + "inputs = { on = true }"),
        ("common/flags.yaml", "enabled: true"),
        ("modules/app/main.tf", SWITCHED.replace("var.on", "true")),
        (
            "live/prod/more.tf",
            (OPERATOR.partition("provider")[0] + ISSUER).replace('" "', '" "more_'),
        ),
    ],
)
def test_since_and_the_hook_see_each_way_to_change_a_unit(tmp_path, name, text):
    flag = 'inputs = { on = yamldecode(file("${get_repo_root()}/common/flags.yaml")).enabled }'
    project(
        tmp_path, SWITCHED, "", generate(PROVIDER) + flag, **{"common/flags.yaml": "enabled: false"}
    )
    commit(tmp_path)
    assert findings(tmp_path, "--since", "HEAD") == []
    write(tmp_path, {name: text})
    assert [item[:2] for item in findings(tmp_path, "--since", "HEAD")] == [CRD_ERROR[:2]]
    assert run(tmp_path, "hook", name).exit_code == 1
    commit(tmp_path)
    assert findings(tmp_path, "--since", "HEAD") == []


def test_a_new_unit_of_an_old_module_is_a_first_apply(tmp_path):
    commit(project(tmp_path, OPERATOR + ISSUER))
    write(tmp_path, {"live/dev/terragrunt.hcl": INCLUDE + SOURCE})
    document = report(tmp_path, "--since", "HEAD")
    assert [(f["root"], f["severity"]) for f in document["findings"]] == [("live/dev", "error")]


def test_split_declines_a_unit(tmp_path):
    result = run(project(tmp_path, OPERATOR + ISSUER), "split", "live/prod")
    assert (result.exit_code, "Terragrunt" in result.stderr) == (2, True)


def test_an_autoinclude_lies_over_the_unit(tmp_path):
    more = {"live/prod/terragrunt.autoinclude.hcl": 'inputs = { a = "stack" }'}
    project(tmp_path, declared("a", "b"), 'inputs = { a = "own", b = "own" }', **more)
    assert inputs_of(tmp_path) == {"a": "stack", "b": "own"}


def test_an_empty_variable_is_not_an_unset_one(tmp_path, monkeypatch):
    monkeypatch.setenv("ISSUER", "")
    project(tmp_path, declared("a"), 'inputs = { a = get_env("ISSUER", "on") }')
    assert inputs_of(tmp_path) == {"a": ""}


@pytest.mark.parametrize(
    ("source", "path", "is_missing"),
    [
        ("../../modules/app", "../../charts/app", True),
        ("../../modules//app", "../../charts/app", True),
        ("../..//modules/app", "../../charts/app", False),
        ("../../modules/app", "../../../../../charts/app", False),  # out of the cache again
    ],
)
def test_terraform_runs_in_a_copy_of_the_source(source, path, is_missing, tmp_path):
    module = f'resource "helm_release" "app" {{\n  name = "app"\n  chart = "{path}"\n}}\n'
    files = {
        UNIT: f'terraform {{\n  source = "{source}"\n}}\n',
        "charts/app/Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n",
    }
    document = report(project(tmp_path, module, **files), "live/prod", "--first-apply")
    advice = [f["advice"] for f in document["findings"] if f["rule"] == "helm-chart-missing"]
    assert ["Terragrunt" in one for one in advice] == [True] * is_missing


def test_a_map_reaches_a_variable_with_no_type_as_json(tmp_path):
    project(tmp_path, 'variable "labels" {}\n', 'inputs = { labels = { team = "shop" } }\n')
    assert inputs_of(tmp_path)["labels"] == '{"team":"shop"}'
