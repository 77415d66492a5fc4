"""What in a root an error is about: by its address, its block, or else the names in it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePath, PureWindowsPath

from tfk8s_doctor.config.logs import LoggedError
from tfk8s_doctor.engine.diagnosis.clues import Clue
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects import KubeObject
from tfk8s_doctor.lang.values import String, Value
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.graph import Graph


def path_parts(logged: str) -> tuple[str, ...]:
    """Of a path on another machine, and relative to a folder that we do not know."""
    path = PureWindowsPath(logged)  # it takes both kinds of slash
    return tuple(part for part in path.parts if part not in ("..", path.anchor))


def ends_with(path: tuple[str, ...], end: tuple[str, ...]) -> bool:
    return path[len(path) - len(end) :] == end


def is_in_file(error: LoggedError, span: Span) -> bool:
    return error.file is None or ends_with(PurePath(span.path).parts, path_parts(error.file))


def is_at(error: LoggedError, address: Address, graph: Graph) -> bool:
    """An address of ours lacks the keys that we cannot see."""
    if error.address:
        steps = zip(address.steps, error.address.steps, strict=False)
        same_keys = all(ours.key in (None, logged.key) for ours, logged in steps)
        return address.node == error.address.node and same_keys
    if not (address.steps and address.steps[-1].name == error.block):
        return False
    node = graph.nodes.get(address.node)
    return node is not None and is_in_file(error, node.span)


class Subjects:
    def __init__(self, inventory: Inventory) -> None:
        self._graph = inventory.plan.graph
        self._by_address: dict[Address, list[KubeObject]] = defaultdict(list)
        self._by_block: dict[str, list[KubeObject]] = defaultdict(list)
        self._by_name: dict[str, list[KubeObject]] = defaultdict(list)
        self._by_kind: dict[str, list[KubeObject]] = defaultdict(list)
        self._by_namespace: dict[str, list[KubeObject]] = defaultdict(list)
        for obj in inventory.objects:
            self._by_address[obj.address].append(obj)
            self._by_block[obj.address.steps[-1].name].append(obj)
            self._by_name[text_of(obj.config.name)].append(obj)
            self._by_kind[obj.gvk.kind if obj.gvk else ""].append(obj)
            self._by_namespace[text_of(obj.config.namespace)].append(obj)

    def of(self, clue: Clue) -> list[KubeObject]:
        error = clue.error
        if error.address in self._by_address:
            return self._by_address[error.address]
        if clue.is_placed:
            in_block = self._by_block.get(block_of(error), [])
            return [obj for obj in in_block if is_at(error, obj.address, self._graph)]
        return next(filter(None, self._named(clue)), [])

    def _named(self, clue: Clue) -> Iterator[list[KubeObject]]:
        def among(index: dict[str, list[KubeObject]]) -> list[KubeObject]:
            return [obj for name in sorted(clue.names) if name for obj in index.get(name, ())]

        if "namespace-absent" in clue.facts:
            yield among(self._by_namespace)
        elif "kind-absent" in clue.facts:
            yield among(self._by_kind)
        else:
            yield [obj for obj in among(self._by_name) if _may_be_named(obj, clue)]
            yield [] if clue.facts else among(self._by_kind)


def block_of(error: LoggedError) -> str:
    return error.address.steps[-1].name if error.address else error.block or ""


def text_of(value: Value) -> str:
    return value.text if isinstance(value, String) else ""


def _may_be_named(obj: KubeObject, clue: Clue) -> bool:
    """`configmaps "web"` is not the Service of that name. `resource "shop/web"` may be either."""
    text, name = clue.error.text.lower(), text_of(obj.config.name)
    kind = obj.gvk.kind.lower().removesuffix("y") if obj.gvk else ""
    path = f"{text_of(obj.config.namespace)}/{name}"
    return kind in text or (obj.style.plans_with_cluster and path in clue.names)
