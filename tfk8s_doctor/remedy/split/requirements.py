"""The providers that a layer requires, locks and passes on: only those that it uses."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from tfk8s_doctor.config.module import dotted_name, literal_text
from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.hcl.editor import Editor
from tfk8s_doctor.hcl.native import parse_file
from tfk8s_doctor.hcl.syntax import Block, Call, Expression, ObjectOf, TupleOf
from tfk8s_doctor.hcl.walk import children
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.plan.provider_configs import source_of
from tfk8s_doctor.remedy.split.contents import LayerContents
from tfk8s_doctor.remedy.split.uses import BlockRefs
from tfk8s_doctor.system.reader import Reader


class Requirements:
    def __init__(self, contents: LayerContents, uses: BlockRefs) -> None:
        self._contents = contents
        self._tree = uses.graph.tree
        # By module, the types of the providers in it and below it. None: any, for all we know.
        self._types: dict[ModuleNode, set[str | None]] = {}
        for module, names in contents.providers.items():
            for name in names:
                self._add(module, name.partition(".")[0])
        for holder in contents.holders:
            for module, _, attribute, _ in uses.arguments(holder):
                for name in _function_providers(attribute.expression):
                    self._add(module, name)
        for module in self._tree.walk():
            if contents.has_whole(module):
                for local_name in [None] if module.unread else module.module.requirements:
                    self._add(module, local_name)

    def _add(self, module: ModuleNode, local_name: str | None) -> None:
        for outer in module.ancestors():
            self._types.setdefault(outer, set()).add(local_name and _type(module, local_name))

    def is_required(self, module: ModuleNode, local_name: str) -> bool:
        return bool(self._types.get(module, set()) & {None, _type(module, local_name)})

    def edit_requirements(self, editor: Editor, module: ModuleNode, block: Block) -> bool:
        """Whether any entry is left."""
        used = self._contents.providers.get(module, set())
        for name, attribute in block.body.attributes.items():
            if not self.is_required(module, name):
                editor.remove(attribute.span)
            entry = attribute.expression
            for key, aliases in entry.items if isinstance(entry, ObjectOf) else ():
                if literal_text(key) == "configuration_aliases" and isinstance(aliases, TupleOf):
                    for alias in aliases.items:
                        if dotted_name(alias) not in used:
                            editor.remove(alias.span)
        return any(self.is_required(module, name) for name in block.body.attributes)

    def edit_passed(self, editor: Editor, child: ModuleNode, call: Block) -> None:
        passed = call.body.expression("providers")
        used = self._contents.providers.get(child, set())
        items = passed.items if isinstance(passed, ObjectOf) else ()
        gone = [key.span.to(value.span) for key, value in items if dotted_name(key) not in used]
        if gone and len(gone) == len(items):
            editor.remove(call.body.attributes["providers"].span)
            return
        for span in gone:
            editor.remove(span)

    def lock_file(self, path: Path, reader: Reader) -> bytes | None:
        try:
            editor = Editor(parse_file(reader.read_text(path), str(path)), reader)
        except InputError:
            return None
        types = self._types.get(self._tree, set())
        for block in editor.file.body.blocks_of("provider"):
            if not types & {None, "".join(block.labels).lower().rpartition("/")[2]}:
                editor.remove(block.span)
        return editor.encoded()


def _type(module: ModuleNode, local_name: str) -> str:
    return source_of(module, local_name).rpartition("/")[2]


def _function_providers(expression: Expression) -> Iterator[str]:
    pending = [expression]
    while pending:
        node = pending.pop()
        if isinstance(node, Call) and node.name.startswith("provider::"):
            yield node.name.split("::")[1]
        pending += children(node)
