"""The modules that are components of a Terraform Stack."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from tfk8s_doctor.config.engine import stack_files
from tfk8s_doctor.config.loader import Loader
from tfk8s_doctor.config.module import literal_text
from tfk8s_doctor.config.tree import local_source
from tfk8s_doctor.hcl.syntax import File
from tfk8s_doctor.system.boundary import Boundary


def components_of(folders: Iterable[Path], tops: Iterable[Path], loader: Loader) -> set[Path]:
    """The real folders, for the stacks in `folders` and in the project above each of `tops`."""
    stacks = {folder: Boundary.around(folder, [folder]) for folder in folders}
    for top in tops:
        boundary = Boundary.around(top, [top])
        stacks |= dict.fromkeys(filter(boundary.holds, top.parents), boundary)
    components, reader = set(), loader.reader
    for folder, boundary in stacks.items():
        for path in filter(boundary.holds, (folder / name for name in stack_files(folder, reader))):
            file = loader.parsed(path)
            for block in file.body.blocks_of("component") if isinstance(file, File) else ():
                if source := local_source(folder, literal_text(block.body.expression("source"))):
                    components.add(source.resolve())
    return components
