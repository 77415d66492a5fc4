"""The kinds that a manifest could have, and the schema that `check` would hold it to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tfk8s_doctor.engine.editor.outline import Cursor, Entry
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.config import ObjectConfig
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.builtin.definitions import OBJECT_META, schema_of
from tfk8s_doctor.kube.builtin.kinds import builtin_kinds
from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.kube.schema import KindSchema, Node
from tfk8s_doctor.kube.schemas.sources import AnyRelease
from tfk8s_doctor.kube.schemas.table import group_names, shipped_group
from tfk8s_doctor.kube.views.assumed import AssumedCluster
from tfk8s_doctor.kube.views.cluster import ServedKind
from tfk8s_doctor.lang.values import NULL, ValuePath

_MOST_GROUPS = 3
_TEXT: Node = {"type": "string"}
_IN_EVERY_KIND = {"apiVersion": _TEXT, "kind": _TEXT, "metadata": {"type": "object"}}


class Field:
    """A place in a kind's schema."""

    def __init__(self, schema: KindSchema, node: Node) -> None:
        self._schema = schema
        self.node = {**schema.resolve(node), **node}

    @property
    def fields(self) -> dict[str, Field]:
        named = self.node.get("properties", {})
        return {name: Field(self._schema, node) for name, node in named.items()}

    def below(self, step: str | int) -> Field | None:
        if isinstance(step, int):
            node = self.node.get("items")
        else:
            node = self.node.get("properties", {}).get(step, self.node.get("additionalProperties"))
        return None if node is None else Field(self._schema, node)

    @property
    def type(self) -> str:
        node = self.node
        if node.get("x-kubernetes-int-or-string") or node.get("format") == "int-or-string":
            return "integer or string"
        if item := self.below(0):
            return f"list of {item.type}"
        if "properties" not in node and (entry := self.below("")):
            return f"map of {entry.type}"
        return str(node.get("type") or ("object" if "properties" in node else "any"))


class ManifestSchema:
    """For the manifest around a cursor, in the roots that use its file."""

    def __init__(
        self, roots: Sequence[Inventory], path: Path, cursor: Cursor, manifest: Entry
    ) -> None:
        self._roots = roots
        version, kind = manifest.literal("apiVersion"), manifest.literal("kind")
        self.version = version.text if version else ""
        self.kind = kind.text if kind else ""
        # An object says through which provider, and so in which cluster, the kind is looked up.
        objects = [(root, obj) for root in roots for obj in root.declared if obj.applier.has_body]
        labels = tuple((cursor.block or "").split("."))
        own = (
            (root, obj)
            for root, obj in objects
            if obj.resource.block.labels == labels and is_in(obj.resource.block.span.path, path)
        )
        self._sample: tuple[Inventory, KubeObject] | None = next(own, None)
        if self._sample and (evaluated := self._sample[1].gvk):
            written = {child.step for child in manifest.children if child is not cursor.entry}
            self.version = self.version or evaluated.api_version * ("apiVersion" in written)
            self.kind = self.kind or evaluated.kind * ("kind" in written)
        self._sample = self._sample or next(iter(objects), None)

    def field(self, path: ValuePath) -> Field | None:
        schema = self._schema() or KindSchema({})
        root = schema.resolve(schema.root)
        named = {**root.get("properties", {}), **_IN_EVERY_KIND}
        named.pop("status", None)  # the provider refuses it
        found: Field | None = Field(schema, {**root, "properties": named})
        if path[:1] == ("metadata",):
            metadata = schema_of(OBJECT_META, None)
            found, path = Field(metadata, metadata.root), path[1:]
        for step in path:
            found = found and found.below(step)
        return found

    def _schema(self) -> KindSchema | None:
        if not (self.version and self.kind):
            return None
        gvk = GroupVersionKind.of(self.version, self.kind)
        if self._sample is None:
            if shipped := AnyRelease().find(gvk.group, gvk.kind):
                return shipped.schema(gvk.version)
            builtin = AssumedCluster().schema(gvk)
            return builtin if isinstance(builtin, KindSchema) else None
        root, sample = self._sample
        obj = replace(sample, config=ObjectConfig(gvk, NULL, NULL))
        status = root.kinds.status(obj)
        return (status and status.schema) or root.kinds.schema_at_apply(obj)

    def kinds(self, typed: str) -> Iterator[GroupVersionKind]:
        """Those that the cluster serves or the roots install, and then the shipped ones.

        Of these, only the groups that `typed` narrows down to a few: each is a file to read.
        """
        view = self._sample[1].provider.view if self._sample else AssumedCluster()
        yield from (gvk for gvk in builtin_kinds() if isinstance(view.kind(gvk), ServedKind))
        for root in self._roots:
            for contents in (root.contents, *(one.contents for one in root.index.other_roots)):
                for crd in (one.installation.custom_kind for one in contents.installers.configured):
                    for version in crd.versions or () if crd.kind else ():
                        yield GroupVersionKind(crd.group, version, crd.kind or "")
        groups = groups_like(typed)
        for group in groups if len(groups) <= _MOST_GROUPS else ():
            yield from shipped_group(group).served()


def groups_like(typed: str) -> list[str]:
    """The shipped API groups that the start of an `apiVersion` may name."""
    group, slash, _ = typed.partition("/")
    return sorted(name for name in group_names() if f"{name}/".startswith(group + slash))


def is_in(written: str, path: Path) -> bool:
    """Whether a span's path is this file, whose links are resolved."""
    return written == str(path) or (written != "" and Path(written).resolve() == path)
