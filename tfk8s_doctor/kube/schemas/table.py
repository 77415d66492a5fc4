"""The shipped schemas, which `scripts/refresh_catalog.py` writes: one file for each API group.

A file is gzipped JSON. `nodes` holds each distinct schema node once, with its children as
positions in that list. `kinds` gives, by kind and then by chart, the spans of releases in which
the CRD stayed the same, oldest first.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from tfk8s_doctor.kube.crds import CustomKind
from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.kube.schema import KindSchema, Node, with_children
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.versions import Version

DATA = Path(__file__).parent / "data"
SUFFIX = ".json.gz"
INDEX = "releases.json"  # the first and the last release of each chart
UNNUMBERED = (
    ""  # in place of a chart: the newest release, from a collection that does not say which
)


class Releases(NamedTuple):
    """Releases of one chart that have the same CRD."""

    chart: str
    first: Version
    last: Version
    is_current: bool  # `last` is the newest release that was read
    crd: Mapping[str, Any]


class Group:
    def __init__(self, name: str, data: Mapping[str, Any]) -> None:
        self.name = name
        self._packed = data["nodes"]
        self._kinds = data["kinds"]
        self._nodes: dict[int, Node] = {}
        self._sizes: dict[int, int] = {}
        self._schemas: dict[tuple[int, bool], KindSchema] = {}

    def served(self) -> list[GroupVersionKind]:
        """In the newest release of any chart."""
        newest = ((kind, span) for kind in self._kinds for span in self.history(kind))
        return [
            GroupVersionKind(self.name, version, kind)
            for kind, span in newest
            if span.is_current
            for version in span.crd["served"]
        ]

    def history(self, kind: str) -> list[Releases]:
        return [
            Releases(chart, tuple(row["first"]), tuple(row["last"]), "current" in row, row)
            for chart, rows in self._kinds.get(kind, {}).items()
            for row in rows
        ]

    def at(self, chart: str, version: Version, kind: str) -> CustomKind | None:
        """None for a release that was not read, and whose neighbours do not tell."""
        spans = [span for span in self.history(kind) if span.chart == chart]
        span = next((span for span in reversed(spans) if span.first <= version), None)
        if span is None or ("dropped" in span.crd and version >= tuple(span.crd["dropped"])):
            return None
        is_later_patch = version[:2] == span.last[:2] and not span.is_current
        return self.custom_kind(kind, span) if version <= span.last or is_later_patch else None

    def custom_kind(self, kind: str, span: Releases) -> CustomKind:
        versions = {version: self.schema(span, version) for version in span.crd["served"]}
        unserved = tuple(span.crd.get("unserved", ()))
        return CustomKind(self.name, kind, span.crd["namespaced"], versions, unserved=unserved)

    def schema(self, span: Releases, version: str) -> KindSchema | None:
        if (root := span.crd["served"].get(version)) is None:
            return None
        key = root, version in span.crd.get("ruled", ())
        if key not in self._schemas:
            self._schemas[key] = KindSchema(self._node(root), is_shipped=True, lacks_rules=key[1])
        return self._schemas[key]

    def size(self, span: Releases) -> int:
        """The number of nodes in its largest schema."""
        return max(map(self._size, filter(None, span.crd["served"].values())), default=0)

    def _size(self, position: int) -> int:
        if position not in self._sizes:
            below: list[int] = []
            with_children(self._packed[position], below.append)
            self._sizes[position] = 1 + sum(map(self._size, below))
        return self._sizes[position]

    def _node(self, position: int) -> Node:
        if position not in self._nodes:
            self._nodes[position] = with_children(self._packed[position], self._node)
        return self._nodes[position]


@cache
def group_names() -> frozenset[str]:
    return frozenset(path.name.removesuffix(SUFFIX) for path in DATA.glob(f"*{SUFFIX}"))


def chart_names() -> list[str]:
    """Those that were read release by release."""
    return list(json.loads((DATA / INDEX).read_bytes()))


@cache
def shipped_group(name: str) -> Group:
    """An empty one for a group that is not shipped."""
    import gzip

    if name not in group_names():
        return Group(name, {"nodes": [], "kinds": {}})
    return Group(name, json.loads(gzip.decompress((DATA / (name + SUFFIX)).read_bytes())))
