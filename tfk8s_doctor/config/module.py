"""The declarations of one folder."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import field
from pathlib import Path
from typing import Any, TypeVar

from tfk8s_doctor.hcl.syntax import (
    Attribute,
    Block,
    Body,
    Expression,
    File,
    Index,
    Literal,
    ObjectOf,
)
from tfk8s_doctor.hcl.walk import as_traversal
from tfk8s_doctor.model.address import is_name
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_dataclass import fast_dataclass

T = TypeVar("T")
PREFIXED_BLOCKS = ("data", "ephemeral", "action")  # a reference starts with the block's type
_LABEL_COUNTS = {
    "resource": 2,
    "data": 2,
    "ephemeral": 2,
    "action": 2,
    "module": 1,
    "variable": 1,
    "output": 1,
    "provider": 1,
}


@fast_dataclass
class Requirement:
    """An entry of `required_providers`."""

    source: str | None = None
    constraint: str | None = None


@fast_dataclass(frozen=False)
class Module:
    directory: Path
    files: list[File] = field(default_factory=list)
    # Keyed as they are referred to: kubernetes_manifest.web, data.http.crds.
    resources: dict[str, Block] = field(default_factory=dict)
    calls: dict[str, Block] = field(default_factory=dict)
    variables: dict[str, Block] = field(default_factory=dict)
    outputs: dict[str, Block] = field(default_factory=dict)
    providers: dict[str, Block] = field(default_factory=dict)  # kubernetes, kubernetes.west
    locals: dict[str, Attribute] = field(default_factory=dict)
    requirements: dict[str, Requirement] = field(default_factory=dict)
    required_versions: list[str] = field(default_factory=list)
    backend: Block | None = None  # a `backend` or a `cloud` block
    moved: list[Block] = field(default_factory=list)
    removed: list[Block] = field(default_factory=list)
    imports: list[Block] = field(default_factory=list)
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False, compare=False)

    def once(self, work: Callable[..., T], *arguments: Hashable) -> T:
        """`work(module, *arguments)`, kept for its other calls, environments and checks."""
        if (key := (work, *arguments)) not in self._derived:
            self._derived[key] = work(self, *arguments)
        result: T = self._derived[key]
        return result

    @property
    def named_blocks(self) -> Iterator[tuple[str, Block]]:
        """Each with the name of its node in the graph: data.http.crds, module.app, var.size."""
        tables = {"module.": self.calls, "var.": self.variables, "output.": self.outputs}
        for prefix, table in {"": self.resources, **tables, "provider.": self.providers}.items():
            yield from ((prefix + name, block) for name, block in table.items())

    @property
    def declaration_count(self) -> int:
        blocks = (self.resources, self.variables, self.outputs, self.providers)
        return sum(map(len, blocks)) + len(self.locals) + len(self.moved)


def assemble(directory: Path, files: Iterable[File]) -> Module:
    module = Module(directory, sorted(files, key=lambda file: (is_override(file.path), file.path)))
    for file in module.files:
        overriding = is_override(file.path)
        for block in file.body.blocks:
            _add(module, block, overriding)
    return module


def is_override(path: str) -> bool:
    stem = Path(path).name.removesuffix(".json").rpartition(".")[0]
    return stem == "override" or stem.endswith("_override")


def literal_text(expression: Expression | None) -> str | None:
    if isinstance(expression, Literal) and isinstance(expression.value, str):
        return expression.value
    return None


def is_literally(expression: Expression | None, truth: bool) -> bool:
    return isinstance(expression, Literal) and expression.value in (truth, str(truth).lower())


def dotted_name(expression: Expression | None) -> str | None:
    """A provider reference such as `kubernetes.west`, which old code puts in quotes."""
    if expression is None or isinstance(expression, Literal):
        return literal_text(expression)
    if isinstance(expression, Index):  # an instance of an OpenTofu provider
        return dotted_name(expression.target)
    steps = as_traversal(expression)
    return ".".join(map(str, steps[:2])) if steps else None


def is_proxy(provider: Block) -> bool:
    """In a module, a block without settings only stands for its caller's."""
    return not provider.body.blocks and provider.body.attributes.keys() <= {"alias", "version"}


