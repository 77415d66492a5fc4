"""A unit's `dependency` and `dependencies` blocks."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from tfk8s_doctor.config.terragrunt import UNIT_FILE
from tfk8s_doctor.hcl.syntax import Block
from tfk8s_doctor.lang.outputs import Outputs
from tfk8s_doctor.lang.values import FALSE, NULL, TRUE, Map, Null, Seq, String, Value, opaque_from
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.system.boundary import absolute

if TYPE_CHECKING:
    from tfk8s_doctor.config.terragrunt.configuration import Configuration


def folders(unit: Configuration) -> Iterator[tuple[Path, Span]]:
    """Those of the units that are applied first, each with the block that names it."""
    for layer in unit.layers:
        paths = [
            (_argument(layer, block, "config_path"), block)
            for block in layer.file.body.blocks_of("dependency")
            if _argument(layer, block, "enabled") != FALSE
        ]
        for block in layer.file.body.blocks_of("dependencies"):
            listed = _argument(layer, block, "paths")
            paths += ((path, block) for path in (listed.items if isinstance(listed, Seq) else ()))
        yield from ((_folder(layer, p), b.header) for p, b in paths if isinstance(p, String))


def outputs(file: Configuration, name: str) -> Map | None:
    """None where Terragrunt may not read them, or we cannot."""
    unit_files = file.unit_files
    if unit_files.outputs_of is None:
        return None
    own = unit_files.configurations.get((file.directory / UNIT_FILE, file.directory), file)
    blocks = [
        (layer, block)
        for layer in dict.fromkeys([file, own] if own is not file else file.layers)
        for block in layer.file.body.blocks_of("dependency")
        if block.labels == (name,)
    ]

    def merged(argument: str) -> Value:
        values = (_argument(layer, block, argument) for layer, block in reversed(blocks))
        return next((value for value in values if not isinstance(value, Null)), NULL)

    path, mocks = merged("config_path"), merged("mock_outputs")
    is_read = merged("enabled") in (NULL, TRUE) and merged("skip_outputs") in (NULL, FALSE)
    if not (is_read and isinstance(path, String) and isinstance(mocks, Null | Map)):
        return None
    real = unit_files.outputs_of(_folder(file, path))
    if not isinstance(real, Map) or not isinstance(real.entries, Outputs):
        return None
    # A mock may stand in for an output that is missing, depending on the command.
    names = mocks.entries if isinstance(mocks, Map) else ()
    return Map(real.entries.with_defaults({n: opaque_from("mock", path, String(n)) for n in names}))


def _argument(layer: Configuration, block: Block, name: str) -> Value:
    expression = block.body.expression(name)
    return layer.evaluate(expression) if expression else NULL


def _folder(layer: Configuration, path: String) -> Path:
    named = absolute(layer.directory / path.text.replace("\0", ""))
    layer.files.reader.looks_at(named, "links")
    return named.parent if named.suffix == ".hcl" else named
