"""Which changes to a custom resource its CRD refuses, by rules that compare with `oldSelf`."""

from __future__ import annotations

from collections.abc import Iterator

from tfk8s_doctor.kube.contents.problem import path_text
from tfk8s_doctor.kube.schema import LIST_KEYS, LIST_TYPE, RULES, KindSchema, Node
from tfk8s_doctor.kube.stakes import RefusedChange
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import NULL, Map, Null, Seq, Value, ValuePath, from_python, gaps


def refused_transitions(schema: KindSchema, before: Value, after: Value) -> list[RefusedChange]:
    return list(_visit((), schema.resolve(schema.root), before, after))


def _visit(path: ValuePath, node: Node, old: Value, new: Value) -> Iterator[RefusedChange]:
    """The server runs such a rule only where both objects have a value."""
    if old == new or isinstance(old, Null) or isinstance(new, Null) or path == ("status",):
        return
    for rule in node.get(RULES, ()):
        if "".join(rule["rule"].split()) in ("self==oldSelf", "oldSelf==self") and not gaps(
            old, new
        ):
            says = " ".join(str(rule.get("message") or f"failed rule: {rule['rule']}").split())
            yield RefusedChange(path, "change", path_text(path), says)
    if isinstance(old, Map) and isinstance(new, Map):
        fields, other = node.get("properties", {}), node.get("additionalProperties")
        for name in {**old.entries, **new.entries}:
            if inner := fields.get(name, other):
                was, now = (_defaulted(dig(one, name), inner) for one in (old, new))
                yield from _visit((*path, name), inner, was, now)
    elif isinstance(old, Seq) and isinstance(new, Seq) and node.get(LIST_TYPE) == "map":
        keys = node.get(LIST_KEYS, ())
        earlier = {tuple(dig(item, key) for key in keys): item for item in old.items}
        for at, item in enumerate(new.items):
            was = earlier.get(tuple(dig(item, key) for key in keys), NULL)
            yield from _visit((*path, at), node.get("items", {}), was, item)


def _defaulted(value: Value, node: Node) -> Value:
    return from_python(node.get("default")) if isinstance(value, Null) else value