def instance_key(reference: Expression | None) -> Expression | None:
    """The key in `kubernetes.by_cluster[each.key]`."""
    return reference.key if isinstance(reference, Index) else None


def _add(module: Module, block: Block, overriding: bool) -> None:
    if block.type in _LABEL_COUNTS:
        _add_named(module, block, overriding)
    elif block.type == "locals":
        for name, attribute in block.body.attributes.items():
            if name in module.locals and not overriding:
                raise InputError(f'the local value "{name}" is declared twice', attribute.span)
            module.locals[name] = attribute
    elif block.type == "terraform":
        _add_settings(module, block.body)
    elif block.type == "language":  # OpenTofu 1.12
        versions = (b.body.expression("opentofu") for b in block.body.blocks_of("compatible_with"))
        module.required_versions += filter(None, map(literal_text, versions))
    elif block.type == "moved":
        module.moved.append(block)
    elif block.type == "removed":
        module.removed.append(block)
    elif block.type == "import":
        module.imports.append(block)


def _add_named(module: Module, block: Block, overriding: bool) -> None:
    wanted = _LABEL_COUNTS[block.type]
    if len(block.labels) != wanted:
        labels = "a type and a name" if wanted == 2 else "one name"
        raise InputError(f"a {block.type} block needs {labels}", block.header)
    if not all(map(is_name, block.labels)):
        message = "this is not a valid name: use letters, digits, _ and -, and start with a letter"
        raise InputError(message, block.header)
    name = ".".join(block.labels)
    if block.type in PREFIXED_BLOCKS:
        name = f"{block.type}.{name}"
    if block.type == "provider" and (alias := literal_text(block.body.expression("alias"))):
        name = f"{name}.{alias}"
    table = {
        "module": module.calls,
        "variable": module.variables,
        "output": module.outputs,
        "provider": module.providers,
    }.get(block.type, module.resources)
    if name not in table:
        table[name] = block
    elif overriding:
        table[name] = table[name]._replace(body=_overridden(table[name].body, block.body))
    else:
        first = table[name].header
        where = f"{Path(first.path).name}:{first.line}"
        name = name.removeprefix(f"{block.type}.")
        raise InputError(f'{block.type} "{name}" is already declared at {where}', block.header)


def _overridden(base: Body, override: Body) -> Body:
    replaced = {nested_type(block) for block in override.blocks} | override.attributes.keys()
    blocks = [block for block in base.blocks if nested_type(block) not in replaced]
    for block in override.blocks:
        # Alone among nested blocks, `lifecycle` is merged argument by argument.
        earlier = base.blocks_of("lifecycle") if block.type == "lifecycle" else []
        merged = _overridden(earlier[0].body, block.body) if earlier else block.body
        blocks.append(block._replace(body=merged))
    kept = {name: item for name, item in base.attributes.items() if name not in replaced}
    return Body(kept | override.attributes, tuple(blocks))


def nested_type(block: Block) -> str:
    """The type of the blocks that a nested block stands for, seeing through `dynamic`."""
    return block.labels[0] if block.type == "dynamic" and block.labels else block.type


def _add_settings(module: Module, body: Body) -> None:
    if constraint := literal_text(body.expression("required_version")):
        module.required_versions.append(constraint)
    for block in body.blocks:
        if block.type in ("backend", "cloud"):
            module.backend = block
        elif block.type == "required_providers":
            for name, attribute in block.body.attributes.items():
                module.requirements[name] = _requirement(attribute.expression)


def _requirement(expression: Expression) -> Requirement:
    if not isinstance(expression, ObjectOf):
        return Requirement(constraint=literal_text(expression))
    given = {literal_text(key): literal_text(value) for key, value in expression.items}
    return Requirement(given.get("source"), given.get("version"))
