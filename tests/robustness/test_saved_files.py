"""Files as people save them give the clean file's result, or a message that names the cause."""

import codecs
import os
import shlex

import pytest

from tests.support import PROVIDER, report, run, write

CLEAN = {
    "main.tf": PROVIDER
    + """variable "name" {}
variable "suffix" {}
resource "kubernetes_manifest" "it" {
  for_each = { for text in split("---", local.text) : yamldecode(text).kind => text }
  manifest = yamldecode(each.value)
}
resource "kubectl_manifest" "it" {
  yaml_body = file("plain.yaml")
}
resource "kubernetes_namespace" "it" {
  metadata { name = trimspace(<<-EOT
    kube-${var.suffix}
  EOT
  ) }
}
""",
    "locals.tf.json": '{\n"locals": {"text": "${templatefile(\\"it.yaml\\", {a = var.name})}"}}\n',
    "terraform.tfvars": '# café\nname = "kube-public"\n',
    "a.auto.tfvars.json": '{\n"suffix": "system"\n}\n',
    "it.yaml": "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: ${a}\n",
    "plain.yaml": "---\napiVersion: v1\nkind: Namespace\nmetadata:\n  name: default\n",
    "kubectl.tf": PROVIDER.replace("kubernetes", "kubectl"),
}
HARMLESS = {
    "byte-order mark": lambda text: codecs.BOM_UTF8 + text.encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "blank lines at the end": lambda text: text.encode() + b"\n \n",
}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    document = report(write(tmp_path_factory.mktemp("clean"), CLEAN))
    assert [finding["rule"] for finding in document["findings"]] == ["object-exists"] * 3
    return document


def words_of(folder):
    result = run(folder, "check")
    assert result.exit_code
    return " ".join(result.output.split())


@pytest.mark.parametrize("way", HARMLESS)
def test_the_same_result(way, clean, tmp_path):
    write(tmp_path, {name: HARMLESS[way](text) for name, text in CLEAN.items()})
    assert report(tmp_path) == clean
    assert not {"\r", "\ufeff"} & set(run(tmp_path, "check").stdout_bytes.decode())


@pytest.mark.parametrize("name", CLEAN)
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_utf_16(name, encoding, tmp_path):
    write(tmp_path, CLEAN | {name: CLEAN[name].encode(encoding)})
    words = words_of(tmp_path)
    assert "UTF-16" in words and name in words


def test_line_ends_of_cr_alone(tmp_path):
    write(tmp_path, CLEAN | {"terraform.tfvars": b'# A comment\rname = "a"\r'})
    assert "CR alone; save it with LF --> terraform.tfvars" in words_of(tmp_path)


def test_a_legacy_code_page(tmp_path):
    write(tmp_path, CLEAN | {"terraform.tfvars": CLEAN["terraform.tfvars"].encode("cp1252")})
    assert "save it as UTF-8 --> terraform.tfvars:1:6" in words_of(tmp_path)


@pytest.mark.parametrize("name", ["it.yaml", "plain.yaml"])
def test_tabs_in_yaml(name, tmp_path):
    words = words_of(write(tmp_path, CLEAN | {name: CLEAN[name].replace("  ", "\t")}))
    assert "a tab cannot indent" in words and f"--> {name}:" in words


def test_files_that_editors_and_tools_leave(clean, tmp_path):
    left = "main.tf~ #main.tf# .main.tf.swp main.tf.bak main.tf.orig ._main.tf terraform.tfvars~"
    left += " terraform.tfstate.backup folder.tf/notes.txt"
    write(tmp_path, CLEAN | dict.fromkeys(left.split(), b"\0\5broken {"))
    if os.name == "posix":
        (tmp_path / ".#main.tf").symlink_to("someone@host.1234")
    assert report(tmp_path) == clean


@pytest.mark.parametrize("name", ["my root", "été à Köln", "it's [a] $root*"])
def test_names_of_folders(name, tmp_path):
    waiting = """
        resource "terraform_data" "new" {}
        resource "kubernetes_namespace" "late" {
          for_each = toset([terraform_data.new.id])
          metadata { name = each.key }
        }
    """
    write(tmp_path / name, CLEAN | {"größe 1.tf": waiting})
    places = [finding["location"]["path"] for finding in report(tmp_path)["findings"]]
    assert sorted(places) == [f"{name}/größe 1.tf", *[f"{name}/main.tf"] * 3]
    assert shlex.quote(f"-chdir={name}") in run(tmp_path, "check").stdout
