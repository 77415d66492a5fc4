"""Each mistake gets one message with its place, and hides nothing of other roots."""

import os

import pytest

from tests.config.loading import namespace
from tests.support import PROVIDER, found, report, run, write

SOUND = PROVIDER + namespace('"kube-system"')
MANIFEST = 'resource "kubernetes_manifest" "it" {{\n  manifest = {}\n}}\n'
USES_A = namespace("var.a")

# The files of a root, where the message points, and its words.
FATAL = {
    "syntax": ({"main.tf": "locals {\n  a = = 1\n}\n"}, "main.tf:2", "expected a value"),
    "merge conflict": ({"main.tf": "locals {}\n<<<<<<< HEAD\n"}, "main.tf:2", ""),
    "JSON": ({"main.tf.json": '{\n"locals": {,}}'}, "main.tf.json:2", "not valid JSON"),
    "labels": ({"main.tf": 'resource "a" {}'}, "main.tf:1", "a type and a name"),
    "name": ({"main.tf": namespace('"a"', "a b")}, "main.tf:1", "not a valid name"),
    "twice": ({"a.tf": 'variable "a" {}', "b.tf": 'variable "a" {}'}, "b.tf:1", "at a.tf:1"),
    "local twice": ({"main.tf": "locals { a = 1 }\nlocals { a = 2 }"}, "main.tf:2", "twice"),
    "local cycle": (
        {"main.tf": "locals {\n  a = local.b\n  b = [local.a]\n}\n"},
        "main.tf:2",
        "local.a -> local.b -> local.a",
    ),
    "module cycle": ({"main.tf": 'module "m" {\n  source = "./"\n}'}, "main.tf:2", "called from"),
    "no source": ({"main.tf": 'module "m" {}'}, "main.tf:1", "no source"),
    "misspelt folder": (
        {"main.tf": 'module "m" {\n  source = "./moduels/app"\n}', "modules/app/main.tf": ""},
        "main.tf:2",
        'does not exist. Did you mean "modules"?',
    ),
    "merge conflict in JSON": (
        {"main.tf.json": '{\n<<<<<<< HEAD\n"locals": {}\n=======\n>>>>>>> other\n}\n'},
        "main.tf.json:2",
        "merge-conflict markers",
    ),
    "broken module": (
        {"main.tf": 'module "m" { source = "./m" }', "m/a.tf": "# one\n\n}"},
        "m/a.tf:3",
        "",
    ),
    "type": ({"main.tf": 'variable "a" {\ntype = x\n}\n' + USES_A}, "main.tf:2", "not a type"),
    "tfvars": (
        {"a.tf": "", "terraform.tfvars": "# one\na = b"},
        "terraform.tfvars:2",
        "needs quotes",
    ),
    "block in tfvars": (
        {"a.tf": "", "a.auto.tfvars": 'variable "a" {}'},
        "a.auto.tfvars:1",
        "no blocks",
    ),
    "binary": ({"main.tf": b"a = 1\n\xff\xd8"}, "main.tf:2", "not valid UTF-8"),
}

# The root is checked all the same, and the mistake is a finding.
FOUND = {
    "missing file": (MANIFEST.format('yamldecode(file("gone.yaml"))'), 'no file at "gone.yaml"'),
    "broken YAML": (MANIFEST.format('yamldecode("a: [")'), "YAML does not parse"),
    "broken JSON": (MANIFEST.format('jsondecode("{")'), "JSON"),
    "resource cycle": (MANIFEST.format("kubernetes_manifest.it.manifest"), "refers to itself"),
}


@pytest.mark.parametrize("name", FATAL)
def test_a_root_that_cannot_be_checked(name, tmp_path):
    files, place, words = FATAL[name]
    write(tmp_path / "broken", files | {"provider.tf": PROVIDER})
    write(tmp_path / "sound", {"main.tf": SOUND})
    document = report(tmp_path)
    [failure] = document["failures"]
    assert "{path}:{line}".format(**failure["location"]) == f"broken/{place}"
    assert words in failure["message"]
    assert [finding["root"] for finding in document["findings"]] == ["sound"]
    result = run(tmp_path, "check")
    assert (result.exit_code, result.stdout.count(f"broken/{place}:")) == (2, 1)


@pytest.mark.parametrize("name", FOUND)
def test_an_expression_that_fails(name, tmp_path):
    text, words = FOUND[name]
    document = report(write(tmp_path, {"main.tf": text, "sound.tf": SOUND}))
    assert sorted(rule for _, rule, _ in found(document)) == [
        "invalid-configuration",
        "object-exists",
    ]
    [finding] = [f for f in document["findings"] if f["rule"] == "invalid-configuration"]
    assert words in finding["message"]
    assert (finding["location"]["path"], finding["location"]["line"]) == ("main.tf", 2)


def test_modules_that_only_call_each_other_are_reported_once(tmp_path):
    files = {f"{a}/main.tf": f'module "m" {{ source = "../{b}" }}' for a, b in ("ab", "ba")}
    [failure] = report(write(tmp_path, files))["failures"]
    assert "called from" in failure["message"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("gone", "gone: no such file or folder"),
        ("empty", "empty: no Terraform files"),
        ("tofu --engine terraform", "try --engine tofu"),
        ("root --var a", "NAME=VALUE"),
        ("root --var-file gone", "gone: no such file"),
        ("root --var-file empty", "it is a folder"),
        ("root --state gone", "gone: the state cannot be read"),
        ("root --state empty", "empty: the state cannot be read"),
        ("root --assume-applied a[", "is not an address"),
        ("root --assume-applied a.b", "declares no such thing"),
    ],
)
def test_bad_arguments(arguments, words, tmp_path):
    write(tmp_path, {"root/main.tf": SOUND, "empty/a.txt": "", "tofu/a.tofu": ""})
    result = run(tmp_path, "check", *arguments.split())
    assert result.exit_code == 2
    assert " ".join(result.output.split()).count(words) == 1


@pytest.mark.skipif(os.name != "posix", reason="needs pipes and links")
@pytest.mark.parametrize("name", ["a.tf", "a.yaml", "terraform.tfvars", "terraform.tfstate"])
@pytest.mark.parametrize("kind", ["pipe", "dangling link", "circular link"])
def test_what_is_no_regular_file_is_never_opened(name, kind, tmp_path):
    write(tmp_path, {"main.tf": SOUND + MANIFEST.format('yamldecode(file("a.yaml"))')})
    if kind == "pipe":
        os.mkfifo(tmp_path / name)
    else:
        (tmp_path / name).symlink_to("gone" if kind == "dangling link" else name)
    assert run(tmp_path, "check").exit_code == (2 if name == "a.tf" else 1)


def test_nothing_is_written_into_the_tree(tmp_path):
    files = {
        "a/main.tf": SOUND + FOUND["broken YAML"][0],
        "b/main.tf": "{",
        "a/terraform.tfvars": "",
    }
    tree = write(tmp_path / "tree", files)

    def listing():
        return {path: path.stat().st_mtime_ns for path in (tree, *tree.rglob("*"))}

    before = listing()
    for words in (["check"], ["check", "--format", "json"], ["fix", "a"]):
        assert run(tree, *words, env={"XDG_CACHE_HOME": str(tmp_path / "cache")}).exit_code
    assert listing() == before
