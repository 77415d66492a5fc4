"""Which modules a layer holds a copy of, and in which folders."""

from __future__ import annotations

import re
from collections.abc import Hashable
from pathlib import Path

from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.hcl.editor import unused_name
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.remedy.split.blueprint import Blueprint
from tfk8s_doctor.remedy.split.layering import is_remote
from tfk8s_doctor.remedy.split.paths import LayerDir


@fast_dataclass
class Placement:
    was: Path
    folder: Path  # of its .tf files
    home: Path  # where its path.module leads


class Placer:
    def __init__(self, blueprint: Blueprint, layer: int, site: LayerDir) -> None:
        self._blueprint = blueprint
        self._layer = layer
        self._site = site
        self._contents = blueprint.contents[layer]
        self._folders = {str(site.layer)}
        self._shared: dict[Hashable, Placement] = {}
        tree = blueprint.layering.graph.tree
        self.placements = {tree: Placement(site.root, site.layer, site.layer)}
        self._place_children(tree)

    def _place_children(self, module: ModuleNode) -> None:
        for name, child in module.children.items():
            if not self._contents.has(child) or child.unread or self._stays_put(child):
                continue
            was, outer = child.module.directory.resolve(), self.placements[module]
            variant = (was, self._contents.has_whole(child) or self._variant(child))
            if variant not in self._shared:
                mirror = None if is_remote(child) else self._site.mirrored(was)
                wanted = mirror or self._site.layer / "modules" / name
                if was.is_relative_to(outer.was):
                    wanted = outer.folder / was.relative_to(outer.was)
                if is_remote(child) and not is_remote(module):
                    wanted = self._site.layer / "modules" / name
                folder = Path(unused_name(str(wanted), self._folders))
                home = folder if is_remote(child) else mirror or was
                self._shared[variant] = Placement(was, folder, home)
            self.placements[child] = self._shared[variant]
            self._place_children(child)

    def _variant(self, module: ModuleNode) -> Hashable:
        """Equal for two calls of a module that leave the same text of it in this layer."""
        contents, prefix = self._contents, module.prefix
        parts: list[Hashable] = [
            frozenset(
                name.removeprefix(prefix) for name in contents.holders if name.startswith(prefix)
            )
        ]
        for inner in module.walk():
            ports = self._blueprint.bridges.ports[inner, self._layer]
            parts += ((export.name, export.expression) for export in ports.outputs.values())
            parts += (
                (e.name, e.layer, inner is module or given) for e, given in ports.inputs.items()
            )
            parts += ports.rewrites
            parts.append(frozenset(use.span for use in contents.dropped if use.module is inner))
        is_divided = any(name.startswith(prefix) for name in self._blueprint.layering.keys)
        return prefix if is_divided else tuple(parts)

    def _stays_put(self, module: ModuleNode) -> bool:
        """Whether the layer calls the module where it is, rather than a copy."""
        assert module.parent and module.call
        if not self._contents.has_whole(module):
            return False
        if not module.is_local:
            return True
        if is_remote(module) or self._site.mirrored(module.module.directory.resolve()):
            return False
        files = (Path(file.path) for inner in module.walk() for file in inner.module.files)
        texts = (re.sub(r"\bsource\s*=.*", "", self._site.reader.read_text(file)) for file in files)
        return not any(any(self._site.repointings(text, Path(), Path())) for text in texts)
