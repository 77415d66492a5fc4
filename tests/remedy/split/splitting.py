"""Runs `split` on a root written for the test, and checks what any layer must satisfy."""

import json
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner

from tfk8s_doctor.cli.main import cli
from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.hcl.walk import references
from tfk8s_doctor.plan.graph import node_for
from tfk8s_doctor.remedy.split.uses import BlockRefs

PROVIDER = 'provider "kubernetes" {\n  config_path = "~/.kube/config"\n}\n'
CRD_YAML = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.shop.example.com}
spec:
  group: shop.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties: {spec: {type: object, properties: {owner: {type: string}}}}
"""
CRD = f"""
resource "kubernetes_manifest" "crd" {{
  manifest = yamldecode(<<EOT
{CRD_YAML}EOT
  )
}}
"""


def widget(owner='"me"', more="", name="widget"):
    return f"""
resource "kubernetes_manifest" "{name}" {{
  manifest = {{
    apiVersion = "shop.example.com/v1"
    kind       = "Widget"
    metadata   = {{ name = "{name}", namespace = "default" }}
    spec       = {{ owner = {owner} }}
  }}
{more}}}
"""


TWO_LAYERS = PROVIDER + CRD + widget()


@dataclass
class Outcome:
    status: int
    report: dict
    out: Path

    @property
    def holds(self):
        return [layer["holds"] for layer in self.report["layers"]]

    @property
    def notes(self):
        return " ".join(self.report["notes"])

    @property
    def obstacle(self):
        assert self.status == 1 and not self.out.exists()
        return self.report["obstacles"][0]["message"]

    def layer(self, number):
        return self.out / self.report["layers"][number - 1]["name"]

    def text(self, number, name="main.tf"):
        return (self.layer(number) / name).read_text()

    def stored_text(self):
        """All that was written, without following links."""
        files = (path for path in self.out.rglob("*") if path.is_file() and not path.is_symlink())
        return "".join(path.read_text() for path in files) + json.dumps(self.report)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def invoke(*arguments):
    environment = {"TERRAFORM": None, "TF_WORKSPACE": None}
    words = ["split", "--no-cache", *map(str, arguments)]
    return CliRunner().invoke(cli, words, env=environment, catch_exceptions=False)


def split(tmp_path, files, *arguments):
    root, out = tmp_path / "root", tmp_path / "out"
    write(root, {"main.tf": files} if isinstance(files, str) else files)
    done = invoke(root, "--out", out, "--format", "json", *arguments)
    assert done.exit_code in (0, 1), done.output
    outcome = Outcome(done.exit_code, json.loads(done.stdout), out)
    for layer in outcome.report["layers"] if out.exists() else ():
        assert dangling(out / layer["name"]) == []
    return outcome


def dangling(layer):
    """References to nothing, arguments without a variable, and variables without an argument."""
    with Run(Options(no_cache=True)) as session:
        graph = session.examine(session.only_folder(str(layer))).plan.graph
    uses, found = BlockRefs(graph), []
    for holder in (*graph.nodes, *uses.unnamed):
        for module, argument, attribute, _ in uses.arguments(holder):
            for reference in references(attribute.expression):
                first = reference.steps[0]
                is_block = first in ("var", "local", "module", "data") or "_" in first
                is_block &= argument != "lifecycle" or len(reference.steps) > 1  # not an event
                is_iterator = first == argument or reference.steps[1:2] in [("key",), ("value",)]
                if is_block and not is_iterator and node_for(module, reference) not in graph.nodes:
                    found.append(f"{holder}: {reference.steps}")
    for module in graph.tree.walk():
        if module.call and not module.unread:
            settings = {"source", "version", "providers", "count", "for_each", "depends_on"}
            given, declared = module.call.body.attributes.keys(), module.module.variables
            found += given - settings - declared.keys()
            found += {n for n, v in declared.items() if "default" not in v.body.attributes} - given
    return found
