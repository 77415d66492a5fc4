"""Where a finding about an object's name, its namespace or one of its fields points."""

from collections.abc import Sequence
from typing import Literal

from tfk8s_doctor.hcl.walk import entry_of
from tfk8s_doctor.inventory.objects import KubeObject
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


def _written(obj: KubeObject, key: Literal["name", "namespace"]) -> Span | None:
    """A value that comes by reference has its span elsewhere, so the syntax is searched."""
    expression = obj.style.expression_of(obj.resource.block.body, key)
    return expression.span if expression else None
