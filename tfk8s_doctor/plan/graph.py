"""What depends on what, from the references written in each block and without evaluating any.

An untaken branch is still an edge, as it is for Terraform. Edges point from a block to what it
needs. They are worked out on demand, since most of a real root never matters.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from heapq import heappop, heappush
from typing import Literal, TypeAlias

from tfk8s_doctor.config.module import PREFIXED_BLOCKS, Module
from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.hcl.syntax import Block, Body, Expression
from tfk8s_doctor.hcl.walk import Reference, references
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.provider_configs import passed_providers, provider_config_of, resolve

NodeKind: TypeAlias = Literal[
    "resource",
    "data",
    "local",
    "variable",
    "output",
    "provider",
    "module",  # all of a module
    "call",  # what a module waits for before any of it starts
]
EdgeKind: TypeAlias = Literal["reference", "depends_on", "provider", "contains"]
CALL = "(call)"
_CALL_ARGUMENTS = ("count", "for_each", "depends_on")
_NOT_REFERENCES = {"provider", "providers", "ignore_changes"}


class Node(NamedTuple):
    kind: NodeKind
    owner: ModuleNode  # for a module or a call, the module that is called
    name: str  # its key in the owner's table of that kind
    span: Span

    @property
    def applies(self) -> bool:
        """Whether it stands for real objects: a resource, or a module that we cannot read."""
        return self.kind == "resource" or (self.kind == "module" and bool(self.owner.unread))


class Edge(NamedTuple):
    kind: EdgeKind
    span: Span | None = None

    @property
    def length(self) -> int:
        """Values travel along references, so a path that explains one prefers them."""
        return 1 if self.kind == "reference" else 8


_CONTAINS = Edge("contains")
Link: TypeAlias = tuple[str, str, Edge]


class Graph:
    def __init__(self, tree: ModuleNode) -> None:
        self.tree = tree
        self.nodes: dict[str, Node] = {}
        self._edges: dict[str, dict[str, Edge]] = {}
        self._upstream: dict[str, frozenset[str]] = {}
        self._applied_for: dict[str, list[str]] = {}
        self._distances: dict[str, dict[str, int]] = {}
        self._next: dict[tuple[str, str], str] = {}  # on the way from one node to another
        for module in tree.walk():
            self.nodes.update(_declared(module))

    @cached_property
    def types(self) -> dict[NodeKind, dict[str, str]]:
        """The type of each resource, and of each data source."""
        found: dict[NodeKind, dict[str, str]] = {"resource": {}, "data": {}}
        for name, node in self.nodes.items():
            if node.kind in found:
                found[node.kind][name] = node.owner.module.resources[node.name].labels[0]
        return found

    def edges(self, name: str) -> dict[str, Edge]:
        """What a node needs directly."""
        if name not in self._edges:
            found: dict[str, Edge] = {}
            for target, edge in self._outgoing(self.nodes[name]):
                better = target not in found or found[target].kind == "depends_on"
                if better and target in self.nodes and target != name:
                    found[target] = edge
            self._edges[name] = found
        return self._edges[name]

    def written_edges(self, name: str) -> list[tuple[str, EdgeKind]]:
        """Every link that a node has, where `edges` keeps one for each neighbour."""
        outgoing = self._outgoing(self.nodes[name])
        return [(target, edge.kind) for target, edge in outgoing if target in self.nodes]

    def closure(self, names: Iterable[str]) -> set[str]:
        """These nodes and all that they need."""
        return _reached(names, self.edges)

    def sources(self, names: Iterable[str]) -> set[str]:
        """These nodes and all from which values reach them."""

        def referred(name: str) -> list[str]:
            return [other for other, edge in self.edges(name).items() if edge.kind == "reference"]

        return _reached(names, referred)

    def upstream(self, name: str) -> frozenset[str]:
        if name not in self._upstream:
            self._upstream[name] = frozenset(self.closure(self.edges(name)))
        return self._upstream[name]

    def needs(self, name: str, other: str) -> bool:
        """One search serves all that ask about `other`. For the reverse, use `upstream`."""
        return other in self.edges(name) or name in self._distances_to(other)

    def applied_for(self, name: str) -> list[str]:
        """A node and all that it needs, as far as they stand for real objects."""
        if name not in self._applied_for:
            needed = self.closure([name])
            self._applied_for[name] = sorted(one for one in needed if self.nodes[one].applies)
        return self._applied_for[name]

    def inside(self, module: str) -> list[str]:
        """A module's node, and those at any depth in it."""
        return [name for inner in self.nodes[module].owner.walk() for name, _ in _declared(inner)]

    def nearest_resources(self, name: str) -> list[str]:
        """The resources that a node needs with no other resource, and no provider, between."""
        reached: dict[str, None] = {}
        pending = [name]
        while pending:
            for target, edge in self.edges(pending.pop()).items():
                if target not in reached and edge.kind != "provider":
                    reached[target] = None
                    if not self.nodes[target].applies:
                        pending.append(target)
        return sorted(target for target in reached if self.nodes[target].applies)

    def referred_to(self, module: ModuleNode, expression: Expression) -> list[str]:
        names = (node_for(module, reference) for reference in references(expression))
        return [name for name in names if name in self.nodes]

    def dependents(self, names: Iterable[str]) -> set[str]:
        """These nodes and all that need them."""
        return _reached(names, lambda name: self._needed_by.get(name, ()))

    @cached_property
    def _needed_by(self) -> dict[str, dict[str, Edge]]:
        needed_by: dict[str, dict[str, Edge]] = {}
        for name in self.nodes:
            for target, edge in self.edges(name).items():
                needed_by.setdefault(target, {})[name] = edge
        return needed_by

    def _distances_to(self, end: str) -> dict[str, int]:
        """From each node that needs it. Many wait for few, so the search starts at the end."""
        if end not in self._distances:
            found: dict[str, int] = {}
            queue = [(0, end)]
            while queue:
                distance, name = heappop(queue)
                if name not in found:
                    if distance:  # the end needs itself only if it is on a loop
                        found[name] = distance
                    for user, edge in self._needed_by.get(name, {}).items():
                        heappush(queue, (distance + edge.length, user))
            self._distances[end] = found
        return self._distances[end]

    def path(self, start: str, end: str) -> Iterator[Link]:
        """The most direct chain of edges, or none."""
        if start in self.nodes and start != end and self.needs(start, end):
            while start != end:
                following = self._towards(start, end)
                yield start, following, self.edges(start)[following]
                start = following

    def _towards(self, start: str, end: str) -> str:
        edges = self.edges(start)
        if end in edges and edges[end].kind == "reference":
            return end
        if (start, end) not in self._next:
            distances = self._distances_to(end)
            ways = {
                name: (edge.length + (0 if name == end else distances[name]), edge.length)
                for name, edge in edges.items()
                if name == end or name in distances
            }
            self._next[start, end] = min(ways, key=ways.__getitem__)
        return self._next[start, end]

    def _outgoing(self, node: Node) -> Iterator[tuple[str, Edge]]:
        owner, declared = node.owner, node.owner.module
        if node.kind in ("resource", "data"):
            block = declared.resources[node.name]
            for name, reference, edge in declared.once(_references_of, node.name):
                yield (owner.prefix + name if name else node_for(owner, reference)), edge
            yield provider_config_of(owner, block).node, Edge("provider", block.header)
        elif node.kind == "local":
            yield from _expression_edges(owner, declared.locals[node.name].expression)
        elif node.kind in ("output", "provider"):
            table = declared.outputs if node.kind == "output" else declared.providers
            yield from _body_edges(owner, table[node.name].body)
        elif owner.parent and owner.call:
            yield from _call_edges(node, owner.parent, owner.call)
        if node.kind != "call":
            yield owner.prefix + CALL, _CONTAINS


