"""Walks a decoded object beside its schema, as the server does."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache

from tfk8s_doctor.kube.builtin import is_builtin_group
from tfk8s_doctor.kube.contents.expected import Expected
from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.kube.schema import RULES, SINCE, KindSchema, Node
from tfk8s_doctor.kube.validation import (
    access,
    cel_extra,
    crds,
    keywords,
    metadata,
    networking,
    pods,
    resources,
    sizes,
    storage,
    workloads,
)
from tfk8s_doctor.kube.validation.apply_method import ApplyMethod
from tfk8s_doctor.kube.validation.decoding import HEADER, Decoder
from tfk8s_doctor.kube.validation.field import GAP, NEWER, Field, Verdict
from tfk8s_doctor.lang.values import Map

# By the end of a definition's name. Each runs wherever its definition is used.
_CHECKS: Mapping[str, Callable[[Field], None]] = {
    name: check
    for module in (access, crds, metadata, networking, pods, resources, storage, workloads)
    for name, check in module.CHECKS.items()
}
_NOT_VISITED = ("metadata", "status", "ephemeralContainers")  # the last two are never validated


def validate(
    body: Map,
    gvk: GroupVersionKind,
    schema: KindSchema | None,
    apply_method: ApplyMethod,
    why_no_cel: str | None = None,
) -> Verdict:
    """Without a schema, only what holds for any kind."""
    verdict = Verdict(body)
    top = Field(Decoder(verdict, apply_method).object(body, schema), (), verdict)
    metadata.check_object(top, gvk, has_crd=schema is not None, needs_name=apply_method.needs_name)
    if apply_method.needs_namespace and (namespace := top["metadata"]["namespace"]).data == "":
        advice = 'Name a namespace. Only null, or no argument at all, stands for "default".'
        namespace.refuse("is empty", advice, "the server does not allow this method")
    sizes.check(top, gvk, apply_method)
    _visit_builtin(top["metadata"], Expected.metadata(), apply_method)
    if schema and is_builtin_group(gvk.group):
        _visit_builtin(top, Expected.of(schema), apply_method)
        if gvk.kind == "StatefulSet":
            workloads.relax_stateful_set_refusals(top)
    elif schema:
        ruled: list[tuple[Field, Node]] = []
        _visit_custom(top, schema.resolve(schema.root), ruled)
        if ruled and not cel_extra.is_installed():
            verdict.unchecked.append(cel_extra.NOT_INSTALLED)
        elif ruled and why_no_cel:
            verdict.unchecked.append(why_no_cel)
        # The server does not run these rules on an object that its schema refuses.
        elif ruled and all(found.kind == "dropped-field" for found in verdict.refusals.values()):
            from tfk8s_doctor.kube.validation.cel import check_rules

            check_rules(ruled)
    return verdict


def _visit_builtin(
    field: Field, expected: Expected, apply_method: ApplyMethod, since: int | None = None
) -> None:
    data, node = field.data, expected.written
    if data is None or data is GAP:
        return
    since = node.get(SINCE, since)
    if expected.definition and (check := _check_of(expected.definition)):
        check(field)
    # A port's limits stand beside the reference to its type.
    node = expected.node if isinstance(data, dict) else node
    keywords.check_builtin(field, node, since)
    if isinstance(data, list):
        if apply_method.server_side:
            keywords.check_list_keys(field, node)
        for item in field if "items" in node else ():
            _visit_builtin(item, expected.element, apply_method, since)
    elif isinstance(data, dict) and "additionalProperties" in node:
        for name in data:
            if name != NEWER and not expected.element.is_any_text:
                _visit_builtin(field[name], expected.element, apply_method, since)
    elif isinstance(data, dict):
        for name in data:
            inner = expected.field(name) if name in expected.fields else None
            if inner and not inner.is_any_text and name not in _NOT_VISITED:
                _visit_builtin(field[name], inner, apply_method)


@cache
def _check_of(definition: str) -> Callable[[Field], None] | None:
    return _CHECKS.get(".".join(definition.split(".")[-3:]))


def _visit_custom(field: Field, node: Node, ruled: list[tuple[Field, Node]]) -> None:
    if not field.present:
        return
    keywords.check_custom(field, node)
    if RULES in node:
        ruled.append((field, node))
    if "items" in node:
        keywords.check_list_keys(field, node)
        for item in field:
            _visit_custom(item, node["items"], ruled)
    fields, other = node.get("properties", {}), node.get("additionalProperties")
    for name, entry in field.entries.items():
        if inner := fields.get(name, None if not field.path and name in HEADER else other):
            _visit_custom(entry, inner, ruled)
