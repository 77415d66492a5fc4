"""No secret reaches any output, although it stands on a line that the report quotes."""

import json
from unittest import mock

import pytest

from tests.roots import files_of
from tests.support import PROVIDER, found, report, run, write
from tfk8s_doctor.inventory.secrets.search import RootSecrets

SECRET = "hunter2-Zq9"
NEW = 'resource "terraform_data" "new" {}\n'
HIDDEN = 'variable "word" {\n  sensitive = true\n  default = "@"\n}\n'
ASKED = 'variable "word" {\n  sensitive = true\n}\n'
SECRET_YAML = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: it\n  namespace: default\n"
OUTPUTS = [
    ("check", "--verbose"),
    *(("check", "--format", name) for name in ("json", "sarif", "markdown")),
    ("fix",),
    ("fix", "--format", "script"),
]


def manifest(rest, kind="ConfigMap", name='"it"', more=""):
    """On one line, so that any finding quotes all of it."""
    return (
        f'resource "kubernetes_manifest" "it" {{\n{more}\n  manifest = {{ {rest}, kind = "{kind}",'
        f' apiVersion = "v1", metadata = {{ name = {name}, namespace = "default" }} }}\n}}\n'
    )


def failing(rest, kind="ConfigMap"):
    return NEW + manifest(f'{rest}, status = {{ a = "b" }}', kind)


def waiting(expression):
    """A root with a way out, which repeats the command line's variables."""
    count = 'count = terraform_data.new.id == "" ? 0 : 1'
    secret = f'metadata {{ name = "a" }}\ndata = {{ a = {expression} }}'
    return (
        NEW
        + manifest("data = {}", more=count)
        + f'resource "kubernetes_secret" "it" {{\n{secret}\n}}\n'
    )


def decoded(text):
    use = 'resource "kubernetes_manifest" "it" {\n  manifest = yamldecode(file("it.yaml"))\n}\n'
    return {"main.tf": use, "it.yaml": text}


def by_document(extra=""):
    return f"""
resource "kubectl_manifest" "all" {{
  for_each  = toset(split("---\\n", file("all.yaml")))
  yaml_body = each.value
}}
{extra}"""


def state(resource_type, name, attributes, **more):
    instance = {"attributes": attributes, **more}
    resource = {"mode": "managed", "type": resource_type, "name": name, "instances": [instance]}
    return json.dumps({"version": 4, "lineage": "a", "resources": [resource]})


