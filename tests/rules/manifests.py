"""Manifests with one part changed, and the problems in them."""

from dataclasses import replace

from tfk8s_doctor.kube.assumed import AssumedCluster
from tfk8s_doctor.kube.contents import field_problems
from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.lang.values import NULL, Map, Opaque, Seq, from_python

METADATA = {"name": "web", "namespace": "default"}
OPAQUE = Opaque("var.x", ())
WIDGET = GroupVersionKind("example.com", "v1", "Widget")
CONTAINER = "spec.template.spec.containers[0]"


def value_of(data):
    if isinstance(data, dict):
        return Map({key: value_of(item) for key, item in data.items()})
    if isinstance(data, list):
        return Seq(tuple(map(value_of, data)))
    return data if hasattr(data, "sensitive") else from_python(data)


def check(kind, body, computed=None, version=None, sensitive=False):
    gvk = GroupVersionKind.of(*kind.split())
    manifest = replace(value_of({"metadata": METADATA, **body}), sensitive=sensitive)
    return field_problems(manifest, gvk, AssumedCluster(version).schema(gvk), value_of(computed))


def deployment(container=None, pod=None, **options):
    spec = {"containers": [{"name": "web", **(container or {})}], **(pod or {})}
    return check("apps/v1 Deployment", {"spec": {"template": {"spec": spec}}}, **options)


def widget(schema, body):
    schema = None if schema is None else KindSchema.from_crd(schema)
    return field_problems(value_of({"metadata": METADATA, **body}), WIDGET, schema, NULL)
