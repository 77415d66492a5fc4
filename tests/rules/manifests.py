"""Manifests with one part changed, and the problems in them."""

from dataclasses import fields, replace
from types import SimpleNamespace

from tfk8s_doctor.kube.contents.fields import field_faults
from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.kube.views.assumed import AssumedCluster
from tfk8s_doctor.lang.values import NULL, Map, Opaque, Seq, from_python
from tfk8s_doctor.rules.registry import RULES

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


def judged(faults):
    """Each fault with the verdict of the rule that reports it."""
    return [
        SimpleNamespace(
            rule=rule.id,
            severity=rule.severity_of(fault),
            phase=rule.outcomes[fault.kind].phase,
            **{field.name: getattr(fault, field.name) for field in fields(fault)},
        )
        for fault in faults
        for rule in RULES.values()
        if fault.kind in rule.outcomes
    ]


def check(kind, body, computed=None, version=None, sensitive=False):
    gvk = GroupVersionKind.of(*kind.split())
    manifest = replace(value_of({"metadata": METADATA, **body}), sensitive=sensitive)
    return judged(
        field_faults(manifest, gvk, AssumedCluster(version).schema(gvk), value_of(computed))
    )


def deployment(container=None, pod=None, **options):
    spec = {"containers": [{"name": "web", **(container or {})}], **(pod or {})}
    return check("apps/v1 Deployment", {"spec": {"template": {"spec": spec}}}, **options)


def widget(schema, body):
    schema = None if schema is None else KindSchema.from_crd(schema)
    return judged(field_faults(value_of({"metadata": METADATA, **body}), WIDGET, schema, NULL))