TWICE = manifest("data = {}", name="var.word")
TWICE += TWICE.replace('"it" {', '"again" {')
LOST = SECRET_YAML.replace("default", "kube-system") + "stringData:\n  a: '@'\n"
CASES = {
    "default": {"main.tf": HIDDEN + TWICE},
    "tfvars": {"main.tf": ASKED + TWICE, "terraform.tfvars": 'word = "@"\n'},
    "tfvars, broken": {"main.tf": ASKED + TWICE, "terraform.tfvars": 'word = "@" @\n'},
    "tfvars, unquoted": {"main.tf": ASKED + TWICE, "terraform.tfvars": "word = @\n"},
    "tfvars.json, broken": {"main.tf": ASKED + TWICE, "a.auto.tfvars.json": '{"word": @}'},
    "tfvars, wrong type": {
        "main.tf": ASKED.replace("{", "{\ntype = number") + TWICE,
        "terraform.tfvars": 'word = "@"\n',
    },
    "unused default in JSON": {
        "main.tf.json": '{"variable": {"word": {"sensitive": true, "default": "@"}},'
        ' "resource": {"kubernetes_manifest": {"it": {"manifest": {"kind": "ConfigMap"}}}}}'
    },
    "as a key": {"main.tf": HIDDEN + manifest("data = {}", name="{}[var.word]")},
    "as a path": {"main.tf": HIDDEN + manifest("data = {}", name="file(var.word)")},
    "as a duplicate key": {
        "main.tf": HIDDEN + manifest("data = { for n in [1, 2] : var.word => n }")
    },
    "as a field": {"main.tf": HIDDEN + manifest("(var.word) = 1")},
    "as a kind": {"main.tf": HIDDEN + manifest("data = {}", kind="${var.word}")},
    "as for_each": {"main.tf": HIDDEN + manifest("data = {}", more="for_each = toset([var.word])")},
    "as a namespace": {"main.tf": HIDDEN + manifest("data = {}").replace('"default"', "var.word")},
    "module input": {
        "main.tf": NEW + 'module "m" {\nsource = "./m"\n'
        'word = { a = "@", n = terraform_data.new.id }\n}\n',
        "m/main.tf": ASKED + manifest("data = {}", more="count = length(var.word.n)"),
    },
    "sensitive()": {"main.tf": failing('data = { a = sensitive("@") }')},
    "telling name": {"main.tf": failing('data = { db_password = "@" }')},
    "in a URL": {"main.tf": failing('data = { a = "postgres://me:@@@db/x" }')},
    "in a URL, with a dollar": {"main.tf": failing('data = { a = "postgres://me:@$1\0db/x" }')},
    "Secret": {"main.tf": failing('stringData = { a = "@" }', "Secret")},
    "Secret, encoded": {"main.tf": failing('data = { a = base64encode("@") }', "Secret")},
    "Secret, beside an unknown": {
        "main.tf": failing('stringData = { a = "@/${terraform_data.new.id}" }', "Secret")
    },
    "Secret, not base64": {"main.tf": manifest('data = { a = "@" }', "Secret")},
    "typed Secret": {
        "main.tf": waiting("local.both.a").replace('terraform_data.new.id', "local.both.b")
        + 'locals {\n  both = { a = "@", b = terraform_data.new.id }\n}\n'
    },
    "Secret in YAML": decoded(SECRET_YAML + "data:\n  a: @\n"),
    "Secret in YAML, wrong type": decoded(SECRET_YAML + "data:\n  a: [@]\n"),
    "Secret in YAML, tab": decoded(SECRET_YAML + "stringData:\n\ta: @\n"),
    "Secret in YAML, colon": decoded(SECRET_YAML + "stringData:\n  a: @: x\n"),
    "Secret in YAML, second": decoded("a: b\n---\nstringData: {a: @}\n" + SECRET_YAML),
    "Secret in a heredoc": {
        "main.tf": 'resource "kubectl_manifest" "it" {\n  yaml_body = <<-EOT\n'
        + SECRET_YAML + "stringData:\n  a: @: x\nEOT\n}\n"
    },
    "provider token": {
        "main.tf": NEW + manifest("data = {}")
        + 'locals {\n  both = ["@", terraform_data.new.id]\n}\n'
        + 'provider "kubernetes" {\n  token = local.both[0]\n  host = local.both[1]\n}\n'
    },
    "set_sensitive": {
        "main.tf": NEW + 'resource "helm_release" "it" {\n  name = "it"\n  chart = local.both[1]\n'
        '  count = length(local.both[1])\n}\n'
        'resource "helm_release" "other" {\n  name = "other"\n  chart = local.both[1]\n'
        '  set_sensitive = [{ name = "a", value = local.both[0] }]\n}\n'
        'locals {\n  both = ["@", terraform_data.new.id]\n}\n'
    },
    "document as a key": {
        "main.tf": by_document(),
        "all.yaml": f"{LOST}---\n{LOST}type: Opaque\n",
    },
    "document as a key, not decoded": {
        "main.tf": by_document(),
        "all.yaml": f"{LOST}\t- x\n",
    },
    "document as a target": {
        "main.tf": by_document(
            manifest("data = {}", more="count = length(values(kubectl_manifest.all)[0].uid)")
        ),
        "all.yaml": LOST,
    },
    "document as a key in the state": {
        "main.tf": by_document(),
        "all.yaml": LOST.replace("@", "rotated"),
        "terraform.tfstate": state(
            "kubectl_manifest", "all", {"yaml_body": LOST}, index_key=LOST
        ),
    },
    "state": {
        "main.tf": 'resource "random_password" "it" {\n  length = 11\n}\n'
        + TWICE.replace("var.word", "random_password.it.result"),
        "terraform.tfstate": state("random_password", "it", {"length": 11, "result": "@"}),
    },
    "state, cut short": {"main.tf": TWICE, "terraform.tfstate": '{"version": 4, "a": "@'},
    "state, bad address": {
        "main.tf": TWICE,
        "terraform.tfstate": state("a", "b", {}).replace('"mode"', '"module": "@", "mode"'),
    },
}  # fmt: skip


