"""What the server adds to an updated manifest, against the provider's plan.

For an update, the provider plans each field that the manifest does not set as the state has it.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.kube.schema import KindSchema, Node
from tfk8s_doctor.kube.updates.immutable import defaults_of, is_rewritten
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import NULL, Map, Null, Seq, Value, ValuePath

DAEMON_SET = GroupVersionKind("apps", "v1", "DaemonSet")
# The server fills these in as a whole, so that the state has their defaults already.
_ALWAYS_THERE = (
    *("spec", "strategy", "updateStrategy", "rollingUpdate", "sessionAffinityConfig"),
    *("persistentVolumeClaimRetentionPolicy", "conversion"),
)


class NewPart(NamedTuple):
    path: ValuePath
    defaults: Mapping[str, Any]  # those that it leaves to the server


def new_parts(schema: KindSchema, before: Value, after: Value) -> Iterator[NewPart]:
    """The objects that an update adds. A new item of a list is planned as unknown, and is fine."""
    return _visit(schema, (), schema.root, before, after) if isinstance(before, Map) else iter(())


def _visit(
    schema: KindSchema, path: ValuePath, node: Node, old: Value, new: Value
) -> Iterator[NewPart]:
    resolved = schema.resolve(node)
    if old == new or path == ("metadata",):
        return
    if isinstance(old, Seq) and isinstance(new, Seq) and "items" in resolved:
        for at, (was, now) in enumerate(zip(old.items, new.items, strict=False)):
            yield from _visit(schema, (*path, at), resolved["items"], was, now)
    elif isinstance(new, Map) and isinstance(old, (Map, Null)):
        fields, is_builtin = (
            resolved.get("properties", {}),
            node.get("$ref", "").startswith("io.k8s.api"),
        )
        if isinstance(old, Null):
            if "default" in resolved or (is_builtin and path[-1] in _ALWAYS_THERE):
                return
            own = {name: field.get("default") for name, field in fields.items()}
            known = defaults_of(node["$ref"]) if is_builtin else own
            if unset := {k: v for k, v in known.items() if v is not None and dig(new, k) == NULL}:
                yield NewPart(path, unset)
        for name in new.entries.keys() & fields.keys():
            yield from _visit(schema, (*path, name), fields[name], dig(old, name), dig(new, name))


def counts_a_generation(gvk: GroupVersionKind, before: Value, after: Value) -> bool:
    """A DaemonSet counts its templates in its annotations, planned anew only if they change."""
    annotations = (dig(body, "metadata", "annotations") for body in (before, after))
    is_planned_anew = next(annotations) != next(annotations)
    return (
        gvk == DAEMON_SET
        and isinstance(before, Map)
        and not is_planned_anew
        and is_rewritten(gvk, before, after, "spec.template")
    )
