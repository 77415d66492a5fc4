"""Pieces of configuration, states and a stand-in cluster, for tests of the plan and rules."""

import json
from dataclasses import dataclass, field, replace

from tests.support import write
from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.config.loader import Loader
from tfk8s_doctor.config.root import load_root
from tfk8s_doctor.config.state import parse_state
from tfk8s_doctor.inventory.appliers import resource_type_of
from tfk8s_doctor.inventory.contents import RootContents
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.kube.views.admission import Admission
from tfk8s_doctor.kube.views.assumed import AssumedCluster
from tfk8s_doctor.kube.views.cluster import Absent, CannotTell, ExistingObject, ServedKind
from tfk8s_doctor.kube.views.impact import ChangeImpact
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.world import World
from tfk8s_doctor.rules.registry import run_rules

RANDOM = 'resource "random_id" "r" {\n  byte_length = 4\n}\n'


def manifest(
    label, kind="ConfigMap", version="v1", name='"a"', namespace='"default"', rest="", meta=""
):
    """`name` and `namespace` are expressions. `rest` goes in the manifest, `meta` in the block."""
    scope = f", namespace = {namespace}" if namespace else ""
    return f"""
resource "kubernetes_manifest" "{label}" {{
  manifest = {{
    apiVersion = "{version}"
    kind       = "{kind}"
    metadata   = {{ name = {name}{scope} }}
    {rest}
  }}
  {meta}
}}
"""


def widget(label="widget", version="v1", **more):
    return manifest(label, "Widget", f"shop.example.com/{version}", **more)


def issuer(rest="spec = { selfSigned = {} }", **more):
    return manifest("issuer", "Issuer", "cert-manager.io/v1", rest=rest, **more)


def decoded(expression, label="decoded"):
    """A manifest that is wholly unknown if the expression is."""
    metadata = "metadata: {name: d, namespace: default}"
    text = "{apiVersion: v1, kind: ConfigMap, " + metadata + ", data: {v: x${@}}}"
    return f"""
resource "kubernetes_manifest" "{label}" {{
  manifest = yamldecode("{text.replace("@", expression)}")
}}
"""


def namespace(label="shop", name='"shop"', meta="", resource_type="kubernetes_namespace_v1"):
    return f"""
resource "{resource_type}" "{label}" {{
  metadata {{
    name = {name}
  }}
  {meta}
}}
"""


def release(label="app", chart="private-app", rest=""):
    return f"""
resource "helm_release" "{label}" {{
  name       = "{label}"
  repository = "https://charts.example.com"
  chart      = "{chart}"
  {rest}
}}
"""


def widget_schema(*fields):
    spec = {"type": "object", "properties": {name: {"type": "string"} for name in fields}}
    return {"type": "object", "properties": {"spec": spec}} if fields else {"type": "object"}


def widget_crd(versions=("v1",), fields=("size",)):
    schema = {"openAPIV3Schema": widget_schema(*fields)}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.shop.example.com"},
        "spec": {
            "group": "shop.example.com",
            "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [
                {"name": name, "served": True, "storage": name == "v1", "schema": schema}
                for name in versions
            ],
        },
    }


def crd(meta="", **shape):
    body = json.dumps(widget_crd(**shape))
    return f'\nresource "kubernetes_manifest" "crd" {{\n  manifest = {body}\n  {meta}\n}}\n'


def state_entry(address, attributes, *, module=None, key=None, tainted=False):
    resource_type, name = address.split(".")
    instance = {
        "attributes": attributes,
        "index_key": key,
        "status": "tainted" if tainted else None,
    }
    return {
        "module": module,
        "mode": "managed",
        "type": resource_type,
        "name": name,
        "provider": 'provider["hashicorp/any"]',
        "instances": [instance],
    }


def namespace_entry(address="kubernetes_namespace_v1.shop", name="shop", **where):
    return state_entry(address, {"id": name, "metadata": [{"name": name, "uid": "u1"}]}, **where)


def manifest_entry(address, body):
    return state_entry(address, {"manifest": {"value": body, "type": ["object", {}]}})


@dataclass
class Cluster:
    """Serves the built-in kinds and the given Widget versions. It holds only what it is told."""

    objects: set = field(default_factory=set)  # "Namespace/shop", "ConfigMap/a"
    widgets: dict = field(default_factory=dict)  # version: schema
    conflicting: tuple = ()
    forbidden: bool = False
    impact: ChangeImpact = field(default_factory=ChangeImpact)
    admission: Admission = field(default_factory=Admission)
    name = identity = "test"
    version = full_version = None

    def prefetch(self, questions):
        pass

    def kind(self, gvk):
        if gvk.kind == "Widget" and gvk.version in self.widgets:
            return ServedKind(True)
        answer = AssumedCluster().kind(gvk)
        return Absent() if isinstance(answer, CannotTell) else answer

    def schema(self, gvk):
        if gvk.kind == "Widget" and gvk.version in self.widgets:
            return KindSchema.from_crd(self.widgets[gvk.version])
        return AssumedCluster().schema(gvk)

    def object(self, ref):
        if self.forbidden:
            return CannotTell("403 Forbidden")
        there = f"{ref.gvk.kind}/{ref.name}" in {"Namespace/default", *self.objects}
        return ExistingObject() if there else Absent()

    def conflicts(self, applying):
        return self.conflicting


def inventory_of(folder, text, *, files=None, state=(), cluster=None, **world):
    write(folder, {"main.tf": text.encode(), **(files or {})})
    root = load_root(Folder(folder, "terraform", True, folder), Loader(), environment={})
    recorded = parse_state(json.dumps({"version": 4, "resources": list(state)}).encode(), "state")
    view = cluster or AssumedCluster()
    plan = Plan(root, replace(World(state=recorded), **world), resource_type_of)
    return Inventory(RootContents(plan, lambda _: view))


def plan_of(folder, text, **world):
    return inventory_of(folder, text, **world).plan


def findings_of(folder, text, **world):
    """Without the warning about a missing provider block, which most tests leave out."""
    findings = run_rules(inventory_of(folder, text, **world))
    return [finding for finding in findings if finding.rule != "provider-unconfigured"]


def verdicts(folder, text, **world):
    return [(f.severity, f.rule, str(f.address)) for f in findings_of(folder, text, **world)]
