"""Which files a call such as `file(...)` may read, from how its path is written."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from itertools import count, islice, product
from pathlib import Path

from tfk8s_doctor.config.root import Root
from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.hcl import syntax
from tfk8s_doctor.hcl.syntax import Call, Expression, For, Literal, TemplateFor
from tfk8s_doctor.hcl.walk import as_traversal, children
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.values import String
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.remedy.edits.flow.sites import ExprSite

_ANY = "\0"  # in a name, any text
_MOST_NAMES = 10_000
_MOST_REFERENCES = 200  # for one path, through locals and variables, which may form a loop
_Bound = Mapping[str, list[str]]  # what `each` and the variables of loops may be


class FileRead:
    def __init__(self, site: ExprSite, call: Span, names: list[str], root: Root) -> None:
        self.site, self.call = site, call
        self._paths = {root.files.locate(name) for name in names if _ANY not in name}
        self._patterns = [_pattern(name, root.directory) for name in names if _ANY in name]

    def may_be_of(self, real: Path) -> bool:
        return real in self._paths or any(one.fullmatch(real.as_posix()) for one in self._patterns)


def _pattern(name: str, base: Path) -> re.Pattern[str]:
    folder, slash, _ = name.partition(_ANY)[0].rpartition("/")
    rest = name[len(folder + slash) :]
    start = f"{Path(os.path.realpath(base / (folder + slash))).as_posix()}/" if slash else _ANY
    if ".." in rest or "./" in rest or "//" in rest:
        start, rest = _ANY, rest.rpartition("/")[2]
    return re.compile(".*".join(map(re.escape, re.split(f"{_ANY}+", start + rest))))


def reads_at(site: ExprSite, root: Root) -> Iterator[FileRead]:
    pending: list[tuple[Expression, tuple[For | TemplateFor, ...]]] = [(site.expression, ())]
    while pending:
        node, loops = pending.pop()
        if isinstance(node, Call) and node.arguments and _reads_file(node.name):
            names = _Names(root, site.owner, count())
            found = names.of(node.arguments[0], names.bound(site.block, loops))
            yield FileRead(site, node.span, found, root)
        inner = (*loops, node) if isinstance(node, (For, TemplateFor)) else loops
        pending += ((one, inner if at else loops) for at, one in enumerate(children(node)))


def _reads_file(name: str) -> bool:
    return name.startswith(("file", "templatefile")) and name not in ("fileset", "fileexists")


class _Names:
    def __init__(self, root: Root, owner: ModuleNode, followed: Iterator[int]) -> None:
        self._root, self._owner, self._followed = root, owner, followed

    def bound(self, block: syntax.Block | None, loops: tuple[For | TemplateFor, ...]) -> _Bound:
        bound: dict[str, list[str]] = {}
        if block and (items := block.body.expression("for_each")):
            bound["each.key"] = self.of(items, {}, "keys")
            bound["each.value"] = self.of(items, {}, "items")
        for loop in loops:
            items_of = self.of(loop.collection, bound, "items")
            bound |= {loop.key_name or "": [_ANY], loop.value_name: items_of}
        return bound

    def of(self, node: Expression, bound: _Bound, part: str = "") -> list[str]:
        """The texts that it may be, or that its "keys" or its "items" may be."""
        names = list(islice(self._texts(node, bound, part), _MOST_NAMES + 1))
        return names if len(names) <= _MOST_NAMES else [_ANY]

    def _texts(self, node: Expression, bound: _Bound, part: str) -> Iterator[str]:
        if steps := as_traversal(node):
            yield from self._referred(".".join(map(str, steps)), bound, part)
        elif isinstance(node, syntax.Conditional):
            yield from (*self.of(node.if_true, bound, part), *self.of(node.if_false, bound, part))
        elif isinstance(node, Call) and node.arguments:
            yield from self._returned(node, bound, part)
        elif isinstance(node, syntax.TupleOf) and part == "items":
            yield from (name for item in node.items for name in self.of(item, bound))
        elif isinstance(node, syntax.ObjectOf) and part:
            yield from (n for pair in node.items for n in self.of(pair[part == "items"], bound))
        elif isinstance(node, syntax.Template):
            yield from map("".join, product(*(self.of(one, bound) for one in node.parts)))
        else:
            yield node.value if isinstance(node, Literal) and isinstance(node.value, str) else _ANY

    def _returned(self, call: Call, bound: _Bound, part: str) -> list[str]:
        if call.name in ("toset", "abspath", "pathexpand"):
            return self.of(call.arguments[0], bound, part and "items")
        if call.name != "fileset" or len(call.arguments) != 2:
            return [_ANY]
        pairs = list(product(*(self.of(argument, bound) for argument in call.arguments)))
        if any(_ANY in folder + pattern for folder, pattern in pairs):
            return [_ANY]
        try:
            return [name for pair in pairs for name in self._root.files.glob(*pair)]
        except EvalError:
            return [_ANY]

    def _referred(self, reference: str, bound: _Bound, part: str) -> list[str]:
        owner, root = self._owner, self._root
        kind, _, name = reference.partition(".")
        if reference in bound or kind in bound or next(self._followed) > _MOST_REFERENCES:
            return [_ANY] if part else bound.get(reference, [_ANY])
        if kind == "path":
            return [str(owner.module.directory if name == "module" else root.directory)]
        written = None
        if kind == "local" and name in owner.module.locals:
            written = owner.module.locals[name].expression
        elif kind == "var" and name in owner.module.variables:
            if owner.parent and owner.call and (given := owner.call.body.expression(name)):
                caller = _Names(root, owner.parent, self._followed)
                return caller.of(given, caller.bound(owner.call, ()), part)
            if owner.parent is None and (value := root.inputs.get(name)):
                return [value.text if isinstance(value, String) else _ANY]
            written = owner.module.variables[name].body.expression("default")
        return _Names(root, owner, self._followed).of(written, {}, part) if written else [_ANY]
