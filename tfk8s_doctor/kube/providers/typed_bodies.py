"""The object that the arguments of a typed resource stand for.

scripts/generate_typed_bodies.py writes the table, and describes its format.
"""

from __future__ import annotations

import base64
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from tfk8s_doctor.kube.providers.typed import TYPED_KINDS
from tfk8s_doctor.kube.validation.field import Refusal
from tfk8s_doctor.kube.validation.names import DNS_SUBDOMAIN, PATH_SEGMENT
from tfk8s_doctor.lang.values import (
    NULL,
    Map,
    Null,
    Number,
    Seq,
    String,
    Value,
    ValuePath,
    from_python,
    opaque_from,
)
from tfk8s_doctor.model.patterns import lazy_pattern

DATA = Path(__file__).parent / "data" / "typed_bodies.json"
Member = Mapping[str, Any]

# The provider sends these even if they are empty. Of other empty blocks it drops some.
_SENT_EMPTY = """egress emptyDir ingress metadata namespaceSelector podSelector resources
    securityContext""".split()
_WRITE_ONLY = ("data_wo", "binary_data_wo")
# Of an autoscaler's target, it sends only the amount that the type names.
_AMOUNTS = {"AverageValue": "averageValue", "Utilization": "averageUtilization", "Value": "value"}
_OCTAL = lazy_pattern(r"[0-7]{1,11}")


def typed_body(resource_type: str, argument: Callable[[str], Value]) -> Value:
    """Null for a type that we have no mapping of. Scalars keep the types that they were given."""
    if (members := _top(resource_type)) is None:
        return NULL
    fields = _fields(members, argument)
    for name in members.keys() & _WRITE_ONLY:
        hidden, revision = argument(name), argument(f"{name}_revision")
        if not isinstance(hidden, Null) and not isinstance(revision, Null):
            fields |= dict.fromkeys(("data", "stringData"), opaque_from(name, hidden))
    gvk = TYPED_KINDS[resource_type].gvk
    return Map({"apiVersion": String(gvk.api_version), "kind": String(gvk.kind), **fields})


def provider_refuses(resource_type: str, refusal: Refusal, written: Sequence[Value]) -> bool:
    """Whether its own schema refuses the same, which makes the plan fail.

    `written` has the values on the way to the field, as far as they are set.
    """
    path, value = refusal.path, written[-1]
    if refusal.kind == "missing" and len(written) <= len(path):
        member = _member_at(resource_type, path[: len(written)])
        return (
            member is not None and "required" in member and member["to"] == path[len(written) - 1]
        )
    text = value.text if isinstance(value, String) else None
    if path == ("metadata", "name"):
        is_role = TYPED_KINDS[resource_type].gvk.group == "rbac.authorization.k8s.io"
        return text is not None and not (PATH_SEGMENT if is_role else DNS_SUBDOMAIN).fits(text)
    member = _member_at(resource_type, path) or {}
    if isinstance(checked := member.get("checked"), list):
        return text is not None and text not in checked
    # Of a number that it takes as a string, it checks only that it is one.
    return bool(checked) and refusal.alone and (text is not None or "number" in member)


def _member_at(resource_type: str, path: ValuePath) -> Member | None:
    """The argument that fills a field of the object, or holds it as an item."""
    members, member = _top(resource_type), None
    for step in path:
        if isinstance(step, str) and members is not None:
            inlined = (_block(m).values() for m in members.values() if m["to"] == "")
            candidates = (*members.values(), *next(inlined, ()))
            if (member := next((m for m in candidates if m["to"] == step), None)) is None:
                return None
            members = _block(member) if "block" in member else None
    return member


@cache
def _table() -> Any:
    return json.loads(DATA.read_bytes())


def _top(resource_type: str) -> Mapping[str, Member] | None:
    position = _table()["resources"].get(resource_type)
    return None if position is None else _block({"block": position})


def _block(member: Member) -> Mapping[str, Member]:
    members: Mapping[str, Member] = _table()["blocks"][member["block"]]
    return members


def _fields(members: Mapping[str, Member], given: Callable[[str], Value]) -> dict[str, Value]:
    fields: dict[str, Value] = {}
    for name, member in members.items():
        if member["to"] is None:
            continue
        value = given(name)
        if isinstance(value, Null) and "default" not in member:
            continue
        value = _nested(member, value) if "block" in member else _attribute(member, value)
        if member["to"] and not isinstance(value, Null):
            fields[member["to"]] = value
        elif isinstance(value, Map):
            fields |= value.entries
        elif not isinstance(value, Null):
            fields |= {inner["to"]: value for inner in _block(member).values() if inner["to"]}
    return fields


def _nested(member: Member, blocks: Value) -> Value:
    if not isinstance(blocks, (Seq, Map)):
        return blocks
    items = blocks.items if isinstance(blocks, Seq) else (blocks,)
    if not items:
        return NULL
    objects = tuple(_object(member, item) for item in items)
    made = Seq(objects, span=blocks.span) if "list" in member else objects[0]
    return replace(made, sensitive=True) if blocks.sensitive else made


def _object(member: Member, block: Value) -> Value:
    members = _block(member)
    # Another version of the provider may have more arguments.
    if not isinstance(block, Map) or not block.entries.keys() <= members.keys():
        return opaque_from("block", block)
    fields = _fields(members, lambda name: block.entries.get(name, NULL))
    if "average_utilization" in members:
        if not isinstance(kind := fields.get("type"), String):
            return opaque_from("block", block)
        fields = {k: v for k, v in fields.items() if k in ("type", _AMOUNTS.get(kind.text))}
    if not fields and member["to"] not in _SENT_EMPTY:
        return opaque_from("empty block", block)
    return Map(fields, span=block.span, sensitive=block.sensitive)


def _attribute(member: Member, value: Value) -> Value:
    """The provider cannot tell "" or 0 from an argument that is not set."""
    if isinstance(value, Null):
        value = from_python(member["default"])
    if isinstance(value, (String, Number)):
        text = value.text if isinstance(value, String) else str(value.number)
        if "octal" in member and _OCTAL.fullmatch(text):
            return Number(int(text, 8), span=value.span, sensitive=value.sensitive)
        if "bytes" in member and text:
            encoded = base64.b64encode(text.encode(errors="replace")).decode()
            return String(encoded, span=value.span, sensitive=value.sensitive)
        is_zero = text == "" or (text == "0" and "number" in member)
        is_sent = "required" in member or member["to"] in ("name", "namespace")
        return NULL if is_zero and not is_sent else value
    is_empty = isinstance(value, (Seq, Map)) and not (
        value.items if isinstance(value, Seq) else value.entries
    )
    return NULL if is_empty and "required" not in member else value
