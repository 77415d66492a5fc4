"""The entries of a resource type, from its schema and from what is known beside it."""

from __future__ import annotations

from typing import Any

Json = dict[str, Any]

DEPTH = 3  # names in a path; a pod spec would go on for ten more
# Worked out from other arguments during the plan, so one sample says nothing of the next.
DERIVED = {
    "helm_release": ("version", "manifest", "resources"),
    "kubectl_manifest": ("api_version", "kind", "name", "namespace", "yaml_body_parsed"),
    "kubernetes_manifest": ("object",),
}
# Whether a change replaces the resource depends on what changes inside.
SOMETIMES_REPLACES = {
    "kubectl_manifest": ("yaml_body", "override_namespace"),
    "kubernetes_manifest": ("manifest", "object"),
}
# Lists of blocks in helm 2.x, and objects or lists of them in 3.x.
TYPE_VARIES = {"helm_release": ("metadata", "postrender", "set", "set_list", "set_sensitive")}


def block_entry(block: Json, depth: int) -> Json:
    if depth >= DEPTH:
        return {"type": "object"}
    members = {n: attribute_entry(a, depth + 1) for n, a in block.get("attributes", {}).items()}
    for name, nested in block.get("block_types", {}).items():
        inner = block_entry(nested["block"], depth + 1)
        members[name] = nested_in(nested["nesting_mode"], inner) | {"block": True}
    return {"type": "object", "members": dict(sorted(members.items()))}


def attribute_entry(schema: Json, depth: int) -> Json:
    if nested := schema.get("nested_type"):
        entry = nested_in(nested["nesting_mode"], block_entry(nested, depth))
    else:
        entry = type_entry(schema["type"])
    if schema.get("sensitive"):
        entry["sensitive"] = True
    if schema.get("computed") and not schema.get("optional"):
        entry["unset"] = "computed"
    return entry


def type_entry(kind: Any) -> Json:
    if isinstance(kind, str):
        return {"type": kind}
    if kind[0] == "object":
        members = {name: type_entry(member) for name, member in sorted(kind[1].items())}
        return {"type": "object", "members": members}
    return nested_in(kind[0], type_entry(kind[1]))


def nested_in(mode: str, entry: Json) -> Json:
    return entry if mode in ("single", "group") else entry | {"type": f"{mode} {entry['type']}"}


def correct(resource_type: str, members: Json) -> None:
    for name in DERIVED.get(resource_type, ()):
        for key in ("unset", "default", "stable"):
            members[name].pop(key, None)
    for name in SOMETIMES_REPLACES.get(resource_type, ()):
        members[name].pop("replaces", None)
    for name in TYPE_VARIES.get(resource_type, ()):
        members[name]["type"] = "dynamic"


def agreed(current: Json, older: Json) -> Json:
    """What holds for both versions. A member that only one has is kept as it is."""
    entry = {"type": "dynamic"} | {k: v for k, v in current.items() if older.get(k) == v}
    if current.get("sensitive") or older.get("sensitive"):
        entry["sensitive"] = True  # type: ignore[assignment]
    ours, theirs = current.get("members", {}), older.get("members", {})
    if both := theirs | ours:
        members = {name: agreed(both[name], theirs.get(name, both[name])) for name in sorted(both)}
        return entry | {"members": members}
    return entry
