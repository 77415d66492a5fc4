"""Which files and folders are read, and how their blocks combine."""

import json

import pytest

from tests.config.loading import loaded, namespace, showing
from tests.repositories import CRD, CRD_YAML, PAIR, SAME_PLAN, WIDGET
from tests.support import PROVIDER, found, report, write
from tfk8s_doctor.config.engine import configuration_files, detect_engine
from tfk8s_doctor.config.module import is_literally, literal_text
from tfk8s_doctor.system.reader import Reader

TAKEN = namespace('"kube-system"')
LOCK = 'provider "registry.{}/hashicorp/kubernetes" {{\n  version = "2.38.0"\n}}\n'


def keys(document):
    return [address.split('"')[1] for _, _, address in found(document)]


def call(source, more=""):
    return f'module "m" {{\nsource = "{source}"\n{more}\n}}\n'


@pytest.mark.parametrize(
    ("files", "program", "engine"),
    [
        ({"a.tf": ""}, "", "terraform"),
        ({"a.tofu": ""}, "", "tofu"),
        ({"a.tofu.json": "{}"}, "", "tofu"),
        ({".a.tofu": ""}, "", "terraform"),
        ({".terraform.lock.hcl": LOCK.format("opentofu.org")}, "", "tofu"),
        ({".terraform.lock.hcl": LOCK.format("terraform.io")}, "", "terraform"),
        ({".terraform.lock.hcl": "<<<<<<< HEAD"}, "", "terraform"),
        ({"a.tf": ""}, "/opt/terraform/bin/tofu", "tofu"),
        ({"a.tofu": ""}, "terraform-1.9", "terraform"),
        ({"a.tofu": ""}, "wrapper", "tofu"),
    ],
)
def test_engine(files, program, engine, tmp_path):
    assert detect_engine(write(tmp_path, files), {"TERRAFORM": program}, Reader()) == engine


def test_a_tofu_file_hides_its_namesake(tmp_path):
    write(tmp_path, dict.fromkeys(["a.tf", "a.tofu", "a.tf.json", "b.tf.json", "b.tofu.json"], ""))

    def names(engine):
        return [path.name for path in configuration_files(tmp_path, engine, Reader())]

    assert names("tofu") == ["a.tf.json", "a.tofu", "b.tofu.json"]
    assert names("terraform") == ["a.tf", "a.tf.json", "b.tf.json"]


def test_the_engine_option_decides(tmp_path):
    write(tmp_path, {"p.tf": PROVIDER, "a.tf": showing('"tf"'), "a.tofu": showing('"tofu"')})
    assert keys(report(tmp_path)) == ["tofu"]
    assert keys(report(tmp_path, "--engine", "terraform")) == ["tf"]


def test_json_syntax_gives_the_same_finding_at_its_own_place(tmp_path):
    resource = {"for_each": "${toset([local.a])}", "metadata": {"name": "kube-${var.b}"}}
    document = {
        "//": "a comment",
        "provider": {"kubernetes": [{"config_path": "~/.kube/config"}]},
        "variable": {"b": {"type": "string", "default": "system"}},
        "locals": {"a": "json"},
        "resource": {"kubernetes_namespace": {"it": resource}},
    }
    text = json.dumps(document, indent=1)
    [finding] = report(write(tmp_path / "json", {"main.tf.json": text}))["findings"]
    [native] = report(write(tmp_path / "tf", {"a.tf": PROVIDER + showing('"json"')}))["findings"]
    assert (finding["address"], finding["message"]) == (native["address"], native["message"])
    assert "kube-" in text.split("\n")[finding["location"]["line"] - 1]


def test_override_files_come_last_and_in_order(tmp_path):
    files = {
        "z.tf": PROVIDER + 'locals { a = "base" }\n' + showing("local.a"),
        "a_override.tf": 'locals { a = "first" }',
    }
    assert keys(report(write(tmp_path, files))) == ["first"]
    assert keys(report(write(tmp_path, {"override.tf.json": '{"locals": {"a": "2"}}'}))) == ["2"]


def test_an_override_replaces_whole_arguments_and_blocks_but_merges_lifecycle(tmp_path):
    base = """
        resource "a" "b" {
          kept = "base"
          changed = "base"
          part { name = "one" }
          dynamic "part" {}
          lifecycle { prevent_destroy = true }
        }
        terraform {
          backend "s3" {}
        }
    """
    override = """
        resource "a" "b" {
          changed = "override"
          part { other = "two" }
          lifecycle { create_before_destroy = true }
        }
        terraform {
          backend "local" {}
        }
    """
    root = loaded(tmp_path, {"main.tf": base, "override.tf": override})
    body = root.tree.module.resources["a.b"].body
    assert [literal_text(body.expression(n)) for n in ("kept", "changed")] == ["base", "override"]
    part, lifecycle = body.blocks
    assert list(part.body.attributes) == ["other"]
    for name in ("prevent_destroy", "create_before_destroy"):
        assert is_literally(lifecycle.body.expression(name), True)
    assert root.backend is None


def test_the_locked_version(tmp_path):
    root = loaded(tmp_path, {"a.tf": "", ".terraform.lock.hcl": LOCK.format("terraform.io")})
    assert root.locks["hashicorp/kubernetes"].version == "2.38.0"


