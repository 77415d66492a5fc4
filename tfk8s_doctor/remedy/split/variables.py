"""Each layer takes its variables as the root did: from the same files, and the same options.

No value is copied. So no secret is, and the layers serve every environment that the root served.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from tfk8s_doctor.config.discovery import is_entered
from tfk8s_doctor.config.engine import VARIABLE_FILES, configuration_names
from tfk8s_doctor.config.inputs import (
    VariableOption,
    automatic_files,
    read_variable_file,
    variable_files,
)
from tfk8s_doctor.config.root import Root
from tfk8s_doctor.lang.values import String, Value, walk
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_dataclass import fast_dataclass


@fast_dataclass
class VariableFile:
    path: Path
    values: Mapping[str, Value] | None  # of the root's variables; None if it is encrypted
    is_automatic: bool


class Variables:
    def __init__(self, root: Root, options: Sequence[VariableOption]) -> None:
        self._root = root
        self._declared = root.tree.module.variables
        sources = variable_files(root.directory, options, root.directory, root.reader)
        names = (source.partition("=")[0] for source in sources if isinstance(source, str))
        self._by_option = set(names) & self._declared.keys()
        automatic = automatic_files(root.directory, root.reader)
        given = (source for source in sources if isinstance(source, Path))
        paths = dict.fromkeys([*given, *_files_below(root)])
        self.files = [file for path in paths for file in self._read(path, path in automatic)]

    def to_declare(self, needed: set[str]) -> set[str]:
        """Terraform refuses a `-var` that a layer lacks, and warns of what a file sets in vain."""
        return self._by_option.union(*(file.values or () for file in self._used_by(needed)))

    def links(self, needed: set[str]) -> dict[Path, Path]:
        """The original files, by their paths in a layer. Others are reached where they are."""
        directory = self._root.directory
        return {
            file.path.relative_to(directory): file.path.resolve()
            for file in self._used_by(needed)
            if file.path.is_relative_to(directory)
        }

    def texts(self, name: str) -> Iterator[str]:
        """The strings that a variable holds in any environment."""
        given = [self._root.inputs, *(file.values or {} for file in self.files)]
        for value in (values[name] for values in given if name in values):
            yield from (part.text for _, part in walk(value) if isinstance(part, String))

    def leading_out(self) -> list[str]:
        """The variables that hold a relative path to something outside the root."""
        directory, reader = self._root.directory, self._root.reader
        return [
            name
            for name in self._declared
            if any(t.startswith("../") and reader.exists(directory / t) for t in self.texts(name))
        ]

    def _used_by(self, needed: set[str]) -> Iterator[VariableFile]:
        """One command must serve all layers, so each has every file that an option may name."""
        for file in self.files:
            if not file.is_automatic or file.values is None or needed & file.values.keys():
                yield file

    def _read(self, path: Path, is_automatic: bool) -> Iterator[VariableFile]:
        with suppress(InputError):  # such as an example with placeholders
            values = read_variable_file(path, self._root.reader)
            own = values and {name: values[name] for name in values if name in self._declared}
            yield VariableFile(path, own, is_automatic)


def _files_below(root: Root) -> Iterator[Path]:
    def enters(folder: Path) -> bool:
        return is_entered(folder) and not configuration_names(folder, root.reader)

    for folder, names in root.reader.walk(root.directory, enters):
        paths = (folder / name for name in names if name.endswith(VARIABLE_FILES))
        yield from filter(root.boundary.holds, paths)
