"""Which provider block serves a resource. This follows from the text alone."""

from __future__ import annotations

from tfk8s_doctor.config.module import dotted_name, instance_key, is_proxy, literal_text
from tfk8s_doctor.config.root import Root
from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.hcl.syntax import Block, Expression, ObjectOf
from tfk8s_doctor.model.fast_tuple import NamedTuple


class ProviderConfig(NamedTuple):
    owner: ModuleNode  # the module that holds the block, or the root where there is none
    name: str  # as that module knows it: kubernetes, k8s.west
    source: str  # hashicorp/kubernetes
    block: Block | None
    key: Expression | None = None  # picks an instance of a block with `for_each`; in the owner

    @property
    def type(self) -> str:
        return self.source.rpartition("/")[2]

    @property
    def alias(self) -> str:
        return self.name.partition(".")[2]

    @property
    def label(self) -> str:
        return self.owner.prefix + self.name

    @property
    def node(self) -> str:
        return f"{self.owner.prefix}provider.{self.name}"


def provider_config_of(module: ModuleNode, resource: Block) -> ProviderConfig:
    chosen = resource.body.expression("provider")
    name = (chosen and dotted_name(chosen)) or resource.labels[0].partition("_")[0]
    if key := chosen and instance_key(chosen):
        return resolve(module, name, key)
    if name not in module.provider_configs:
        module.provider_configs[name] = resolve(module, name)
    config: ProviderConfig = module.provider_configs[name]
    return config


def resolve(module: ModuleNode, name: str, key: Expression | None = None) -> ProviderConfig:
    local_name, _, alias = name.partition(".")
    source = source_of(module, local_name)
    block = module.module.providers.get(name)
    if module.parent is None or (block and not is_proxy(block)):
        return ProviderConfig(module, name, source, block, key)
    reference = _passed_references(module).get(name)
    if passed := dotted_name(reference):
        return resolve(module.parent, passed, instance_key(reference))
    # A default configuration is inherited by the provider's type, whatever its local names.
    wanted = source.rpartition("/")[2]
    outer = module.parent.module.requirements
    same = [n for n in outer if source_of(module.parent, n).rpartition("/")[2] == wanted]
    outer_name = local_name if local_name in same else next(iter(same), wanted)
    config = resolve(module.parent, f"{outer_name}.{alias}" if alias else outer_name)
    return config if same else config._replace(source=source)


def source_of(module: ModuleNode, local_name: str) -> str:
    requirement = module.module.requirements.get(local_name)
    parts = ((requirement and requirement.source) or local_name).lower().split("/")
    return "/".join(["hashicorp", *parts][-2:])


def passed_providers(module: ModuleNode) -> dict[str, str]:
    """The `providers` map of a module's call: its own names to those of its caller."""
    names = ((inner, dotted_name(outer)) for inner, outer in _passed_references(module).items())
    return {inner: outer for inner, outer in names if outer}


def _passed_references(module: ModuleNode) -> dict[str, Expression]:
    passed = module.call.body.expression("providers") if module.call else None
    items = passed.items if isinstance(passed, ObjectOf) else ()
    return {name: outer for inner, outer in items if (name := dotted_name(inner))}


def selection_of(root: Root, source: str) -> str:
    """The constraint that selects a provider's version: the lock file's, or else the modules'."""
    lock = root.locks.get(source)
    return (lock and lock.version) or constraint_on(root.tree, source)


def constraint_on(tree: ModuleNode, source: str) -> str:
    """All that the modules of a root ask of a provider's version."""
    clauses: list[str | None] = []
    for node in {id(node.module): node for node in tree.walk()}.values():
        for name, requirement in node.module.requirements.items():
            if source_of(node, name) == source:
                clauses.append(requirement.constraint)
        for block in node.module.providers.values():
            if source_of(node, block.labels[0]) == source:
                clauses.append(literal_text(block.body.expression("version")))
    return ", ".join(filter(None, clauses))