@pytest.mark.parametrize("data_dir", [".terraform", "../elsewhere"])
def test_downloaded_modules_and_those_that_they_call(data_dir, tmp_path):
    data_dir = data_dir.replace("..", str(tmp_path))
    entries = [{"Key": k, "Dir": f"{data_dir}/modules/{k}"} for k in ("m", "m.m")]
    files = {
        ".git/HEAD": "",
        "main.tf": PROVIDER + call("acme/outer/kubernetes"),
        f"{data_dir}/modules/modules.json": json.dumps({"Modules": entries}),
        f"{data_dir}/modules/m/main.tf": call("git::https://example.com/inner.git"),
        f"{data_dir}/modules/m.m/main.tf": call("./local"),
        f"{data_dir}/modules/m.m/local/main.tf": TAKEN,
    }
    document = report(write(tmp_path / "root", files), env={"TF_DATA_DIR": data_dir})
    assert found(document) == [
        ("error", "object-exists", "module.m." * 3 + "kubernetes_namespace.it")
    ]


@pytest.mark.parametrize(
    "manifest",
    [
        None,
        "{",
        "[]",
        '{"Modules": null}',
        '{"Modules": [{"Key": "m", "Dir": 1}]}',
        '{"Modules": [{"Key": "m", "Dir": "gone"}]}',
        '{"Modules": [{"Key": "m", "Dir": "a\\u0000b"}]}',
    ],
)
def test_a_module_that_is_not_downloaded(manifest, tmp_path):
    files = {"main.tf": PROVIDER + call("acme/kubernetes-things/kubernetes")}
    write(tmp_path, files | ({".terraform/modules/modules.json": manifest} if manifest else {}))
    [item] = report(tmp_path)["unchecked"]
    assert item["address"] == "module.m"
    assert "`terraform get`" in item["reason"]


TREE = {
    "envs/prod/main.tf": PROVIDER + call("../../modules/used", 'name = "kube-system"'),
    "envs/dev/main.tf": 'variable "name" {}\n' + namespace("var.name"),
    "envs/dev/terraform.tfvars": 'name = "default"',
    "envs/dev/README.md": "",
    "modules/used/main.tf": 'variable "name" {}\n' + namespace("var.name"),
    "modules/lone/main.tf": 'variable "name" { default = "default" }\n' + namespace("var.name"),
    ".hidden/main.tf": TAKEN,
    "envs/prod/.terraform/modules/x/main.tf": TAKEN,
    "node_modules/x/main.tf": TAKEN,
}


@pytest.mark.parametrize(
    ("paths", "checked", "failing"),
    [
        ([], ["envs/dev", "envs/prod", "modules/lone"], ["envs/dev", "envs/prod"]),
        (["envs/dev/README.md", "envs/dev", "./envs/dev/"], ["envs/dev"], ["envs/dev"]),
        (["modules"], ["modules/lone", "modules/used"], []),
        (["modules/lone"], ["modules/lone"], ["modules/lone"]),
        (["modules/used", "envs/prod"], ["envs/prod"], ["envs/prod"]),
    ],
)
def test_roots_get_their_defaults_and_lone_modules_do_not(paths, checked, failing, tmp_path):
    document = report(write(tmp_path, TREE), *paths)
    assert [root["root"] for root in document["roots"]] == checked
    assert [f["root"] for f in document["findings"] if f["rule"] == "object-exists"] == failing


@pytest.mark.parametrize(
    ("options", "env", "name"),
    [
        ([], {}, "file"),
        ([], {"TF_WORKSPACE": "environment"}, "environment"),
        (["--workspace", "option"], {"TF_WORKSPACE": "environment"}, "option"),
    ],
)
def test_workspace(options, env, name, tmp_path):
    files = {"a.tf": PROVIDER + showing("terraform.workspace"), ".terraform/environment": "file\n"}
    assert keys(report(write(tmp_path, files), *options, env=env)) == [name]


@pytest.mark.parametrize(
    ("source", "cure"),
    [
        ("./vendor/naming", "git submodule"),
        ("./modules/app2", "git submodule"),
        ("./modules/app-extra", "git submodule"),
        ("./.terraform/modules/all/app", "terraform init"),
        ("./" + "x" * 300, "git submodule"),
    ],
    ids=lambda text: text[:20],
)
def test_a_folder_that_comes_later_is_listed_and_the_root_is_checked(tmp_path, source, cure):
    call = f'module "later" {{ source = "{source}" }}\n'
    document = report(write(tmp_path, {"main.tf": PROVIDER + call, "modules/app/a.tf": "", **PAIR}))
    [item] = document["unchecked"]
    assert found(document) == [SAME_PLAN]
    assert item["address"] == "module.later" and source in item["reason"] and cure in item["reason"]


FLAVOURED = {
    "main.tf": PROVIDER
    + WIDGET
    + """
variable "flavour" { default = "crds" }
locals { inner = "../${var.flavour}" }
module "outer" {
  source = "./modules/outer"
  inner  = local.inner
}
""",
    "modules/outer/main.tf": 'variable "inner" {}\nmodule "inner" { source = var.inner }\n',
    "modules/crds/main.tf": CRD,
    "modules/crds/crd.yaml": CRD_YAML,
    "modules/plain/main.tf": "",
}


@pytest.mark.parametrize(
    ("options", "expected"), [((), [SAME_PLAN]), (("--var", "flavour=plain"), [])]
)
def test_a_source_from_variables_and_locals(tmp_path, options, expected):
    assert found(report(write(tmp_path, FLAVOURED), *options)) == expected


def test_a_source_that_cannot_be_seen(tmp_path):
    main = 'variable "where" {}\nmodule "m" { source = var.where }\n'
    [item] = report(write(tmp_path, {"main.tf": main}))["unchecked"]
    assert "--var" in item["reason"]


def test_stacks_files_are_listed(tmp_path):
    [item] = report(write(tmp_path, {"app.tfcomponent.hcl": 'component "a" {}'}))["unchecked"]
    assert item["address"] == "app.tfcomponent.hcl"
