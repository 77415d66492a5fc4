"""The shipped schemas. A group's file is read when one of its definitions is first needed."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeAlias

from tfk8s_doctor.kube.schema import KindSchema, Node

# The releases that the data covers, by minor number.
OLDEST_RELEASE, NEWEST_RELEASE = 17, 36
OBJECT_META = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"
ZeroFate: TypeAlias = Literal["dropped", "defaulted"]


@cache
def read_data(file: str) -> Any:
    return json.loads((Path(__file__).parent / "data" / file).read_bytes())


def file_of(definition: str) -> str:
    """io.k8s.api.apps.v1.Deployment is in the file of apps."""
    words = definition.split(".")
    return f"schemas/{words[3] if words[2] == 'api' else words[2]}.json"


@cache
def schema_of(root: str, release: int | None) -> KindSchema:
    """With the fields of one minor release, or of any release if that is None."""
    definitions: dict[str, Node] = {}
    pending = [root]
    while pending:
        if (name := pending.pop()) not in definitions:
            definitions[name] = _definition(name, release)
            pending += _references(definitions[name])
    as_of = None if release else f"1.{NEWEST_RELEASE}"
    return KindSchema({"$ref": root}, definitions, as_of)


def lost_zeros(definition: str) -> Mapping[str, ZeroFate]:
    """The fields in which the server does not keep "", 0 or false."""
    fates: Mapping[str, ZeroFate] = read_data("zeros.json").get(definition, {})
    return fates


def _definition(name: str, release: int | None) -> Node:
    node = _merged(read_data(file_of(name))[name], read_data("validation.json").get(name, {}))
    if release is None or "properties" not in node:
        return node
    fields = {
        key: field
        for key, field in node["properties"].items()
        if field.get("first", release) <= release <= field.get("last", release)
    }
    return {**node, "properties": fields}


def _merged(node: Node, added: Node) -> Node:
    inner = {k: _merged(node[k], v) for k, v in added.items() if k in node and isinstance(v, dict)}
    return {**node, **added, **inner}


def _references(node: Node) -> Iterator[str]:
    if "$ref" in node:
        yield node["$ref"]
    for key in ("items", "additionalProperties"):
        if key in node:
            yield from _references(node[key])
    for field in node.get("properties", {}).values():
        yield from _references(field)
