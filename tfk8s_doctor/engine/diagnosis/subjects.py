"""Finds the resource that an error is about: by address, block or object name."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePath, PureWindowsPath

from tfk8s_doctor.config.logs import LoggedError
from tfk8s_doctor.engine.diagnosis.clues import Clue
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.objects import HELM_RELEASE
from tfk8s_doctor.lang.values import String, Value
from tfk8s_doctor.model.address import Address, Step
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.graph import Graph
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.rules.symptom import NAME_IN_USE

# A key may be a whole YAML document, with a Secret's data.
_PLAIN_KEY = re.compile(r"[\w./:-]{1,100}")


class Culprit(NamedTuple):
    """The one resource that an error is about."""

    address: Address
    span: Span
    is_exact: bool  # the address has all its keys
    object: KubeObject | None = None  # what its block declares
    unread: bool = False  # it is in a module that we cannot read, and `span` is the call's

    @property
    def is_release(self) -> bool:
        return self.address.resource_type == "helm_release"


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
        self._plan = inventory.plan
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

    def culprit(self, clue: Clue) -> Culprit | None:
        error, objects = clue.error, self.of(clue)
        name = error.address.node if error.address else block_of(error)
        node, logged = self._graph.nodes.get(name), _showable(error.address)
        instances: list[Instance] = list(dict.fromkeys(obj.resource for obj in objects))
        if not instances and node and node.kind in ("resource", "data"):
            all_ = self._plan.instances_of(name)
            instances = [one for one in all_ if is_at(error, one.address, self._graph)]
        if len(instances) == 1:
            instance = instances[0]
            own = next((obj for obj in objects if obj.origin.source == "block"), None)
            is_exact = bool(logged or instance.exact)
            return Culprit(logged or instance.address, instance.block.header, is_exact, own)
        if error.address is None:
            return None
        # The run had other variables, or modules that we lack.
        address = logged or Address(tuple(Step(step.name) for step in error.address.steps))
        if node and node.kind == "resource":
            return Culprit(address, node.span, bool(logged))
        calls = (Address(address.steps[:length]).node for length in range(1, len(address.steps)))
        for call in filter(None, map(self._graph.nodes.get, calls)):
            if call.owner.unread:
                return Culprit(address, call.span, bool(logged), unread=True)
        return None

    def _named(self, clue: Clue) -> Iterator[list[KubeObject]]:
        def among(index: dict[str, list[KubeObject]]) -> list[KubeObject]:
            return [obj for name in sorted(clue.names) if name for obj in index.get(name, ())]

        if clue.shows(*NAME_IN_USE):
            releases = self._by_kind.get(HELM_RELEASE.kind, [])
            yield [] if releases[1:] else releases
        elif "namespace-absent" in clue.facts:
            yield among(self._by_namespace)
        elif clue.facts & {"kind-absent", "old-kind-absent"}:
            yield among(self._by_kind)
        else:
            yield [obj for obj in among(self._by_name) if _may_be_named(obj, clue)]
            yield [] if clue.facts else among(self._by_kind)


def _showable(address: Address | None) -> Address | None:
    keys = (step.key for step in (address.steps if address else ()))
    return address if all(key is None or _PLAIN_KEY.fullmatch(str(key)) for key in keys) else None


def block_of(error: LoggedError) -> str:
    return error.address.steps[-1].name if error.address else error.block or ""


def text_of(value: Value) -> str:
    return value.text if isinstance(value, String) else ""


def _may_be_named(obj: KubeObject, clue: Clue) -> bool:
    """`configmaps "web"` is not the Service of that name. `resource "shop/web"` may be either."""
    text, name = clue.error.text.lower(), text_of(obj.config.name)
    kind = obj.gvk.kind.lower().removesuffix("y") if obj.gvk else ""
    path = f"{text_of(obj.config.namespace)}/{name}"
    return kind in text or (obj.applier.plans_with_cluster and path in clue.names)