def root_of(folder, files):
    filled = {
        name: text.replace("@@@", f"{SECRET}\0").replace("@", SECRET).replace("\0", "@")
        for name, text in files.items()
    }
    if 'provider "kubernetes"' not in filled.get("main.tf", ""):
        filled["provider.tf"] = PROVIDER + PROVIDER.replace("kubernetes", "kubectl")
    return write(folder, filled)


def assert_kept_out(folder, *options, env=None, outputs=OUTPUTS):
    for words in outputs:
        output = run(folder, *words, *options, env=env).output
        assert SECRET.lower()[:7] not in output.lower(), (words, output)


@pytest.mark.parametrize("name", CASES)
def test_secret_in_the_files(name, tmp_path):
    document = report(root_of(tmp_path, CASES[name]))
    assert document["findings"] or document["failures"] or document["unchecked"]
    # A `moved` block is of no use without the whole of both keys.
    needs_the_key = name == "document as a key in the state"
    assert_kept_out(tmp_path, outputs=OUTPUTS[:4] if needs_the_key else OUTPUTS)


def test_secret_in_the_environment(tmp_path):
    root_of(tmp_path, {"main.tf": ASKED + TWICE})
    assert found(report(tmp_path, env={"TF_VAR_word": SECRET}))
    assert_kept_out(tmp_path, env={"TF_VAR_word": SECRET})


@pytest.mark.parametrize(
    ("declared", "used", "given"),
    [
        (ASKED, '"a"', SECRET),
        ('variable "word" {}\n', "var.word", SECRET),
        ('variable "word" {\n  type = any\n}\n', '"a"', f'{{ password = "{SECRET}" }}'),
    ],
)
def test_secret_on_the_command_line(declared, used, given, tmp_path):
    root_of(tmp_path, {"main.tf": declared + waiting(used)})
    assert "TF_VAR_word" in run(tmp_path, "check", "--var", f"word={given}").stdout
    assert_kept_out(tmp_path, "--var", f"word={given}")


@pytest.mark.parametrize("given", [SECRET, f"word={{{SECRET}"])
def test_bad_value_on_the_command_line(given, tmp_path):
    root_of(tmp_path, {"main.tf": ASKED.replace("{", "{\ntype = map(string)") + TWICE})
    assert run(tmp_path, "check", "--var", given).exit_code == 2
    assert_kept_out(tmp_path, "--var", given)


def test_a_target_stays_usable(tmp_path):
    [root] = report(root_of(tmp_path, CASES["document as a target"]))["roots"]
    assert root["stages"][0]["targets"] == ["kubectl_manifest.all"]


@pytest.mark.parametrize(
    "word", ["default", "kubernetes", "manifest", "terraform_data", "namespace", "0", "true", "v1"]
)
def test_a_secret_that_is_a_common_word_garbles_nothing(word, tmp_path):
    def output(value):
        return run(root_of(tmp_path, {"main.tf": waiting(f'"{value}"')}), "check").stdout

    assert "*" not in output(word)
    assert output(word) == output(SECRET)


TEMPLATED = 'yaml_body = templatefile("s.tpl", { p = upper(local.held.word) })'
RELEASE = 'resource "helm_release" "a" {{\nname = "a"\nchart = "a/b"\n{}\n}}'.format


