"""Small pieces of configuration, states and snapshots for the tests of `fix` and `graph`."""

import json

from tests.support import PROVIDER, run, write

CLUSTER = """
resource "terraform_data" "cluster" {}
provider "kubernetes" { host = terraform_data.cluster.id }
"""


def crd(kind, extra="", name=None):
    lower = kind.lower()
    return f"""
resource "kubernetes_manifest" "{name or f"{lower}_crd"}" {{
  {extra}
  manifest = {crd_manifest(kind)}
}}
"""


def crd_manifest(kind):
    schema = '{ type = "object", properties = { spec = { type = "object" } } }'
    return f"""{{
    apiVersion = "apiextensions.k8s.io/v1"
    kind       = "CustomResourceDefinition"
    metadata   = {{ name = "{kind.lower()}s.example.com" }}
    spec = {{
      group = "example.com"
      scope = "Cluster"
      names = {{ kind = "{kind}", plural = "{kind.lower()}s" }}
      versions = [{{
        name = "v1", served = true, storage = true, schema = {{ openAPIV3Schema = {schema} }}
      }}]
    }}
  }}"""


def custom_manifest(kind):
    return f'{{ apiVersion = "example.com/v1", kind = "{kind}", metadata = {{ name = "one" }} }}'


def custom(kind, extra=""):
    return f"""
resource "kubernetes_manifest" "{kind.lower()}" {{
  {extra}
  manifest = {custom_manifest(kind)}
}}
"""


def namespace(label, name='"shop"', extra="", type="kubernetes_namespace_v1"):
    return f'\nresource "{type}" "{label}" {{\n  {extra}\n  metadata {{ name = {name} }}\n}}\n'


def requiring(constraint):
    return f'\nterraform {{\n  required_version = "{constraint}"\n}}\n'


def late_operator(extra=""):
    """A release that returns before its Issuer CRD is served, and an object of that kind."""
    return f"""
resource "helm_release" "operator" {{
  name       = "cert-manager"
  repository = "https://charts.jetstack.io"
  chart      = "cert-manager"
  version    = "v1.16.1"
  wait       = false
  set        = [{{ name = "crds.enabled", value = "true" }}]
}}
resource "kubernetes_manifest" "issuer" {{
  {extra}
  manifest = {{
    apiVersion = "cert-manager.io/v1"
    kind       = "ClusterIssuer"
    metadata   = {{ name = "own" }}
    spec       = {{ selfSigned = {{}} }}
  }}
}}
"""


def recorded(type, name, attributes, key=None, module=None):
    instance = {"attributes": attributes} | ({} if key is None else {"index_key": key})
    provider = 'provider["registry.terraform.io/hashicorp/kubernetes"]'
    resource = {"mode": "managed", "type": type, "name": name, "provider": provider}
    return resource | {"instances": [instance]} | ({"module": module} if module else {})


def recorded_namespace(label, name="shop", type="kubernetes_namespace_v1", **where):
    return recorded(type, label, {"id": name, "metadata": [{"name": name}]}, **where)


def state(*resources):
    return {"terraform.tfstate": json.dumps({"version": 4, "resources": resources})}


def snapshot(*namespaces, owner=None):
    """The file for `--snapshot seen.json`: a cluster that has these namespaces."""
    kind = {"answer": "yes", "api_version": "v1", "kind": "Namespace"}
    facts = {"namespace": None, "owner": owner, "terminating": False}
    cluster = {
        "name": "test",
        "identity": "1",
        "version": "1.34",
        "kinds": [kind | {"namespaced": False}],
        "objects": [kind | facts | {"name": name} for name in namespaces],
        "schemas": [],
        "applies": [],
    }
    header = {"format": "tfk8s-doctor-snapshot", "format_version": 1}
    return {"seen.json": json.dumps(header | {"clusters": {".:kubernetes": cluster}})}


def fix(folder, text, *arguments, files=None, provider=PROVIDER):
    """The JSON of `fix`, with its exit status under "status"."""
    write(folder, {"main.tf": provider + text, **(files or {})})
    seen = ["--snapshot", "seen.json"] if "seen.json" in (files or {}) else []
    result = run(folder, "fix", "--format", "json", *seen, *arguments)
    assert result.stdout, result.stderr
    return json.loads(result.stdout) | {"status": result.exit_code}


def targets(document):
    return [stage["targets"] for stage in document["stages"]]
