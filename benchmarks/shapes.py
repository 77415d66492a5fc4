"""Workloads that have findings or stages: python -m benchmarks.shapes SHAPE SIZE FOLDER"""

import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.objects import fixable, fixable_shared, routes, typed
from benchmarks.workload import PROVIDER

Files = dict[str, str]
_THE_CRD = "kubernetes_manifest.crd"
_NEW_CLUSTER = """\
resource "terraform_data" "cluster" {
  input = "https://127.0.0.1:1"
}
provider "kubernetes" {
  host = terraform_data.cluster.output
}
"""
_CRD_BLOCK = """\
resource "kubernetes_manifest" "crd" {
  manifest = yamldecode(file("${path.module}/crd.yaml"))
}
"""
_BUNDLE = """\
terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}
resource "kubernetes_manifest" "all" {
  for_each = {
    for m in provider::kubernetes::manifest_decode_multi(file("all.yaml")) :
    "${m.kind}/${m.metadata.name}" => m
  }
  manifest = each.value
}
"""
_INDEXED = """\
resource "kubernetes_manifest" "all" {
  count    = length(split("---\\n", file("all.yaml")))
  manifest = yamldecode(split("---\\n", file("all.yaml"))[count.index])
}
"""
_CRD = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {plural}.shop.example.com
spec:
  group: shop.example.com
  scope: Namespaced
  names:
    kind: {kind}
    plural: {plural}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              size:
                type: integer
"""
_PART = """\
              part{}:
                type: object
                description: Settings of one part, which the operator reads when it reconciles.
                properties:
                  name:
                    type: string
                    description: The name of the part.
                  sizes:
                    type: array
                    items:
                      type: integer
"""
_MANIFEST = """\
resource "kubernetes_manifest" "{label}" {{
  manifest = {{
    apiVersion = "{api_version}"
    kind       = "{kind}"
    metadata   = {{ name = "{prefix}{label}", namespace = "default" }}
    {body}
  }}
  depends_on = [{after}]
}}
"""
_WIDGET = {"api_version": "shop.example.com/v1", "kind": "Widget", "body": "spec = { size = 1 }"}
_CONFIG_MAP = {"api_version": "v1", "kind": "ConfigMap", "body": 'data = { mode = "fast" }'}


def stages(size: int) -> Files:
    """That many custom resources, behind a new cluster and a new CRD."""
    blocks = "".join(_manifest(f"w{n}", after=_THE_CRD) for n in range(size))
    return {"crd.yaml": _crd(), "main.tf": _NEW_CLUSTER + _CRD_BLOCK + blocks}


def bundle(size: int) -> Files:
    """One YAML file with that many custom resources and a CRD for each ten, under one for_each."""
    kinds = [f"Kind{n}x" for n in range(size // 10)]
    documents = [_crd(kind, parts=20) for kind in kinds] + [
        _document("shop.example.com/v1", kinds[n % len(kinds)], n, "spec:\n  size: 1\n")
        for n in range(size)
    ]
    return {"all.yaml": "---\n".join(documents), "main.tf": PROVIDER + _BUNDLE}


def indexed(size: int) -> Files:
    """One YAML file with that many documents, split again for each count.index."""
    data = "data:\n" + "".join(f"  key{n}: value number {n}\n" for n in range(15))
    documents = (_document("v1", "ConfigMap", n, data) for n in range(size))
    return {"all.yaml": "---\n".join(documents), "main.tf": PROVIDER + _INDEXED}


def chain(size: int) -> Files:
    """That many custom resources, each waiting for the one before."""
    blocks = "".join(
        _manifest(f"w{n}", after=f"kubernetes_manifest.w{n - 1}" if n else _THE_CRD)
        for n in range(size)
    )
    return {"crd.yaml": _crd(), "main.tf": PROVIDER + _CRD_BLOCK + blocks}


def fan_in(size: int) -> Files:
    """That many module calls, which wait for a module of as many objects."""
    base = "".join(_manifest(f"c{n}", _CONFIG_MAP) for n in range(size))
    app = "".join(
        _manifest(f"o{n}", _WIDGET if n < 2 else _CONFIG_MAP, prefix="${var.name}-")
        for n in range(10)
    )
    calls = "".join(
        _call(f"a{n}", "./app", f'name = "a{n}"', "depends_on = [module.base]") for n in range(size)
    )
    return {
        "base/crd.yaml": _crd(),
        "base/main.tf": _CRD_BLOCK + base,
        "app/main.tf": 'variable "name" {}\n' + app,
        "main.tf": PROVIDER + _call("base", "./base") + calls,
    }


def shared_crd(size: int) -> Files:
    """That many roots, each for a cluster of its own, that share a module with a CRD of 1 MB."""
    call = _call("operator", "../operator")
    return {
        "operator/crd.yaml": _crd(parts=2500),
        "operator/main.tf": _CRD_BLOCK + _manifest("w", after=_THE_CRD),
    } | {
        f"cluster-{n}/main.tf": PROVIDER.replace("}", f'  config_context = "c{n}"\n}}') + call
        for n in range(size)
    }


def instances(size: int) -> Files:
    """That many instances, a thousand to a module."""
    block = _manifest("c", _CONFIG_MAP, prefix="${var.name}-${count.index}-")
    counted = block.replace("{\n", "{\n  count = 1000\n", 1)
    call = _call("app", "./app", f"count = {size // 1000}", 'name = "a${count.index}"')
    return {"app/main.tf": 'variable "name" {}\n' + counted, "main.tf": PROVIDER + call}


SHAPES: dict[str, Callable[[int], Files]] = {
    shape.__name__.replace("_", "-"): shape
    for shape in (
        *(stages, bundle, indexed, chain, fan_in, shared_crd, instances),
        *(typed, routes, fixable, fixable_shared),
    )
}


def write(shape: str, size: int, folder: Path) -> Path:
    return write_files(SHAPES[shape](size), folder)


def write_files(files: Files, folder: Path) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def _crd(kind: str = "Widget", parts: int = 0) -> str:
    head = _CRD.format(kind=kind, plural=f"{kind.lower()}s")
    return head + "".join(map(_PART.format, range(parts)))


def _manifest(label: str, of: dict[str, str] = _WIDGET, after: str = "", prefix: str = "") -> str:
    return _MANIFEST.format(label=label, after=after, prefix=prefix, **of)


def _document(api_version: str, kind: str, number: int, body: str) -> str:
    metadata = f"metadata:\n  name: o{number}\n  namespace: default\n"
    return f"apiVersion: {api_version}\nkind: {kind}\n{metadata}{body}"


def _call(name: str, source: str, *arguments: str) -> str:
    lines = "".join(f"  {line}\n" for line in (f'source = "{source}"', *arguments))
    return f'module "{name}" {{\n{lines}}}\n'


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[1] not in SHAPES or not sys.argv[2].isdigit():
        shapes = (f"  {name:16}{shape.__doc__}" for name, shape in SHAPES.items())
        sys.exit("\n".join([__doc__, "", *shapes]))
    write(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
