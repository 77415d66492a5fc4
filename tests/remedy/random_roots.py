"""Random roots, each with a model of what Terraform does with it. Nothing here uses the product."""

import random
import re
from collections import defaultdict
from dataclasses import dataclass, field

KEYED_MODULE = "twice"
MOST_INSTANCES = 9
TYPES = {
    "plain": "terraform_data",
    "counted": "terraform_data",  # its count is unknown until its source is applied
    "typed": "kubernetes_service_account_v1",
    "crd": "kubernetes_manifest",
    "custom": "kubernetes_manifest",
    "unknown": "kubernetes_manifest",  # all of it is unknown until its source is applied
    "bundle": "kubernetes_manifest",  # a CRD and a custom resource, under one for_each
}


@dataclass(eq=False)
class Block:
    name: str
    kind: str
    module: str | None
    waits_for: list = field(default_factory=list)
    source: "Instance | None" = None  # its CRD, or where its unknown value comes from

    @property
    def local(self):
        return f"{TYPES[self.kind]}.{self.name}"

    @property
    def node(self):
        return f"module.{self.module}.{self.local}" if self.module else self.local

    @property
    def instances(self):
        module_keys = "ab" if self.module == KEYED_MODULE else [""]
        keys = ["crd", "custom"] if self.kind == "bundle" else [""]
        return [Instance(self, outer, inner) for outer in module_keys for inner in keys]


@dataclass(frozen=True)
class Instance:
    block: Block
    module_key: str
    key: str

    @property
    def address(self):
        outer, inner = (f'["{key}"]' if key else "" for key in (self.module_key, self.key))
        inner = "[0]" if self.block.kind == "counted" else inner
        module = f"module.{self.block.module}{outer}." if self.block.module else ""
        return f"{module}{self.block.local}{inner}"


