"""The engine's entry point: overlays, and many calls in one process."""

import gc
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.repositories import Repository
from tests.support import PROVIDER, write
from tfk8s_doctor.engine.entry import check
from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.system.reader import Reader

WIDGET = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a, namespace: default}\n"
CONFIG_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, namespace: default}\n"
CRD = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
"""
MANIFESTS = """
variable "folder" { default = "yaml" }
resource "kubernetes_manifest" "all" {
  for_each = fileset(path.module, "${var.folder}/**/*.yaml")
  manifest = yamldecode(file(each.value))
}
"""
NAMESPACE = 'resource "kubernetes_namespace" "n" {\n  metadata { name = "Bad_Name" }\n}\n'
RELEASE = 'resource "helm_release" "r" {\n  name = "r"\n  chart = "./chart"\n}\n'
TREE = {
    "app/main.tf": PROVIDER + MANIFESTS + 'module "m" { source = "./later" }\n',
    "app/release.tf": RELEASE,
    "app/chart/Chart.yaml": "apiVersion: v2\nname: c\nversion: 1.0.0\n",
    "app/yaml/a.yaml": CONFIG_MAP,
    "app/other/widget.yaml": WIDGET,
    "old/main.tf": PROVIDER + NAMESPACE,
    "old/.tfk8s-doctor.toml": "",
}
CHANGES = {
    "a new file": {"app/new.tf": NAMESPACE},
    "a new root": {"new/deep/main.tf": PROVIDER + NAMESPACE},
    "a new module": {"app/later/main.tf": NAMESPACE},
    "new YAML under a fileset": {"app/yaml/deep/b.yaml": WIDGET},
    "edited YAML": {"app/yaml/a.yaml": WIDGET},
    "deleted YAML": {"app/yaml/a.yaml": None},
    "a deleted file": {"app/release.tf": None},
    "a deleted root": {"old/main.tf": None},
    "a deleted chart": {"app/chart/Chart.yaml": None},
    "a new CRD in a chart": {"app/chart/crds/w.yaml": CRD, "app/yaml/w.yaml": WIDGET},
    "new settings": {".tfk8s-doctor.toml": 'exclude = ["old"]\n'},
    "edited settings": {"old/.tfk8s-doctor.toml": "nonsense = 1\n"},
    "new variables": {"app/terraform.tfvars": 'folder = "other"\n'},
    "new environments": {
        "app/env/dev.tfvars": 'folder = "yaml"\n',
        "app/env/prod.tfvars": 'folder = "other"\n',
    },
    "a new state": {"app/terraform.tfstate": '{"version": 4, "resources": []}'},
    "a new unit": {
        "unit/terragrunt.hcl": 'include { path = find_in_parent_folders("root.hcl") }\n',
        "root.hcl": 'terraform { source = "../app" }\ninputs = { folder = "other" }\n',
    },
    "an edit that can be fixed": {
        "app/yaml/b.yaml": CONFIG_MAP.replace("name: a", "name: b") + "status: {}\n"
    },
}
WAYS = {"check": {}, "since": {"since": "HEAD"}, "hook": {}}


@pytest.fixture
def tree(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("GIT_", "TF_", "PRE_COMMIT"))]:
        monkeypatch.delenv(name)
    Repository(tmp_path).commit(TREE)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_an_overlay_gives_the_result_of_the_same_change_on_disk(change, way, tree):
    def result(overlay=None):
        paths = list(change) if way == "hook" else ["."]
        return check(paths, Options(**WAYS[way]), overlay, as_commit=way == "hook")

    before = result()
    overlaid = result({tree / name: text and text.encode() for name, text in change.items()})
    assert result() == before
    for name, text in change.items():
        if text is None:
            (tree / name).unlink()
        else:
            write(tree, {name: text.encode()})
    assert overlaid == result()
    assert overlaid != before or way == "hook"


def test_an_overlay_writes_through_a_link_and_deletes_only_the_link(tmp_path):
    write(tmp_path, {"a": "old"})
    (tmp_path / "link").symlink_to("a")
    assert Reader({tmp_path / "link": b"new"}).read_bytes(tmp_path / "a") == b"new"
    assert Reader({tmp_path / "link": None}).listing(tmp_path) == {"a": False}
    reader = Reader({tmp_path / "a": None})
    assert reader.exists(tmp_path / "link") and not reader.is_file(tmp_path / "link")


def test_repeated_calls_leave_nothing_behind(tree, tmp_path_factory, monkeypatch):
    scratch = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    write(tree, {"app/yaml/crd.yaml": CRD, "app/yaml/widget.yaml": WIDGET})

    def objects_after(calls):
        for number in calls:
            text = CONFIG_MAP.replace("name: a", f"name: a{number}")
            check(["."], Options(since="HEAD"), {Path("app/yaml/a.yaml"): text.encode()})
        gc.collect()
        gc.collect()
        return len(gc.get_objects())

    settled = objects_after(range(3))
    assert objects_after(range(3, 13)) - settled < 10
    assert list(scratch.iterdir()) == []


def test_a_long_chain_of_locals_needs_no_command_line(tmp_path):
    chain = "".join(f"  a{n} = local.a{n + 1}\n" for n in range(300))
    resource = NAMESPACE.replace('"Bad_Name"', "local.a0")
    write(tmp_path, {"main.tf": f'{PROVIDER}{resource}locals {{\n{chain}  a300 = "Bad_Name"\n}}\n'})
    program = (
        "import sys\n"
        "from tfk8s_doctor.engine.entry import Options, check\n"
        "print(*(finding.address for finding in check(sys.argv[1:], Options()).findings))"
    )
    done = subprocess.run([sys.executable, "-c", program, tmp_path], capture_output=True, text=True)
    assert done.stdout == "kubernetes_namespace.n\n", done.stderr