def node_for(module: ModuleNode, reference: Reference) -> str:
    """The node that a reference names. It is not in the graph if nothing declares it."""
    if name := _local_name(reference.steps):
        return module.prefix + name
    rest = reference.steps[1:]
    child = module.children.get(str(rest[0])) if rest else None
    if child is None or child.call is None:
        return ""
    repeated = child.call.body.attributes.keys() & {"count", "for_each"}
    output = rest[2:3] if repeated else rest[1:2]
    if output and output[0] in child.module.outputs:
        return f"{child.prefix}output.{output[0]}"
    return child.name


@lru_cache(maxsize=1024)
def _local_name(steps: tuple[str | int, ...]) -> str | None:
    """None for a reference to a module, whose node depends on that module's outputs."""
    if steps[0] == "module":
        return None
    start, end = int(steps[0] == "resource"), 3 if steps[0] in ("resource", *PREFIXED_BLOCKS) else 2
    return ".".join(map(str, steps[start:end])) or "resource"


def _declared(owner: ModuleNode) -> Iterator[tuple[str, Node]]:
    module, prefix = owner.module, owner.prefix
    for name, block in module.resources.items():
        kind: NodeKind = "resource" if block.type == "resource" else "data"
        yield prefix + name, Node(kind, owner, name, block.header)
    for name, attribute in module.locals.items():
        yield f"{prefix}local.{name}", Node("local", owner, name, attribute.span)
    tables: tuple[tuple[NodeKind, str, dict[str, Block]], ...] = (
        ("variable", "var", module.variables),
        ("output", "output", module.outputs),
        ("provider", "provider", module.providers),
    )
    for kind, word, table in tables:
        for name, block in table.items():
            yield f"{prefix}{word}.{name}", Node(kind, owner, name, block.header)
    if owner.call:
        yield owner.name, Node("module", owner, owner.call.labels[0], owner.call.header)
        yield prefix + CALL, Node("call", owner, owner.call.labels[0], owner.call.header)


