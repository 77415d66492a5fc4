"""Whether a value that crosses is sensitive. terraform_remote_state drops the mark."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from tfk8s_doctor.config.module import is_literally
from tfk8s_doctor.hcl.walk import ChainStep
from tfk8s_doctor.kube.providers import schemas as provider_schemas
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Null, Opaque, Unknown, Value, gaps, holds_sensitive, origins_of
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.secrecy import looks_secret
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.scope import ModuleInstance
from tfk8s_doctor.remedy.split.uses import BlockRef, BlockRefs

_LAST_NAME = re.compile(r"(\w+)\W*\Z")
_NEVER_NULL = ("id", "arn", "name", "uid", "endpoint")


@fast_dataclass
class Mark:
    surely: bool = False  # all of it was sensitive in the original
    likely: bool = False  # a part of it was, or its name says so
    possibly: bool = False  # we lack the schema that would tell
    nullable: bool = False


class Marks:
    def __init__(self, applied: Plan, actual: Plan, uses: BlockRefs) -> None:
        self._applied = applied
        self._actual = actual  # a state records the marks that providers have set
        self._uses = uses
        self._graph = uses.graph

    def of(self, use: BlockRef, steps: Sequence[ChainStep]) -> Mark:
        """Of what lies at these steps inside each instance of the target."""
        path: list[str | int] = []
        for step in steps:
            if step.value is None:
                break
            path.append(step.value)
        members = list(self._members(self._applied, use))
        values = [dig(member.value(), *path) for member in members]
        if not path:
            secret = bool(self.secret_attributes(use)) or not self._has_schema(use)
            return Mark(likely=secret, possibly=True)
        if use.block.startswith("terraform_data.") and path[0] == "output":
            # It drops the marks of its input, so there are none to put back.
            nullable = not (values and all(map(_is_there, values)))
            return Mark(
                possibly=holds_sensitive(*values) or not self._is_plain(use), nullable=nullable
            )
        in_state = self._members(self._actual, use) if self._actual.world.state else ()
        recorded = [dig(member.value(), *path) for member in in_state]
        evaluated = any(value.sensitive for value in values) and not self._is_relayed(use)
        surely = evaluated or self._declares(use, str(path[0]))
        named = not self._has_schema(use) and looks_secret(str(path[-1]))
        likely = surely or named or holds_sensitive(*values, *recorded) or _from_secret(values)
        facts = provider_schemas.attribute(use.block.partition(".")[0], str(path[0]))
        never_null = (
            path[-1] in _NEVER_NULL
            or (len(path) == 1 and facts is not None and facts.when_unset == "computed")
            or (bool(values) and all(map(_is_there, values)))
        ) and not any(isinstance(value, Null) for value in values)
        return Mark(surely, likely, likely or not self._is_plain(use), not never_null)

    def secret_attributes(self, use: BlockRef) -> list[str]:
        """Those that we know to be sensitive, of an instance that is used whole."""
        node = self._graph.nodes[use.target]
        names = list(node.owner.module.outputs if node.kind == "module" else ())
        if node.kind == "resource":
            block = node.owner.module.resources[node.name]
            names = [*provider_schemas.names(block.labels[0]), *block.body.attributes]
        members = list(self._members(self._applied, use))
        return [
            name
            for name in dict.fromkeys(names)
            if name not in ("for_each", "count", "depends_on", "provider")
            and (
                self._declares(use, name)
                or holds_sensitive(*(dig(member.value(), name) for member in members))
            )
        ]

    def must_stay_plain(self, use: BlockRef) -> bool:
        """Whether it may reach a place where Terraform refuses a sensitive value."""
        return use in self._exposed

    @cached_property
    def _exposed(self) -> set[BlockRef]:
        graph, uses, root = self._graph, self._uses, self._graph.tree.module
        holders = (*graph.nodes, *uses.unnamed)
        pending = [use for holder in holders for use in uses.of(holder) if use.role == "for_each"]
        for name, block in root.outputs.items():
            if not is_literally(block.body.expression("sensitive"), True):
                pending += uses.of(f"output.{name}")
        for key, (_, block) in uses.unnamed.items():
            pending += uses.of(key) if block.type == "import" else ()
        reached: set[BlockRef] = set()
        while pending:
            if (use := pending.pop()) in reached or use.role == "depends_on":
                continue
            reached.add(use)
            node = graph.nodes[use.target]
            if node.kind == "module" and not node.applies:
                pending += (inner for name in uses.outputs_read(use) for inner in uses.of(name))
            elif node.kind in ("resource", "data") and use.attribute:
                argument = "input" if use.attribute == "output" else use.attribute
                pending += (inner for inner in uses.of(use.target) if inner.argument == argument)
            else:
                pending += uses.of(use.target)
        return reached

    def _members(self, plan: Plan, use: BlockRef) -> Iterator[Instance | ModuleInstance]:
        for scope in plan.scopes_of(use.module):
            yield from scope.members(use.block)

    def _declares(self, use: BlockRef, attribute: str) -> bool:
        node = self._graph.nodes[use.target]
        if node.kind == "module":
            output = node.owner.module.outputs.get(attribute)
            return bool(output and is_literally(output.body.expression("sensitive"), True))
        resource_type = node.name.partition(".")[0]
        facts = provider_schemas.attribute(resource_type, attribute)
        listed = self._applied.world.catalog.sensitive(resource_type, attribute)
        return listed or bool(facts and facts.sensitive)

    def _is_relayed(self, use: BlockRef) -> bool:
        """Whether a terraform_data on the way may have dropped the mark."""
        upstream = (self._graph.nodes[name] for name in self._graph.upstream(use.target))
        return any(node.name.startswith("terraform_data.") for node in upstream)

    def _has_schema(self, use: BlockRef) -> bool:
        node = self._graph.nodes[use.target]
        return node.kind == "resource" and provider_schemas.knows(node.name.partition(".")[0])

    def _is_plain(self, use: BlockRef) -> bool:
        """Terraform refuses an output that is sensitive and does not say so, so be sure."""
        node = self._graph.nodes[use.target]
        if not self._has_schema(use):
            return False
        resource_type = node.name.partition(".")[0]
        facts = provider_schemas.attribute(resource_type, use.attribute or "")
        is_flat = facts is not None and (not facts.block or use.attribute == "metadata")
        argument = "input" if use.attribute == "output" else use.attribute
        block = node.owner.module.resources[node.name]
        written = [a for _, name, a, _ in self._uses.arguments(use.target) if name == argument]
        fed = any(inner.argument == argument for inner in self._uses.of(use.target))
        constant = not fed and not (written and "for_each" in block.body.attributes)
        return is_flat and constant


def _is_there(value: Value) -> bool:
    return value.not_null if isinstance(value, (Opaque, Unknown)) else not isinstance(value, Null)


def _from_secret(values: list[Value]) -> bool:
    """Whether an attribute of unknown schema goes into it whose name gives it away."""
    origins = (o for o in origins_of(gaps(*values)) if o.kind in ("resource", "data", "module"))
    return any((name := _LAST_NAME.search(o.subject)) and looks_secret(name[1]) for o in origins)
