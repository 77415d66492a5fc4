"""A tree's own files cannot get those outside it into a report."""

import json
import os

import pytest

from tests.config.loading import namespace, showing
from tests.support import PROVIDER, run, write

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
MARK = "marker"
CRD = f"""
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: things.example.com}}
spec:
  group: example.com
  names: {{kind: Thing, plural: things}}
  versions: [{{name: v1, served: true}}]
  scope: Namespaced # {MARK}
"""
INSTANCE = {"attributes": {"id": MARK}}
STATE = {"mode": "managed", "type": "terraform_data", "name": "a", "instances": [INSTANCE]}
OTHER = {
    "text": MARK,
    f"{MARK}.yaml": f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {MARK}}}\n",
    "module/main.tf": showing(f'"{MARK}"'),
    "values": f'a = "{MARK}"',
    "state": json.dumps({"version": 4, "resources": [STATE]}),
    "chart/Chart.yaml": "apiVersion: v2\nname: chart\nversion: 1.0.0\n",
    f"chart/crds/{MARK}.yaml": CRD,
}
THING = """
resource "kubernetes_manifest" "it" {
  manifest = {
    apiVersion = "example.com/v1"
    kind       = "Thing"
    metadata   = { name = "a", namespace = "default" }
  }
}
resource "helm_release" "it" {
  name  = "it"
  chart = "%s"
}
provider "helm" {
  kubernetes = { config_path = "~/.kube/config" }
}
"""
BY_STATE = 'resource "terraform_data" "a" {}\n' + showing("terraform_data.a.id")


def each(expression):
    return namespace('"kube-system"', more=f"for_each = toset({expression})")


def source(kind, argument, attribute):
    return f'data "{kind}" "it" {{ {argument} }}\n' + each(
        attribute.replace("&", f"data.{kind}.it")
    )


# The root's text and its links. @ is the other folder.
ROOTS = {
    "file": (showing('file("@/text")'), {}),
    "filebase64": (showing('base64decode(filebase64("@/text"))'), {}),
    "templatefile": (showing('templatefile("@/text", {})'), {}),
    "file in a template": (showing('templatestring("$${file(p)}", { p = "@/text" })'), {}),
    "linked file": (showing('file("link")'), {"link": "@/text"}),
    "linked folder": (showing('file("link/text")'), {"link": "@"}),
    "up from a link": (showing('file("link/../text")'), {"link": "@/module"}),
    "fileset": (each('fileset("@", "*.yaml")'), {}),
    "fileset, in the pattern": (each('fileset(".", "{@,x}/*.yaml")'), {}),
    "fileset, through a link": (each('fileset(".", "*/*.yaml")'), {"link": "@"}),
    "local_file": (source("local_file", 'filename = "@/text"', "[&.content]"), {}),
    "documents": (source("kubectl_path_documents", 'pattern = "@/*.yaml"', "&.documents"), {}),
    "documents, through a link": (
        source("kubectl_path_documents", 'pattern = "*/*.yaml"', "&.documents"),
        {"link": "@"},
    ),
    "names, through a link": (
        source("kubectl_filename_list", 'pattern = "*/*.yaml"', "&.matches"),
        {"link": "@"},
    ),
    "chart": (THING % "@/chart", {}),
    "linked chart": (THING % "./link", {"link": "@/chart"}),
    "link in a chart": (THING % "./own", {"own/crds": "../@/chart/crds"}),
    "linked configuration": ("", {"a.tf": "@/module/unnamed"}),
    "linked tfvars": ('variable "a" {}\n' + showing("var.a"), {"terraform.tfvars": "@/values"}),
    "linked workspace": (showing("terraform.workspace"), {".terraform/environment": "../@/text"}),
    "linked state": (BY_STATE, {"terraform.tfstate": "@/state"}),
    "state path": (BY_STATE + 'terraform {\nbackend "local" { path = "@/state" }\n}\n', {}),
}
# Outside git, nothing tells a module next door from one of the project's own.
IN_GIT_ONLY = {
    "module": ('module "m" { source = "@/module" }\n', {}),
    "linked module": ('module "m" { source = "./link" }\n', {"link": "@/module"}),
    "linked .tf file": ("", {"a.tf": "@/module/main.tf"}),
    "modules.json": ('module "m" { source = "acme/m/kubernetes" }\n', {}),
}


def output(root, other, case, cwd=None, env=None):
    text, links = case
    write(other, OTHER | {"module/unnamed": OTHER["module/main.tf"]})
    path = "./" + os.path.relpath(other, root)
    files = {
        "main.tf": PROVIDER + text.replace("@", path),
        "own/Chart.yaml": OTHER["chart/Chart.yaml"],
        ".terraform/modules/modules.json": json.dumps(
            {"Modules": [{"Key": "m", "Dir": f"{path}/module"}]}
        ),
    }
    write(root, files)
    for name, target in links.items():
        (root / name).symlink_to(target.replace("@", path))
    return run(cwd or root, "check", root, "--verbose", env=env).output


@pytest.mark.parametrize("name", ROOTS | IN_GIT_ONLY)
@pytest.mark.parametrize("place", ["repository/other", "outside", "repository/.git/other"])
def test_in_a_repository(name, place, tmp_path):
    """The first place shows that the case would leak if it could."""
    (tmp_path / "repository/.git").mkdir(parents=True)
    shown = output(tmp_path / "repository/root", tmp_path / place, (ROOTS | IN_GIT_ONLY)[name])
    assert (MARK in shown) == (place == "repository/other"), shown


@pytest.mark.parametrize("name", ROOTS)
def test_outside_git_and_run_from_the_home_folder(name, tmp_path):
    env = {"HOME": str(tmp_path)}
    assert MARK not in output(tmp_path / "root", tmp_path / "other", ROOTS[name], tmp_path, env)


@pytest.mark.parametrize("spelling", ["~/text", "{home}/text", "${{path.cwd}}/../text"])
def test_other_ways_to_spell_a_path(spelling, tmp_path):
    write(tmp_path, {"text": MARK, "root/.git/HEAD": ""})
    case = (showing(f'file("{spelling.format(home=tmp_path)}")'), {})
    assert MARK not in output(tmp_path / "root", tmp_path / "x", case, env={"HOME": str(tmp_path)})


def test_outside_git_roots_may_share_files(tmp_path):
    assert MARK in output(tmp_path / "root", tmp_path / "other", IN_GIT_ONLY["linked .tf file"])
