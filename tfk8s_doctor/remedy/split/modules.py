"""The configuration files of one layer: the original's text, less what the layer does not need."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path

from tfk8s_doctor.config.module import literal_text
from tfk8s_doctor.config.tree import ModuleNode, local_source
from tfk8s_doctor.hcl.editor import Editor, block_text, unused_name
from tfk8s_doctor.hcl.syntax import Block, Call, TupleOf
from tfk8s_doctor.hcl.walk import expressions_in, references
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.plan.graph import CALL
from tfk8s_doctor.remedy.split.backends import Backend
from tfk8s_doctor.remedy.split.blueprint import Blueprint
from tfk8s_doctor.remedy.split.contents import SETTINGS_BLOCKS
from tfk8s_doctor.remedy.split.paths import LayerDir, relative
from tfk8s_doctor.remedy.split.placement import Placement, Placer
from tfk8s_doctor.remedy.split.refusal import CannotSplit
from tfk8s_doctor.remedy.split.requirements import Requirements
from tfk8s_doctor.remedy.split.routes import named_by
from tfk8s_doctor.remedy.split.uses import CALL_ARGUMENTS, unnamed_key

_PREFIXES = {
    "variable": "var.",
    "resource": "",
    "data": "data.",
    "ephemeral": "ephemeral.",
    "action": "action.",
}
_KNOWN_BLOCKS = {*_PREFIXES, "output", "provider", "module", "locals", *SETTINGS_BLOCKS}
_KNOWN_BLOCKS |= {"check", "import", "moved", "removed"}
_CALL_SETTINGS = ("source", "version", "providers", *CALL_ARGUMENTS)
_PATH_MODULE = re.compile(r"(?<!\$)\$\{\s*path\.module\s*\}")


class LayerModules:
    def __init__(
        self,
        blueprint: Blueprint,
        layer: int,
        site: LayerDir,
        backend: Backend,
        leading_out: list[str],
    ) -> None:
        self._blueprint = blueprint
        self._layer = layer
        self._site = site
        self._backend = backend
        self._contents = blueprint.contents[layer]
        self.requirements = Requirements(self._contents, blueprint.uses)
        self.placements = Placer(blueprint, layer, site).placements
        self.originals: dict[Path, list[Path]] = {}  # the files that each of ours is made from
        uses = (use for holder in self._contents.holders for use in blueprint.uses.of(holder))
        self._path_uses = [use for use in uses if use.target.removeprefix("var.") in leading_out]
        taken = set(blueprint.uses.graph.tree.module.locals)
        self._path_locals = {
            name: unused_name(f"{name.removeprefix('var.')}_from_layer", taken)
            for name in sorted({use.target for use in self._path_uses})
        }
        self.repointed = bool(self._path_locals)

    def files(self) -> dict[Path, bytes]:
        files: dict[Path, bytes] = {}
        for module, placement in self.placements.items():
            own = dict(self._edited(module, placement))
            stems = {Path(file.path).name.partition(".")[0] for file in module.module.files}
            for stem, text in self._generated(module):
                own[f"{unused_name(stem, stems)}.tf"] = text.encode()
            if not any(name.endswith(".tf") for name in own):
                own[f"{unused_name('main', stems)}.tf"] = b"# Nothing else is declared here.\n"
            files |= {placement.folder / name: content for name, content in own.items()}
            paths = {Path(file.path).name: Path(file.path) for file in module.module.files}
            for name in own:
                made_from = [paths[name]] if name in paths else list(paths.values())
                self.originals[placement.folder / name] = made_from
        return files

    def _edited(self, module: ModuleNode, placement: Placement) -> Iterator[tuple[str, bytes]]:
        whole = self._contents.has_whole(module)
        for file in module.module.files:
            editor = Editor(file, self._site.reader)
            kept = [b for b in file.body.blocks if self._edit_block(editor, module, b, whole)]
            self._edit_references(editor, module)
            self._edit_paths(editor, module, placement)
            if kept and editor.changed and file.path.endswith(".json"):
                raise CannotSplit(
                    "This file is in JSON syntax and would have to change; only the native syntax"
                    " can be rewritten.",
                    kept[0].header,
                )
            if kept or not file.body.blocks:
                yield Path(file.path).name, editor.encoded()

    def _edit_block(self, editor: Editor, module: ModuleNode, block: Block, whole: bool) -> bool:
        """Whether anything of it is left."""
        if not whole and block.type not in _KNOWN_BLOCKS:
            raise CannotSplit(f"We cannot tell the layer of this {block.type} block.", block.header)
        if not (whole or self._belongs(module, block)):
            editor.remove(block.span)
            return False
        if block.type == "module":
            self._edit_call(editor, module.children[block.labels[0]], block)
        elif block.type == "terraform" and not whole:
            return self._edit_settings(editor, module, block)
        elif block.type == "locals" and not whole:
            for name, attribute in block.body.attributes.items():
                if f"{module.prefix}local.{name}" not in self._contents.holders:
                    editor.remove(attribute.span)
        elif block.type == "resource":
            self._divide(editor, module, block)
            self._add_references(editor, module, block)
        return True

    def _belongs(self, module: ModuleNode, block: Block) -> bool:
        holders, prefix = self._contents.holders, module.prefix
        if block.type in SETTINGS_BLOCKS:
            return True
        if block.type == "locals":
            return any(f"{prefix}local.{name}" in holders for name in block.body.attributes)
        if block.type == "moved":
            to = named_by(block, "to")
            return to is None or self._layer in self._blueprint.routes.layers_for(module, to)
        if block.type in ("check", "import", "removed"):
            return unnamed_key(module, block) in holders
        name = ".".join(block.labels)
        if block.type == "module":
            return f"{prefix}module.{name}.{CALL}" in holders
        if block.type == "provider":
            alias = literal_text(block.body.expression("alias"))
            name = f"{name}.{alias}" if alias else name
            if name in self._contents.providers.get(module, ()):
                return True
        return prefix + _PREFIXES.get(block.type, f"{block.type}.") + name in holders

    def _edit_settings(self, editor: Editor, module: ModuleNode, block: Block) -> bool:
        left = len(block.body.attributes)
        for inner in block.body.blocks:
            stays = True
            if inner.type == "required_providers":
                stays = self.requirements.edit_requirements(editor, module, inner)
            elif inner.type == "provider_meta":
                stays = self.requirements.is_required(module, inner.labels[0])
            elif inner.type in ("backend", "cloud"):
                stays = inner is self._backend.block
                if stays:
                    self._backend.rewrite(editor, self._blueprint.names[self._layer])
            if not stays:
                editor.remove(inner.span)
            left += stays
        if not left:
            editor.remove(block.span)
        return bool(left)

    def _edit_call(self, editor: Editor, child: ModuleNode, block: Block) -> None:
        assert child.parent and child.call
        arguments, placement = block.body.attributes, self.placements.get(child)
        called = local_source(child.parent.module.directory, child.source)
        if "source" in arguments and (placement or called):
            folder = placement.folder if placement else called and called.resolve()
            assert folder is not None
            path = relative(folder, self.placements[child.parent].folder)
            source = path if path.startswith("../") else f"./{path}"
            if source != child.source:
                editor.replace(arguments["source"].expression.span, quote(source))
        if placement and "version" in arguments:
            editor.remove(arguments["version"].span)
        if self._contents.has_whole(child):
            return
        for name, attribute in arguments.items():
            if (
                name not in _CALL_SETTINGS
                and f"{child.prefix}var.{name}" not in self._contents.holders
            ):
                editor.remove(attribute.span)
        self.requirements.edit_passed(editor, child, block)
        inputs = self._blueprint.bridges.ports[child, self._layer].inputs
        if inputs and block.header == child.call.header:
            editor.append(block, [(e.name, given) for e, given in inputs.items()])

    def _divide(self, editor: Editor, module: ModuleNode, block: Block) -> None:
        name, layering = ".".join(block.labels), self._blueprint.layering
        keys, given = layering.keys.get(module.prefix + name), block.body.expression("for_each")
        if keys is None or given is None:
            return
        is_last = self._layer == layering.levels[module.prefix + name]
        chosen = [key for key, layer in keys.items() if (layer == self._layer) != is_last]
        listed = "".join(f"      {quote(key)},\n" for key in chosen)
        test = f"{'!' if is_last else ''}contains([\n{listed}    ], key)"
        editor.wrap(
            given.span, "{\n    for key, value in ", f" :\n    key => value if {test}\n  }}"
        )

    def _add_references(self, editor: Editor, module: ModuleNode, block: Block) -> None:
        """What the original lacked for an object to wait for its namespace."""
        node = module.prefix + ".".join(block.labels)
        awaited = ", ".join(self._blueprint.races.added.get((node, self._layer), ()))
        if not awaited or block.header != module.module.resources[".".join(block.labels)].header:
            return
        listed = block.body.expression("depends_on")
        dropped = {use.span for use in self._contents.dropped}
        if isinstance(listed, TupleOf) and any(item.span not in dropped for item in listed.items):
            opening = editor.extent(listed.span)[0] + 1
            editor.splice(opening, opening, f"{awaited}, ")
            return
        if isinstance(listed, TupleOf) and not listed.items:
            editor.remove(block.body.attributes["depends_on"].span)
        editor.append(block, [("depends_on", f"[{awaited}]")])

    def _edit_references(self, editor: Editor, module: ModuleNode) -> None:
        path = editor.file.path
        for rewrite in self._blueprint.bridges.ports[module, self._layer].rewrites:
            if rewrite.replaced.path != path:
                continue
            if rewrite.marked == rewrite.replaced:
                editor.replace_expression(rewrite.replaced, f"sensitive({rewrite.text})")
                continue
            if rewrite.marked:
                editor.wrap(rewrite.marked, "sensitive(", ")")
            editor.replace_expression(rewrite.replaced, rewrite.text)
        for use in self._path_uses:
            if use.module is module and (span := use.steps[1].span) and span.path == path:
                editor.replace_expression(span, f"local.{self._path_locals[use.target]}")
        dropped = {use.span for use in self._contents.dropped if use.module is module}
        for block in editor.file.body.blocks if dropped else ():
            for body in (block.body, *(inner.body for inner in block.body.blocks_of("data"))):
                listed = body.expression("depends_on")
                items = listed.items if isinstance(listed, TupleOf) else ()
                gone = [item for item in items if item.span in dropped]
                if gone and len(gone) == len(items):
                    editor.remove(body.attributes["depends_on"].span)
                    continue
                for item in gone:
                    editor.remove(item.span)

    def _edit_paths(self, editor: Editor, module: ModuleNode, placement: Placement) -> None:
        calls = editor.file.body.blocks_of("module")
        sources = [editor.extent(a.span) for b in calls if (a := b.body.attributes.get("source"))]
        for block in editor.file.body.blocks_of("variable") if module.parent is None else ():
            if f"var.{block.labels[0]}" in self._path_locals:  # its default is corrected there too
                sources.append(editor.extent(block.span))
        for start, end, text in self._site.repointings(editor.text, placement.was, placement.home):
            if not editor.comment_at(start) and not any(a <= start < b for a, b in sources):
                editor.splice(start, end, text)
                self.repointed |= not text.startswith("abspath(")
        if placement.home == placement.folder:
            return
        # A second copy of a module still finds its files, and gives its paths, as the first does.
        home = quote(relative(placement.home, self._site.layer))
        for found in _PATH_MODULE.finditer(editor.text):
            editor.splice(*found.span(), home[1:-1])
        for attribute in (
            a for block in editor.file.body.blocks for a in expressions_in(block.body)
        ):
            for reference in references(attribute):
                if reference.steps == ("path", "module"):
                    editor.replace(reference.span, home)

    def _paths_from_layer(self, module: ModuleNode) -> str:
        up = json.dumps(f"{relative(self._site.root.parent, self._site.layer)}/")[:-1]
        pairs = []
        for variable, name in self._path_locals.items():
            text = f'jsondecode(replace(jsonencode({variable}), "\\"../", {quote(up)}))'
            declared = module.module.variables[variable.removeprefix("var.")].body.expression(
                "type"
            )
            is_set = isinstance(declared, Call) and declared.name == "set"
            pairs.append((name, f"toset({text})" if is_set else text))
        remark = "# The variables' relative paths start at the original root.\n"
        return remark + block_text("locals", pairs)

    def _generated(self, module: ModuleNode) -> Iterator[tuple[str, str]]:
        bridges, names = self._blueprint.bridges, self._blueprint.names
        ports = bridges.ports[module, self._layer]
        if module.parent is None and self._path_locals:
            yield "layer_paths", self._paths_from_layer(module)
        if module.parent:
            inputs = [
                block_text(
                    f"variable {quote(export.name)}",
                    [("description", quote(f"{export.subject} in {names[export.layer]}"))],
                )
                for export in ports.inputs
            ]
        else:
            inputs = [
                self._backend.reader(bridges.state_names[at], names[at], self._site.repointed)
                for at in sorted({export.layer for export in ports.inputs})
            ]
        if inputs:
            yield (
                "layer_inputs",
                "\n".join(["# What this layer reads from earlier ones.\n", *inputs]),
            )
        outputs = [
            block_text(
                f"output {quote(export.name)}",
                [("value", export.expression)]
                + [("sensitive", "true")] * (export.mark.possibly and not module.parent),
            )
            for export in ports.outputs.values()
        ]
        if outputs:
            yield (
                "layer_outputs",
                "\n".join(["# What later layers read from this one.\n", *outputs]),
            )