class Root:
    def __init__(self, seed):
        chance = random.Random(seed)
        self.blocks = []
        self.cluster = Block("cluster", "plain", None) if chance.random() < 0.3 else None
        self.blocks += filter(None, [self.cluster])
        while len(self.instances) <= MOST_INSTANCES - 2:
            self._add_block(chance)
        # A CRD may come later in the list than its user, and so may wait for it.
        crds = [i for i in self.instances if i.block.kind == "crd" or i.key == "crd"]
        for block in self.blocks:
            if block.kind == "custom":
                block.source = chance.choice(crds) if crds else None
                block.kind = "custom" if crds else "typed"

    def _add_block(self, chance):
        values = [i for i in self.instances if i.block.kind == "plain"]
        kinds = ["plain", "plain", "typed", "crd", "crd", "custom", "custom", "bundle"]
        kind = chance.choice(kinds + (["unknown", "unknown", "counted"] if values else []))
        modules = [None, None, "one", "two"] + ([] if kind == "bundle" else [KEYED_MODULE])
        block = Block(f"r{len(self.blocks)}", kind, chance.choice(modules))
        block.waits_for = [other for other in self.blocks if chance.random() < 0.3]
        if kind in ("unknown", "counted"):
            block.source = chance.choice(values)
        self.blocks.append(block)

    @property
    def instances(self):
        return [instance for block in self.blocks for instance in block.instances]

    def needs(self, block):
        """The blocks that it depends on, at any depth."""
        direct = set(block.waits_for)
        if block.kind in ("unknown", "counted"):
            direct.add(block.source.block)
        if self.cluster and block.local.startswith("kubernetes"):
            direct.add(self.cluster)
        return direct.union(*map(self.needs, direct))

    def earlier(self, instance):
        """The instances that must have been applied before it can be planned."""
        block, found = instance.block, set()
        if self.cluster and TYPES[block.kind] == "kubernetes_manifest":
            found.update(self.cluster.instances)
        if instance.key == "custom":
            found.add(Instance(block, instance.module_key, "crd"))
        if source := block.source:
            own_copy = block.kind != "custom" and source.block.module == block.module
            found.add(Instance(source.block, instance.module_key, "") if own_copy else source)
        return found

    def targeted(self, targets):
        """A dependency brings all its instances, unless some of them are targeted themselves."""
        named = {i for i in self.instances for t in targets if _covers(t, i.address)}
        narrowed = {b for b in self.blocks for t in targets if _covers(_keyless(t), b.node)}
        brought = set().union(*map(self.needs, narrowed)) - narrowed
        return named | {instance for block in brought for instance in block.instances}

    def not_excluded(self, excludes):
        named = {i.block for i in self.instances for e in excludes if _covers(e, i.address)}
        return {i for i in self.instances if not named & {i.block, *self.needs(i.block)}}

    def fewest_applies(self):
        """By trying every set of instances in every order. None if no order exists."""
        bits = {instance: 1 << at for at, instance in enumerate(self.instances)}
        everything = sum(bits.values())
        beside, before = [0], [0]  # for each set of instances
        for instance in self.instances:
            needed = sum(bits[i] for block in self.needs(instance.block) for i in block.instances)
            earlier = sum(bits[i] for i in self.earlier(instance))
            beside += [mask | needed for mask in beside]
            before += [mask | earlier for mask in before]
        closed = [mask for mask in range(everything + 1) if not beside[mask] & ~mask]
        reached, count = {0}, 0
        while everything not in reached:
            later = {m for m in closed if any(not before[m] & ~done for done in reached)}
            if later <= reached:
                return None
            reached, count = reached | later, count + 1
        return count

    def files(self):
        texts, arguments = defaultdict(str), defaultdict(str)
        host = "terraform_data.cluster.id" if self.cluster else '"https://127.0.0.1:6443"'
        texts[None] = f'provider "kubernetes" {{\n  host = {host}\n}}\n'
        for block in self.blocks:

            def passed(other, key, is_value, block=block):
                name = f"{block.name}_{other.name}_{int(is_value)}"
                text = f"{other.local}.id" if is_value else other.local
                if other.module == block.module:
                    return text
                if other.module:
                    value = text if is_value else f'"done"\n  depends_on = [{text}]'
                    texts[other.module] += f'output "{name}" {{\n  value = {value}\n}}\n'
                    index = f'["{key or "a"}"]' if other.module == KEYED_MODULE else ""
                    text = f"module.{other.module}{index}.{name}"
                if block.module:
                    arguments[block.module] += f"  {name} = {text}\n"
                    texts[block.module] += f'variable "{name}" {{}}\n'
                    return f"var.{name}"
                texts[None] += f"locals {{\n  {name} = {text}\n}}\n"
                return f"local.{name}"

            waits = ", ".join(passed(other, "", False) for other in block.waits_for)
            has_value = block.kind in ("unknown", "counted")
            value = has_value and passed(block.source.block, block.source.module_key, True)
            header = f'resource "{TYPES[block.kind]}" "{block.name}"'
            text = f"{header} {{\n  {_body(block, value)}\n  depends_on = [{waits}]\n}}\n"
            texts[block.module] += text
        for module in sorted(texts.keys() - {None}):
            if module == KEYED_MODULE:
                arguments[module] += '  for_each = toset(["a", "b"])\n  key = each.key\n'
                texts[module] += 'variable "key" {}\n'
            texts[None] += f'module "{module}" {{\n  source = "./{module}"\n{arguments[module]}}}\n'
        return {f"{module or '.'}/main.tf": text for module, text in texts.items()}


def _covers(target, address):
    return address == target or address.startswith((f"{target}.", f"{target}["))


def _keyless(address):
    return re.sub(r"\[[^]]*\]", "", address)


def _body(block, value):
    name = block.name + ("${var.key}" if block.module == KEYED_MODULE else "")
    match block.kind:
        case "plain":
            return ""
        case "counted":
            return f"count = length({value}) > 3 ? 1 : 0"
        case "typed":
            return f'metadata {{ name = "{name}" }}'
        case "crd":
            return f"manifest = {_crd(name)}"
        case "custom":
            return f"manifest = {_custom(name, block.source.block.name + block.source.module_key)}"
        case "bundle":
            both = f"crd = {_crd(name)}, custom = {_custom(name, name)}"
            return f"for_each = {{ {both} }}\n  manifest = each.value"
    head = f"apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}, namespace: default}}"
    return f'manifest = yamldecode("{{{head}, data: {{id: x${{{value}}}}}}}")'


def _crd(name):
    schema = '{ type = "object", properties = { spec = { type = "object" } } }'
    version = (
        f'name = "v1", served = true, storage = true, schema = {{ openAPIV3Schema = {schema} }}'
    )
    return f"""{{
      apiVersion = "apiextensions.k8s.io/v1"
      kind       = "CustomResourceDefinition"
      metadata   = {{ name = "k{name}s.example.com" }}
      spec = {{
        group    = "example.com"
        scope    = "Cluster"
        names    = {{ kind = "K{name}", plural = "k{name}s" }}
        versions = [{{ {version} }}]
      }}
    }}"""


def _custom(name, kind):
    return (
        f'{{ apiVersion = "example.com/v1", kind = "K{kind}", metadata = {{ name = "{name}" }} }}'
    )
