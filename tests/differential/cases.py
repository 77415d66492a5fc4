"""A sample manifest with something changed, written out as Terraform."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml

HERE = Path(__file__).parent
PROVIDER = 'provider "kubernetes" {\n  config_path = "~/.kube/config"\n}\n'
KUBECTL = PROVIDER.replace("kubernetes", "kubectl") + (
    'terraform {\n  required_providers {\n    kubectl = { source = "alekc/kubectl" }\n  }\n}\n'
)


class Hcl(str):
    """An expression. `later` in it stands for the case's value that is unknown until apply."""


@dataclass(frozen=True)
class Case:
    name: str
    change: str
    text: str  # a file of its own

    @property
    def digest(self):
        return hashlib.sha256(self.text.encode()).hexdigest()[:8]


@cache
def documents(file):
    return list(yaml.safe_load_all((HERE / file).read_text()))


def sample(kind, name):
    found = next(manifest for manifest in documents("samples.yaml") if manifest["kind"] == kind)
    manifest = json.loads(json.dumps(found).replace("NAME", name))
    manifest["metadata"].setdefault("name", name)
    return manifest


def holder(manifest, path):
    """What holds the value at the path."""
    for step in path[:-1]:
        manifest = manifest[step] if isinstance(step, int) else manifest.setdefault(step, {})
    return manifest


def to_hcl(value):
    if isinstance(value, Hcl):
        return value
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{json.dumps(k)} = {to_hcl(v)}" for k, v in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(to_hcl, value)) + "]"
    return json.dumps(value)


def case_of(name, change, manifest, *, later=None, computed_fields=None):
    """`later` is the expression whose value is hidden until apply."""
    text = f'resource "kubernetes_manifest" "{name}" {{\n  manifest = {to_hcl(manifest)}\n'
    if computed_fields is not None:
        text += f"  computed_fields = {to_hcl(computed_fields)}\n"
    text += "}\n"
    if later is not None:
        text = text.replace("later", f"terraform_data.{name}.output")
        text += f'resource "terraform_data" "{name}" {{\n  input = {later}\n}}\n'
    return Case(name, change, text)


def samples():
    kinds = [manifest["kind"] for manifest in documents("samples.yaml")]
    return [
        case_of(f"s{n}", f"{kind} as is", sample(kind, f"s{n}")) for n, kind in enumerate(kinds)
    ]


def chosen():
    lines = (HERE / "chosen.txt").read_text().splitlines()
    return [_chosen(line) for line in lines if line and not line.startswith("#")]


def _chosen(line):
    name = "c" + hashlib.sha256(line.encode()).hexdigest()[:8]
    kind, _, settings = line.replace("NAME", name).partition(" ")
    manifest, arguments = sample(kind, name), {}
    for setting in settings.split(" ; "):
        place, _, expression = setting.partition(" = ")
        if place in ("later", "computed_fields"):
            arguments[place] = Hcl(expression)
        else:
            path = [int(step) if step.isdigit() else step for step in place.split(".")]
            holder(manifest, path)[path[-1]] = Hcl(expression)
    return case_of(name, line, manifest, **arguments)
