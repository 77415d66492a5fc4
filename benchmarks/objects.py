"""Workloads of many objects of one kind, in files of fifty."""

import json
from collections.abc import Callable

from benchmarks.workload import PROVIDER

_TYPED = """\
resource "kubernetes_deployment_v1" "app_@" {
  metadata {
    name      = "app-@"
    namespace = "default"
  }
  spec {
    replicas = 2
    selector {
      match_labels = { app = "app-@" }
    }
    template {
      metadata {
        labels = { app = "app-@" }
      }
      spec {
        container {
          name  = "app"
          image = "example.com/app:@"
          dynamic "env" {
            for_each = { QUEUE = "jobs-@", REGION = "west", TIER = "gold" }
            content {
              name  = env.key
              value = env.value
            }
          }
          resources {
            limits   = { cpu = "200m", memory = "256Mi" }
            requests = { cpu = "100m", memory = "64Mi" }
          }
          liveness_probe {
            tcp_socket {
              port = 9000
            }
          }
        }
      }
    }
  }
}
"""
_POD = """\
resource "kubernetes_manifest" "app_@" {
  manifest = {
    apiVersion = "v1"
    kind       = "Pod"
    metadata   = { name = "app-@", namespace = "default" }
    spec = {
      containers = [{
        name      = "app"
        image     = "example.com/app:1"
        resources = { limits = { cpu = "0.5" } }
      }]
    }
  }
}
"""
_SHARED = """\
locals {
  cpu_@ = "0.5"
}
output "cpu_@" {
  value = local.cpu_@
}
""" + _POD.replace('"0.5"', "local.cpu_@")
_ROUTE = """\
resource "kubernetes_manifest" "route_@" {
  manifest = {
    apiVersion = "shop.example.com/v1"
    kind       = "Route"
    metadata   = { name = "route-@", namespace = "default" }
    spec = {
      rules = [for part in ["cart", "search", "account"] : {
        path    = { match = "prefix", text = "/${part}/@" }
        targets = [{ service = "${part}-@", port = 9000, share = 100 }]
      }]
    }
  }
  depends_on = [kubernetes_manifest.crd]
}
"""
_CRD_BLOCK = """\
resource "kubernetes_manifest" "crd" {
  manifest = jsondecode(file("${path.module}/crd.json"))
}
"""


def typed(size: int) -> dict[str, str]:
    """That many typed Deployments."""
    return _files(size, lambda _: _TYPED)


def fixable(size: int) -> dict[str, str]:
    """That many quantities that the server rewrites."""
    return _files(size, lambda _: _POD)


def fixable_shared(size: int) -> dict[str, str]:
    """The same, but each tenth is a local that an output reads too, so that it must stay."""
    return _files(size, lambda n: _POD if n % 10 else _SHARED)


def routes(size: int) -> dict[str, str]:
    """That many custom resources with their CRD, on each of which 50 CEL rules run."""
    return _files(size, lambda _: _ROUTE) | {"crd.tf": _CRD_BLOCK, "crd.json": _route_crd()}


def _files(size: int, block: Callable[[int], str]) -> dict[str, str]:
    files = {"main.tf": PROVIDER}
    for at in range(0, size, 50):
        numbers = range(at, min(at + 50, size))
        files[f"objects_{at}.tf"] = "".join(block(n).replace("@", str(n)) for n in numbers)
    return files


def _route_crd() -> str:
    text, number = {"type": "string", "maxLength": 200}, {"type": "integer"}
    banned = ("..", "//", " ", "?", "#", "&", ";", "*", "%00")
    path = _object(
        "self.match == 'pattern' || self.text.matches('^/[a-z0-9/]*$')",
        *(f"self.match in ['whole', 'prefix'] ? !self.text.contains('{b}') : true" for b in banned),
        match=text,
        text=text,
    )
    target = _object(
        "has(self.service) != has(self.url)",
        "!has(self.service) || has(self.port)",
        "self.share >= 0 && self.share <= 100",
        service=text,
        url=text,
        port=number,
        share=number,
    )
    rule = _object(
        "has(self.targets) != has(self.redirect)",
        "!has(self.targets) || self.targets.exists(t, t.share > 0)",
        "!has(self.redirect) || self.path.match != 'pattern'",
        path=path,
        redirect=text,
        targets={"type": "array", "maxItems": 8, "items": target},
    )
    spec = _object(
        "self.rules.size() > 0",
        "self.rules.filter(r, r.path.match == 'pattern').size() <= 2",
        rules={"type": "array", "maxItems": 8, "items": rule},
    )
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    crd = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "routes.shop.example.com"},
        "spec": {
            "group": "shop.example.com",
            "scope": "Namespaced",
            "names": {"kind": "Route", "plural": "routes"},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }
    return json.dumps(crd, indent=2)


def _object(*rules: str, **fields: object) -> dict[str, object]:
    validations = [{"rule": rule} for rule in rules]
    return {"type": "object", "properties": fields, "x-kubernetes-validations": validations}
