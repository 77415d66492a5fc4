"""From a planned root to its layers, and to the files that make them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import and_
from pathlib import Path

from tfk8s_doctor.config.inputs import VariableOption
from tfk8s_doctor.config.layers import MARK_FILE, MARK_TEXT
from tfk8s_doctor.config.module import literal_text
from tfk8s_doctor.hcl.verify import syntax_fault
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.kube.views.cluster import ClusterView
from tfk8s_doctor.model.findings import Label
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.remedy.split import handover
from tfk8s_doctor.remedy.split.assets import AssetCollector, Assets
from tfk8s_doctor.remedy.split.backends import Backend
from tfk8s_doctor.remedy.split.blueprint import Blueprint
from tfk8s_doctor.remedy.split.bridges import Bridges
from tfk8s_doctor.remedy.split.contents import LayerContentsBuilder
from tfk8s_doctor.remedy.split.layering import find_layers, is_remote
from tfk8s_doctor.remedy.split.marks import Marks
from tfk8s_doctor.remedy.split.modules import LayerModules
from tfk8s_doctor.remedy.split.output import Output
from tfk8s_doctor.remedy.split.paths import LayerDir, relative
from tfk8s_doctor.remedy.split.races import races_in
from tfk8s_doctor.remedy.split.refusal import CannotSplit
from tfk8s_doctor.remedy.split.routes import Routes
from tfk8s_doctor.remedy.split.summary import Layer, Obstacle, Split, describe, layer_names
from tfk8s_doctor.remedy.split.uses import BlockRefs
from tfk8s_doctor.remedy.split.variables import Variables
from tfk8s_doctor.remedy.split.waits import FirstApply
from tfk8s_doctor.remedy.stages.planner import Check

_LOCK_FILE = ".terraform.lock.hcl"
_ABSOLUTE = re.compile(r"\babspath\((?!\s*path\.\w+\s*\))")


class Splitter:
    """`empty` is an empty cluster, and `asked` says that a real one was seen."""

    def __init__(
        self,
        inventory: Inventory,
        check: Check,
        options: Sequence[VariableOption],
        empty: ClusterView,
        asked: bool,
    ) -> None:
        self._inventory = inventory
        self._plan = plan = inventory.plan
        self._root = plan.root
        self._uses = BlockRefs(plan.graph)
        self._first_apply = FirstApply(inventory, check, empty, asked)
        self._variables = Variables(self._root, options)
        self._notes: dict[str, None] = {}
        world = plan.world
        unseen = world.state_unseen or (self._root.backend is not None and not world.state)
        self._has_state = True if world.state else None if unseen else False

    @property
    def secrets(self) -> set[str]:
        return self._inventory.secrets.texts | self._first_apply.secrets

    def split(self, folder: Path) -> tuple[Split, Output | None]:
        """There is no output where one layer is enough, or where something is in the way."""
        layers: list[Layer] = []
        try:
            blueprint = self._blueprint()
            layers = [describe(blueprint, layer) for layer in range(len(blueprint.names))]
            if len(layers) == 1:
                return Split((), (*self._notes, *blueprint.races.left)), None
            backend = Backend(self._root)
            layers = [replace(layer, state=backend.place(layer.name)) for layer in layers]
            output = self._output(blueprint, backend, folder)
        except CannotSplit as refusal:
            obstacle = Obstacle(refusal.message, refusal.span and Label(refusal.span, ""))
            return Split(tuple(layers), (), (obstacle,), self._has_state), None
        doubts = tuple(blueprint.races.left)
        return Split(tuple(layers), tuple(self._notes), (), self._has_state, doubts), output

    def _blueprint(self) -> Blueprint:
        applied, uses = self._first_apply.applied, self._uses
        layering = find_layers(self._first_apply, uses)
        for wait in layering.unmet:
            self._note(
                f"{wait.waiter} may need {wait.first} to be applied first ({wait.rule}), which no"
                " layers can arrange."
            )
        routes, names = Routes(layering), layer_names(layering)
        packer = LayerContentsBuilder(layering, routes, uses)
        contents = packer.pack(self._plan.world.state)
        for layer in range(layering.count):
            while (
                missing := self._variables.to_declare(
                    declared := self._declared(contents[layer].holders)
                )
                - declared
            ):
                for name in sorted(missing):
                    packer.need(f"var.{name}", layer)
        bridges = Bridges(layering, Marks(applied, self._plan, uses), names)
        bridges.build(contents)
        return Blueprint(layering, routes, uses, contents, bridges, names, races_in(layering))

    def _declared(self, holders: dict[str, None]) -> set[str]:
        return {name for name in self._root.tree.module.variables if f"var.{name}" in holders}

    def _output(self, blueprint: Blueprint, backend: Backend, folder: Path) -> Output:
        self._refuse_secret_keys(blueprint)
        root, output = self._root.directory.resolve(), Output(folder)
        sites = [LayerDir(root, folder / name, self._root.reader) for name in blueprint.names]
        collector = AssetCollector(
            blueprint, self._first_apply.applied, self.secrets, self._variables
        )
        gathered = collector.gather([site.layer for site in sites])
        for layer, (site, assets) in enumerate(zip(sites, gathered, strict=True)):
            modules = LayerModules(blueprint, layer, site, backend, self._variables.leading_out())
            links = self._variables.links(self._declared(blueprint.contents[layer].holders))
            output.files |= {site.layer / MARK_FILE: MARK_TEXT.encode()} | modules.files()
            output.modes[site.layer / MARK_FILE] = 0o666
            for path, originals in modules.originals.items():
                modes = (collector.mode_of(one.resolve(), output.files[path]) for one in originals)
                output.modes[path] = reduce(and_, modes, 0o666)
            output.links |= {site.layer / name: path for name, path in links.items()}
            if self._root.boundary.holds(root / _LOCK_FILE) and (
                lock := modules.requirements.lock_file(root / _LOCK_FILE, site.reader)
            ):
                output.files[site.layer / _LOCK_FILE] = lock
                mode = site.reader.status(root / _LOCK_FILE).st_mode
                output.modes[site.layer / _LOCK_FILE] = mode & 0o666
            for module, placement in modules.placements.items():
                if is_remote(module):
                    collector.add(assets, placement.was, placement.folder)
            output.copies |= assets.copies
            output.modes = {
                p: collector.mode_of(s) for p, s in assets.copies.items()
            } | output.modes
            output.links = assets.links | output.links
            self._notes |= dict.fromkeys(self._layer_notes(modules, assets))
        self._notes |= dict.fromkeys(self._general_notes(blueprint, backend))
        if self._has_state is not False:
            original, engine = relative(root, folder), self._root.engine
            script = handover.handover_script(
                blueprint.routes, blueprint.names, original, engine, self._root.workspace
            )
            output.files[folder / handover.NAME] = script.encode()
            output.modes[folder / handover.NAME] = 0o777
        self._check_syntax(output)
        return output

    def _check_syntax(self, output: Output) -> None:
        paths = {file.path for module in self._root.tree.walk() for file in module.module.files}
        originals = list(map(Path, sorted(paths)))
        for path, content in output.files.items():
            if fault := syntax_fault(path, content, originals, self._root.reader):
                raise CannotSplit(fault)

    def _refuse_secret_keys(self, blueprint: Blueprint) -> None:
        for name, keys in blueprint.layering.keys.items():
            if any("\n" in key and re.search(r"\bSecret\b", key) for key in keys):
                raise CannotSplit(
                    f"{name} has to be divided by its keys, but one of them is the whole text of a"
                    " Secret. Key it by kind and name.",
                    blueprint.layering.graph.nodes[name].span,
                )

    def _note(self, text: str) -> None:
        self._notes[text] = None

    def _layer_notes(self, modules: LayerModules, assets: Assets) -> Iterator[str]:
        root = self._root.directory.resolve()
        sources = [path for path in assets.links.values() if path.is_relative_to(root)]
        if kept := [os.path.relpath(path) for path in sources if self._root.reader.exists(path)]:
            yield (
                f"Links stand for {listed(kept)}: what may hold a secret, is ignored by git, is"
                " very large or is itself a link is not copied."
            )
        for module in modules.placements:
            if is_remote(module) and module.parent and not is_remote(module.parent):
                yield (
                    f"{module.name} cannot stay in one layer, so the layers hold parts of the"
                    " downloaded copy, which no longer follow its releases."
                )
        if modules.repointed and self._has_state is not False:
            yield (
                "Paths that lead out of the root were rewritten. A resource that records one, such"
                " as the release of a chart there, will show a change."
            )

    def _general_notes(self, blueprint: Blueprint, backend: Backend) -> Iterator[str]:
        if linked := self._variables.links(set(self._root.tree.module.variables)):
            yield (
                f"No value is copied: the layers link to {listed(list(map(str, linked)))} in the"
                " root, and take the same -var and -var-file options. Keep or move those files."
            )
        for (waiter, _), awaited in blueprint.races.added.items():
            yield f"{waiter} now has {listed(list(awaited))} in its depends_on, for its namespace."
        for module in self._root.tree.walk():
            if (
                module.call
                and module.is_local
                and not literal_text(module.call.body.expression("source"))
            ):
                yield f"The layers hold {module.name} only from {module.source}, its source today."
        yield from backend.notes(blueprint.names)
        if backend.type in ("cloud", "remote"):
            yield (
                "Each layer has a new workspace: give it the old one's variables, and let later"
                " layers read its state. terraform.workspace may now have another value."
            )
        if unmarked := list(blueprint.bridges.unmarked):
            yield (
                f"{listed(unmarked)} may hold a secret, but is read without sensitive(), since it"
                " reaches a for_each, an import or an output that is not sensitive."
            )
        for use in (use for contents in blueprint.contents for use in contents.short_lived):
            yield (
                f"{use.target} hands on a credential that may expire in the state: read it again"
                " in the layer that uses it."
            )
        files = self._root.tree.module.files
        settings = (block for file in files for block in file.body.blocks_of("terraform"))
        if any(block.body.blocks_of("encryption") for block in settings):
            yield "The state is encrypted: add remote_state_data_sources to each encryption block."
        paths = {file.path for module in self._root.tree.walk() for file in module.module.files}
        if self._has_state is not False and any(
            _ABSOLUTE.search(self._root.reader.read_text(Path(p))) for p in paths
        ):
            yield "abspath() of a file gives another value in a layer, which may show as a change."
