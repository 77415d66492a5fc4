"""Where a finding about an object's name, its namespace or one of its fields points."""

from collections.abc import Sequence

from tfk8s_doctor.hcl.syntax import Expression, Literal, ObjectOf
from tfk8s_doctor.lang.values import Value
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.objects import KubeObject


def name_span(found: KubeObject) -> Span:
    return _written(found, "name") or found.span_of(found.meaning.name)


def namespace_span(found: KubeObject) -> Span:
    return _written(found, "namespace") or found.span_of(found.meaning.namespace)


def field_span(found: KubeObject, path: Sequence[object], value: Value) -> Span:
    """The value itself, or else as much of the path to it as the manifest spells out."""
    span, expression = found.span_of(value), found.resource.block.body.expression("manifest")
    if span == value.span:
        return span
    for key in path:
        if expression := _entry(expression, key):
            span = expression.span
    return span


def _written(found: KubeObject, key: str) -> Span | None:
    """A value that comes by reference has its span elsewhere, so the syntax is searched."""
    body = found.resource.block.body
    if found.flavour == "helm":
        expression = body.expression(key)
    elif found.flavour == "typed":
        expression = next((item.body.expression(key) for item in body.blocks_of("metadata")), None)
    elif found.flavour == "manifest":
        expression = _entry(_entry(body.expression("manifest"), "metadata"), key)
    else:
        expression = body.expression(f"override_{key}")
    return expression.span if expression else None


def _entry(expression: Expression | None, key: object) -> Expression | None:
    items = reversed(expression.items) if isinstance(expression, ObjectOf) else ()
    return next((v for k, v in items if isinstance(k, Literal) and k.value == key), None)
