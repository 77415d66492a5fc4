"""The files and folders of the root that a block may use, judged by the strings in it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.hcl.syntax import Call, Expression, Literal, Template
from tfk8s_doctor.hcl.walk import as_traversal, children
from tfk8s_doctor.lang.values import String
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.remedy.split.uses import BlockRefs
from tfk8s_doctor.remedy.split.variables import Variables

_LONGEST_PATH = 1024
# In a string that is being put together, these stand for path.module, the root, and anything else.
_MODULE, _ROOT, _ANYTHING = "\ue000", "\ue001", "*"
_ANCHORS = {("path", "module"): _MODULE, ("path", "root"): _ROOT}
_WORD = re.compile(r"""[^\s"'`;|&<>()=,:]+""")
_WILDCARD = re.compile(r"[*?\[{]")
_READERS = re.compile(r"(template)?file\w*\Z")
_FILE_ARGUMENTS = ("filename", "output_path", "config_path", "config_paths", "kubeconfig_path")
_SCRIPTS = ("provisioner", "program")


@fast_dataclass
class Mention:
    path: Path  # inside the root; it may not exist
    read: bool = False  # by a function, so the path itself goes no further
    written: bool = False


class Mentions:
    def __init__(self, applied: Plan, uses: BlockRefs, variables: Variables) -> None:
        self._plan = applied
        self._uses = uses
        self._variables = variables
        self._root = applied.root.directory.resolve()
        self._paths = cache(lambda *asked: list(self._find_paths(*asked)))
        self._found: dict[str, list[Mention]] = {}

    def of(self, holder: str) -> list[Mention]:
        if holder not in self._found:
            self._found[holder] = list(dict.fromkeys(self._search(holder)))
        return self._found[holder]

    def _search(self, holder: str) -> Iterator[Mention]:
        node = self._uses.graph.nodes.get(holder)
        is_resource = node is not None and node.kind == "resource"
        for module, argument, attribute, _ in self._uses.arguments(holder):
            names_file = attribute.name in _FILE_ARGUMENTS
            written = names_file and is_resource and not attribute.name.startswith("config")
            texts = list(_strings(attribute.expression, False))
            if names_file or any(_ANYTHING in text and not read for text, read in texts):
                texts += self._evaluated(module, attribute.expression, names_file, texts)
            for text, read in texts:
                for path in self._paths(module, text, names_file, argument in _SCRIPTS):
                    yield Mention(path, read, written)
        if node and node.kind == "variable" and node.owner.parent is None:
            for text in dict.fromkeys(self._variables.texts(node.name)):
                yield from map(Mention, self._paths(node.owner, text, False, False))

    def _evaluated(
        self,
        module: ModuleNode,
        expression: Expression,
        wanted: bool,
        texts: list[tuple[str, bool]],
    ) -> list[tuple[str, bool]]:
        """The name of a file that an apply writes cannot be found by looking."""
        if not wanted and not any(_MODULE in text or _ROOT in text for text, _ in texts):
            return []
        values = (scope.evaluate(expression) for scope in self._plan.scopes_of(module))
        return [(v.text, False) for v in values if isinstance(v, String) and not v.sensitive]

    def _find_paths(
        self, module: ModuleNode, text: str, is_file: bool, runs: bool
    ) -> Iterator[Path]:
        home, reader = module.module.directory.resolve(), self._plan.root.reader
        has_words = runs or _MODULE in text or _ROOT in text or "./" in text
        for word in dict.fromkeys([text, *(_WORD.findall(text) if has_words else ())]):
            if not word or len(word) > _LONGEST_PATH or "\n" in word or "\0" in word:
                continue
            anchored = word[0] in (_MODULE, _ROOT)
            rest = word[1:].lstrip("/") if anchored else word
            bases = (
                [home] if word[0] == _MODULE else [self._root] if anchored else [self._root, home]
            )
            surely_a_path = anchored or word.startswith("./") or (is_file and word is text)
            for base in dict.fromkeys(bases):
                for path in self._matching(base, rest, surely_a_path and base is bases[0]):
                    # A script may well use what lies beside it.
                    is_script = runs and _is_script(path) and reader.permits(path, os.R_OK)
                    yield path.parent if is_script else path

    def _matching(self, base: Path, written: str, surely_a_path: bool) -> Iterator[Path]:
        fixed, *wild = _WILDCARD.split(written, maxsplit=1)
        if fixed.startswith(("~", "/")) or not (surely_a_path or fixed.strip("./")):
            return
        folder, _, start = fixed.rpartition("/") if wild else (fixed, "", "")
        path = Path(os.path.normpath(base / folder))
        if not path.is_relative_to(self._root):
            return
        if wild:
            end = re.split(r"[*?\]}]", written)[-1] if "/" not in wild[0] else ""
            end = "" if "**" in written else end
            names = self._plan.root.reader.listing(path)
            chosen = (name for name in names if name.startswith(start) and name.endswith(end))
            yield from (path / name for name in chosen if start or not name.startswith("."))
        elif self._plan.root.reader.exists(path) or (surely_a_path and " " not in written):
            yield path


def _is_script(path: Path) -> bool:
    return path.suffix in (".sh", ".py", ".ps1", ".bash", ".rb", ".js") or path.name == "Makefile"


def _strings(node: Expression, read: bool) -> Iterator[tuple[str, bool]]:
    """Each string in an expression, and whether it is what a function reads."""
    if isinstance(node, Call) and node.name == "abspath" and _is_anchor(node.arguments):
        return  # it is rewritten to lead to the original
    if isinstance(node, Call) and _READERS.match(node.name) and node.arguments:
        first, *others = node.arguments
        if node.name == "fileset" and others:
            yield f"{_spelt(first).replace(_ANYTHING, '/')}/{_spelt(others[0])}", True
            is_plain = _ANYTHING not in _spelt(first)
            yield from () if is_plain else _strings(first, True)
            return
        yield from _strings(first, True)
        for other in others:
            yield from _strings(other, False)
    elif (text := _spelt(node)) != _ANYTHING:
        yield text, read
        for part in node.parts if isinstance(node, Template) else ():
            yield from _strings(part, read) if _spelt(part) == _ANYTHING else ()
    else:
        for child in children(node):
            yield from _strings(child, read)


def _is_anchor(arguments: tuple[Expression, ...]) -> bool:
    return len(arguments) == 1 and as_traversal(arguments[0]) in _ANCHORS


def _spelt(node: Expression) -> str:
    if isinstance(node, Template):
        return "".join(map(_spelt, node.parts))
    if isinstance(node, Literal):
        return node.value if isinstance(node.value, str) else ""
    return _ANCHORS.get(as_traversal(node), _ANYTHING)  # type: ignore[arg-type]
