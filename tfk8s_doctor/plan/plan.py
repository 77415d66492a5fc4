"""A root's simulated plan, evaluated lazily."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

from tfk8s_doctor.config.root import Root
from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.lang.budget import Budget
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.changes import Change, recorded_arguments
from tfk8s_doctor.plan.errors import EvaluationErrors
from tfk8s_doctor.plan.graph import Graph, NodeKind
from tfk8s_doctor.plan.imports import Imports
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.plan.lifecycle import switched_on
from tfk8s_doctor.plan.moves import PriorState
from tfk8s_doctor.plan.resource_types import ResourceType
from tfk8s_doctor.plan.scope import ModuleInstance
from tfk8s_doctor.plan.secrets import Secrets
from tfk8s_doctor.plan.world import World

MOST_INSTANCES = 250_000


class Plan:
    def __init__(
        self,
        root: Root,
        world: World,
        resource_type: Callable[[str], ResourceType],
        graph: Graph | None = None,
    ) -> None:
        self.resource_type = resource_type
        self.root = root
        self.world = world
        self.graph = graph or Graph(root.tree)
        self.budget = Budget()
        self.errors = EvaluationErrors()
        self.secrets = Secrets()
        self.prior = PriorState(root, world.state)
        self.scope = ModuleInstance(self, root.tree, Address())
        self.imports = Imports(self.scope)
        self._scopes: dict[ModuleNode, list[ModuleInstance]] = {root.tree: [self.scope]}
        self._instances: dict[str, list[Instance]] = {}
        self._instance_count = 0

    def in_world(self, world: World) -> Plan:
        return Plan(self.root, world, self.resource_type, self.graph)

    @cached_property
    def eventual(self) -> Plan:
        """The same root with everything applied."""
        plan = self.in_world(replace(self.world, all_applied=True))
        plan.secrets = self.secrets
        return plan

    def counterpart(self, other: Instance) -> Instance | None:
        """This plan's instance at the address that another plan's has."""
        member: Instance | ModuleInstance | None = self.scope
        for step in other.address.steps:
            member = member.member(step) if isinstance(member, ModuleInstance) else None
        return member if isinstance(member, Instance) else None

    def count_instances(self, added: int, span: Span) -> None:
        self._instance_count += added
        if self._instance_count > MOST_INSTANCES:
            raise InputError(f"this root makes more than {MOST_INSTANCES:,} instances", span)

    def scopes_of(self, module: ModuleNode) -> list[ModuleInstance]:
        if module not in self._scopes and module.parent and module.call:
            name = f"module.{module.call.labels[0]}"
            members = (m for s in self.scopes_of(module.parent) for m in _sound_members(s, name))
            self._scopes[module] = [m for m in members if isinstance(m, ModuleInstance)]
        return self._scopes[module]

    def instances_of(self, node: str, near: ModuleInstance | None = None) -> list[Instance]:
        """The instances of a graph node. With `near`, only those on its side of each call."""
        if near is not None:
            return self._instances_near(node, near)
        if node not in self._instances:
            self._instances[node] = self._instances_near(node, None)
        return list(self._instances[node])

    def _instances_near(self, node: str, near: ModuleInstance | None) -> list[Instance]:
        found = self.graph.nodes[node]
        if found.kind == "module" and found.owner.parent:
            module, name = found.owner.parent, f"module.{found.name}"
        else:
            module, name = found.owner, found.name
        return [
            member
            for scope in self._scopes_near(module, near)
            for member in _sound_members(scope, name)
            if isinstance(member, Instance)
        ]

    def _scopes_near(self, module: ModuleNode, near: ModuleInstance | None) -> list[ModuleInstance]:
        scope = near
        while scope and scope.node is not module:
            scope = scope.caller
        if scope:
            return [scope]
        if near is None or module.parent is None or module.call is None:
            return self.scopes_of(module)
        name = f"module.{module.call.labels[0]}"
        members = (
            m for s in self._scopes_near(module.parent, near) for m in _sound_members(s, name)
        )
        return [member for member in members if isinstance(member, ModuleInstance)]

    def instances(
        self, wanted: Callable[[str], object], kind: NodeKind = "resource"
    ) -> Iterator[Instance]:
        """The instances of the resources, or the data sources, whose type is wanted."""
        types = self.graph.types[kind]
        if chosen := set(filter(wanted, set(types.values()))):
            for name, resource_type in types.items():
                if resource_type in chosen:
                    yield from self.instances_of(name)

    def absent_modules(self) -> Iterator[Instance]:
        for module in self.root.tree.walk():
            if module.unread:
                yield from self.instances_of(module.name)

    @cached_property
    def removals(self) -> dict[Address, Change]:
        """For what is in the state, and surely gone from the files."""
        return {
            address: Change(
                "forget" if self._forgets(address) else "delete", recorded_arguments(entry)
            )
            for address, entry in self.prior.entries.items()
            if self.declares(address) is False
        }

    def _forgets(self, address: Address) -> bool:
        if saved := self.world.saved:
            return address not in saved.changes or "delete" not in saved.changes[address].actions
        return self.prior.forgets(address)

    def creates_first(self, node: str) -> Span | None:
        """The `create_before_destroy` that holds for a block: its own, or that of a dependent."""
        return self._creating_first.get(node)

    @cached_property
    def _creating_first(self) -> dict[str, Span]:
        blocks = {
            name: node.owner.module.resources[node.name]
            for name, node in self.graph.nodes.items()
            if node.kind == "resource"
        }
        own = {n: s for n, b in blocks.items() if (s := switched_on(b, "create_before_destroy"))}
        return {other: span for n, span in own.items() for other in self.graph.upstream(n)} | own

    def declares(self, address: Address) -> bool | None:
        """Whether the configuration has this instance. None where we cannot list them."""
        node: ModuleNode | None = self.root.tree
        for step in address.steps:  # a block that is gone has no instances, whatever the keys
            if node and not node.unread:
                if step.name not in node.module.resources and step.name[7:] not in node.children:
                    return False
                node = node.children.get(step.name[7:]) if step.name.startswith("module.") else None
        scope = self.scope
        for step in address.steps:
            if scope.expansion(step.name).condition:
                return None
            member = scope.member(step)
            if not isinstance(member, ModuleInstance):
                return None if member and member.address != address else member is not None
            scope = member
        return True


def _sound_members(scope: ModuleInstance, name: str) -> list[Instance | ModuleInstance]:
    """A block whose `count` or `for_each` fails has no instances to check."""
    return [] if scope.expansion(name).fault else scope.members(name)
