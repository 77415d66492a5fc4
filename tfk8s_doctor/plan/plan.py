"""A root, evaluated in a world, from its Kubernetes objects outward."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from tfk8s_doctor.config.root import Root
from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.hcl.syntax import Block
from tfk8s_doctor.lang.budget import Budget
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.errors import EvaluationErrors
from tfk8s_doctor.plan.expansion import Expansion
from tfk8s_doctor.plan.graph import Graph
from tfk8s_doctor.plan.imports import Imports
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.plan.meaning import flavour_of, meaning_of
from tfk8s_doctor.plan.moves import PriorState
from tfk8s_doctor.plan.objects import KubeObject
from tfk8s_doctor.plan.provider_configs import ProviderConfig, provider_config_of
from tfk8s_doctor.plan.providers import Provider
from tfk8s_doctor.plan.resources import ResourceInstance
from tfk8s_doctor.plan.scope import ModuleInstance
from tfk8s_doctor.plan.secrets import Secrets
from tfk8s_doctor.plan.world import World

MOST_INSTANCES = 250_000


class Repeated(NamedTuple):
    """A block with `count` or `for_each` that makes Kubernetes objects, or a module of them."""

    scope: ModuleInstance
    address: Address
    block: Block
    expansion: Expansion


class Plan:
    def __init__(self, root: Root, world: World, graph: Graph | None = None) -> None:
        self.root = root
        self.world = world
        self.graph = graph or Graph(root.tree)
        self.budget = Budget()
        self.errors = EvaluationErrors()
        self.secrets = Secrets(self)
        self.prior = PriorState(root, world.state)
        self.scope = ModuleInstance(self, root.tree, Address())
        self.imports = Imports(self.scope)
        self._providers: dict[tuple[str, str], Provider] = {}
        self._scopes: dict[ModuleNode, list[ModuleInstance]] = {root.tree: [self.scope]}
        self._instance_count = 0

    def in_world(self, world: World) -> Plan:
        return Plan(self.root, world, self.graph)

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
        found = self.graph.nodes[node]
        if found.kind == "module" and found.owner.parent:
            module, name = found.owner.parent, f"module.{found.name}"
        else:
            module, name = found.owner, found.name
        members = (
            m for scope in self._scopes_near(module, near) for m in _sound_members(scope, name)
        )
        return [member for member in members if isinstance(member, Instance)]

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
        self, wanted: Callable[[str], object], kind: str = "resource"
    ) -> Iterator[Instance]:
        """The instances of the resources, or the data sources, whose type is wanted."""
        for name, node in self.graph.nodes.items():
            if node.kind == kind and wanted(node.owner.module.resources[node.name].labels[0]):
                yield from self.instances_of(name)

    def absent_modules(self) -> Iterator[Instance]:
        for module in self.root.tree.walk():
            if module.unread:
                yield from self.instances_of(module.name)

    def provider(self, config: ProviderConfig) -> Provider | None:
        """None for a provider that does not talk to Kubernetes."""
        key = (config.label, config.type)
        if config.family and key not in self._providers:
            scopes = self.scopes_of(config.owner)
            self._providers[key] = Provider(
                scopes[0] if scopes else self.scope, config, config.family
            )
        return self._providers.get(key)

    def provider_of(self, instance: Instance) -> Provider | None:
        return self.provider(provider_config_of(instance.scope.node, instance.block))

    @cached_property
    def objects(self) -> list[KubeObject]:
        objects = []
        for resource in self.instances(flavour_of):
            flavour, provider = flavour_of(resource.type), self.provider_of(resource)
            if flavour and provider and isinstance(resource, ResourceInstance):
                late = flavour == "kubectl"
                argument = resource.eventual_argument if late else resource.argument
                meaning = meaning_of(resource.type, argument)
                objects.append(KubeObject(resource, flavour, provider, meaning))
                if meaning.gvk is None or meaning.gvk.kind == "Secret":
                    for field in ("data", "stringData"):
                        self.secrets.remember(dig(meaning.body, field), secret=True)
        return objects

    @cached_property
    def manifests(self) -> list[KubeObject]:
        return [found for found in self.objects if found.flavour == "manifest"]

    @cached_property
    def providers(self) -> list[Provider]:
        return list(dict.fromkeys(found.provider for found in self.objects))

    @cached_property
    def _clusters(self) -> dict[Provider, Provider]:
        counts = Counter(provider.config.type for provider in self.providers)
        clusters: dict[Provider, Provider] = {}
        for provider in self.providers:
            alone = counts[provider.config.type] == 1
            same = (
                clusters[other]
                for other in clusters
                if provider.shares_cluster(other, alone and counts[other.config.type] == 1)
            )
            clusters[provider] = next(same, provider)
        return clusters

    def cluster_of(self, provider: Provider) -> Provider:
        """One provider that stands for all of those that talk to the same cluster."""
        return self._clusters.get(provider, provider)

    @cached_property
    def repeated(self) -> list[Repeated]:
        found = []
        for module in self.root.tree.walk():
            names = [name for name, block in module.module.resources.items() if _is_object(block)]
            names += [f"module.{n}" for n, child in module.children.items() if holds_objects(child)]
            for scope in self.scopes_of(module) if names else ():
                for name in names:
                    if (expansion := scope.expansion(name)).argument:
                        address = scope.address.child(name)
                        found.append(Repeated(scope, address, scope.block(name), expansion))
        return found

    def declares(self, address: Address) -> bool | None:
        """Whether the configuration has this instance. None where we cannot list them."""
        scope = self.scope
        for step in address.steps:
            module = scope.node.module
            if step.name not in module.resources and step.name[7:] not in module.calls:
                return False
            if scope.expansion(step.name).condition:
                return None
            member = scope.member(step)
            if not isinstance(member, ModuleInstance):
                return None if member and member.address != address else member is not None
            scope = member
        return True


def holds_objects(module: ModuleNode) -> bool:
    return any(_is_object(b) for inner in module.walk() for b in inner.module.resources.values())


def _is_object(block: Block) -> bool:
    return block.type == "resource" and flavour_of(block.labels[0]) is not None


def _sound_members(scope: ModuleInstance, name: str) -> list[Instance | ModuleInstance]:
    """A block whose `count` or `for_each` fails has no instances to check."""
    return [] if scope.expansion(name).fault else scope.members(name)