@pytest.mark.parametrize(
    "use",
    [
        'module "m" {\nsource = "./m"\nword = "a-${local.held.word}"\n}',
        f'resource "kubectl_manifest" "s" {{\n{TEMPLATED}\n}}',
        'resource "aws_db_instance" "a" { password = trimspace(var.word) }',
        RELEASE('set = [{ name = "db.password", value = var.word }]'),
        RELEASE('values = [templatefile("v.tpl", { p = var.word })]'),
    ],
)
def test_a_variable_that_ends_in_a_secret_is_one(use, tmp_path):
    declared = 'variable "word" {}\nvariable "plain" {}\n'
    declared += "locals { held = { word = var.word, plain = var.plain } }\n"
    files = {"main.tf": declared + waiting('"a"') + use, "m/main.tf": ASKED}
    files |= {"s.tpl": SECRET_YAML + "data:\n  a: ${base64encode(p)}", "v.tpl": "token: ${p}\n"}
    options = ("--var", f"word={SECRET}", "--var", "plain=eu-west-1")
    shown = run(root_of(tmp_path, files), "check", *options).stdout
    assert "TF_VAR_word" in shown and "-var=plain=eu-west-1" in shown
    assert_kept_out(tmp_path, *options, outputs=[("check",), ("fix", "--format", "script")])


@pytest.mark.parametrize("value", [SECRET, "orchid"])
@pytest.mark.parametrize("name", ["github", "markdown", "sarif", "gitlab", "junit", "json"])
def test_what_ci_publishes_names_each_variable(name, value, tmp_path):
    twice = TWICE.replace("var.word", '"app-${var.word}"').replace('"it" {', '"first" {')
    root_of(tmp_path, {"main.tf": 'variable "word" {}\n' + waiting('"a"') + twice})
    summary = {"GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}
    (tmp_path / "summary").touch()
    shown = run(tmp_path, "check", "--var", f"word={value}", "--format", name, env=summary).stdout
    assert "app-" in shown and "var.word" in shown.replace("\\", "")
    assert value not in shown + (tmp_path / "summary").read_text()
    assert value in run(tmp_path, "check", "--var", f"word={value}").stdout


def test_a_neighbours_secret_is_masked_in_its_line(tmp_path):
    """Only the neighbour's own evaluation shows that the literal is secret."""
    block = manifest('data = { a = "b" }').replace("{", "{ # was @", 1)
    roots = {"a": (HIDDEN + block).replace("@", SECRET), "b": block.replace("@", "b")}
    write(tmp_path, files_of(roots))
    [finding] = report(tmp_path)["findings"]
    assert "in the root a" in finding["message"]
    assert "*" * len(SECRET) in run(tmp_path, "check").stdout
    assert_kept_out(tmp_path)


def test_a_reason_for_not_checking_is_masked(tmp_path):
    custom = manifest("spec = {}", kind="${var.word}").replace('"v1"', '"shop.example.com/v1"')
    [item] = report(root_of(tmp_path, {"main.tf": HIDDEN + custom}))["unchecked"]
    assert "*" * len(SECRET) in item["reason"]
    assert_kept_out(tmp_path)


def test_a_clean_run_searches_for_no_secret(tmp_path):
    root_of(tmp_path, {"main.tf": HIDDEN + manifest('data = { password = "@" }')})
    with mock.patch.object(RootSecrets, "_search") as search:
        assert run(tmp_path, "check").exit_code == 0
    search.assert_not_called()


def test_a_literal_is_masked_where_it_is_written_for_where_it_ends(tmp_path):
    text = 'locals {\n  both = ["@", terraform_data.new.id]\n}\n' + NEW
    text += manifest("data = { password = local.both[0] }", more="count = length(local.both[1])")
    assert (
        f'both = ["{"*" * len(SECRET)}"'
        in run(root_of(tmp_path, {"main.tf": text}), "check").stdout
    )


@pytest.mark.parametrize("key", ['"${upper(var.word)}!"', '"${substr(var.word, 0, 9)}!"'])
def test_a_key_that_is_computed_from_a_secret(key, tmp_path):
    block = 'resource "kubernetes_config_map_v1" "a" {\n  metadata { name = "a" }\n'
    root_of(tmp_path, {"main.tf": f'{HIDDEN}{block}  data = {{ {key} = "a" }}\n}}\n'})
    assert "has a key that" in report(tmp_path)["findings"][0]["message"]
    assert_kept_out(tmp_path)
