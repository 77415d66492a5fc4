"""Which changes to a custom resource its CRD refuses, by rules that compare with `oldSelf`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tfk8s_doctor.kube.contents.fault import path_text
from tfk8s_doctor.kube.schema import LIST_KEYS, LIST_TYPE, RULES, KindSchema, Node
from tfk8s_doctor.kube.validation import cel_extra
from tfk8s_doctor.kube.validation.apply_method import ApplyMethod
from tfk8s_doctor.kube.validation.decoding import Decoder
from tfk8s_doctor.kube.validation.field import Verdict
from tfk8s_doctor.kube.views.impact import RefusedChange
from tfk8s_doctor.lang.values import Map, Value, ValuePath


def refused_transitions(
    schema: KindSchema, before: Value, after: Value, apply_method: ApplyMethod
) -> list[RefusedChange]:
    if not isinstance(before, Map) or not isinstance(after, Map):
        return []
    old, new = (
        Decoder(Verdict(body), apply_method).object(body, schema) for body in (before, after)
    )
    return list(_visit((), schema.resolve(schema.root), old, new))


def _visit(path: ValuePath, node: Node, old: Any, new: Any) -> Iterator[RefusedChange]:
    """The server runs such a rule only where both objects have a value."""
    if old == new or old is None or new is None:
        return
    for rule in node.get(RULES, ()):
        if "oldSelf" in rule["rule"] and not rule.get("optionalOldSelf"):
            yield from _judged(path, node, rule, old, new)
    if isinstance(old, dict) and isinstance(new, dict):
        fields, other = node.get("properties", {}), node.get("additionalProperties")
        for name in new:
            if inner := fields.get(name, other):
                yield from _visit((*path, name), inner, old.get(name), new[name])
    elif isinstance(old, list) and isinstance(new, list) and node.get(LIST_TYPE) == "map":
        earlier = {_key(node, item): item for item in old}
        for at, item in enumerate(new):
            yield from _visit(
                (*path, at), node.get("items", {}), earlier.get(_key(node, item)), item
            )


def _key(node: Node, item: Any) -> str:
    return repr(
        [item.get(key) for key in node.get(LIST_KEYS, ())] if isinstance(item, dict) else item
    )


def _judged(path: ValuePath, node: Node, rule: Node, old: Any, new: Any) -> Iterator[RefusedChange]:
    verdict = None
    # Whether the server sees a status depends on the CRD's subresources.
    is_about_status = not path and "status" in rule["rule"]
    if cel_extra.is_installed() and not is_about_status:
        from tfk8s_doctor.kube.validation.cel import allows_change

        verdict = allows_change(rule["rule"], node, old, new)
    if not verdict:
        says = " ".join(str(rule.get("message") or f"failed rule: {rule['rule']}").split())
        yield RefusedChange(path, "change", path_text(path), says, seen=verdict is False)
