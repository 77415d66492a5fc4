"""Where a finding about an object's name, its namespace or one of its fields points."""

from collections.abc import Sequence
from typing import Literal

from tfk8s_doctor.hcl.walk import entry_of
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Value
from tfk8s_doctor.model.span import Span


def name_span(obj: KubeObject) -> Span:
    return _written(obj, "name") or obj.span_of(obj.config.name)


def namespace_span(obj: KubeObject) -> Span:
    return _written(obj, "namespace") or obj.span_of(obj.config.namespace)


def field_span(obj: KubeObject, path: Sequence[object], value: Value) -> Span:
    """The value itself, or else as much of the path to it as the manifest spells out."""
    span, expression = obj.span_of(value), obj.resource.block.body.expression("manifest")
    if span == value.span:
        return span
    for key in path:
        if expression := entry_of(expression, key):
            span = expression.span
    return span


def changed_span(obj: KubeObject) -> Span:
    """The first argument that replaces the instance, or else that changes at all."""
    resource = obj.resource
    change = resource.change
    for name, *path in (*change.replace_paths, *change.paths):
        if name in resource.argument_names:
            value = dig(resource.argument(str(name)), *path)
            is_inside = value.span and resource.block.span.contains(value.span)
            return value.span if is_inside and value.span else resource.span_of(str(name))
    return resource.block.header


def _written(obj: KubeObject, key: Literal["name", "namespace"]) -> Span | None:
    """A value that comes by reference has its span elsewhere, so the syntax is searched."""
    expression = obj.applier.expression_of(obj.resource.block.body, key)
    return expression.span if expression else None