def _call_edges(node: Node, caller: ModuleNode, call: Block) -> Iterator[tuple[str, Edge]]:
    owner, arguments = node.owner, call.body.attributes
    if node.kind == "variable":
        if node.name in arguments:
            yield from _expression_edges(caller, arguments[node.name].expression)
    elif node.kind == "call":
        own = {name: arguments[name] for name in _CALL_ARGUMENTS if name in arguments}
        yield from _body_edges(caller, Body(own, tuple(call.body.blocks_of("lifecycle"))))
        yield caller.prefix + CALL, _CONTAINS
    elif owner.unread:
        yield from _body_edges(caller, call.body)
        for name in passed_providers(owner).values():
            yield resolve(caller, name).node, Edge("provider", call.header)
    else:
        inside = [name for name, inner in _declared(owner) if inner.kind != "provider"]
        for name in inside + [child.name for child in owner.children.values()]:
            yield name, _CONTAINS


def _body_edges(module: ModuleNode, body: Body) -> Iterator[tuple[str, Edge]]:
    return ((node_for(module, reference), edge) for reference, edge in _references_in(body))


def _references_of(module: Module, resource: str) -> list[tuple[str | None, Reference, Edge]]:
    found = _references_in(module.resources[resource].body)
    return [(_local_name(reference.steps), reference, edge) for reference, edge in found]


def _references_in(body: Body) -> list[tuple[Reference, Edge]]:
    found = []
    for name, attribute in body.attributes.items():
        if name not in _NOT_REFERENCES:
            kind: EdgeKind = "depends_on" if name == "depends_on" else "reference"
            found += [(one, Edge(kind, one.span)) for one in references(attribute.expression)]
    for block in body.blocks:
        found += _references_in(block.body)
    return found


def _expression_edges(module: ModuleNode, expression: Expression) -> Iterator[tuple[str, Edge]]:
    for reference in references(expression):
        yield node_for(module, reference), Edge("reference", reference.span)


def _reached(names: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    reached: set[str] = set()
    pending = list(names)
    while pending:
        if (name := pending.pop()) not in reached:
            reached.add(name)
            pending += neighbours(name)
    return reached
