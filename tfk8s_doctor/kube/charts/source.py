"""The files of a chart, from a folder or an archive, with those of its subcharts."""

from __future__ import annotations

import io
import os
import posixpath
from collections.abc import Callable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from tfk8s_doctor.kube.charts.doubt import without_markers
from tfk8s_doctor.kube.charts.values import NO_VALUES, parse_values
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.lang.values import Map, String, Value, to_python
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.span import LineMap, Span

MOST_FILES = 20_000  # in a chart and all its subcharts
MOST_UNPACKED_BYTES = 100 * 1024 * 1024  # likewise; Helm's own limit
DEEPEST_FOLDER = 32


class UnreadableError(Exception):
    """A part of a chart is broken, past a limit or outside the checked tree."""


@fast_dataclass(frozen=False)
class ReadBudget:
    files: int = MOST_FILES
    size: int = MOST_UNPACKED_BYTES

    def spend(self, files: int = 0, size: int = 0) -> None:
        self.files -= files
        self.size -= size
        if self.files < 0 or self.size < 0:
            raise UnreadableError


@fast_dataclass
class ChartFile:
    read: Callable[[], bytes]
    path: str  # what a report shows: the file, or the archive that holds it
    packed: bool = False

    @cached_property
    def text(self) -> str:
        text = self.read().decode("utf-8-sig", "replace")
        return without_markers(text.replace("\r\n", "\n"))

    def span(self, line: int) -> Span:
        return Span(self.path) if self.packed else Span(self.path, line, 1, line, 1)


@fast_dataclass(eq=False)
class ChartSource:
    files: Mapping[str, ChartFile]  # by path inside the chart
    allowance: ReadBudget

    @cached_property
    def metadata(self) -> dict[str, Any]:
        """Chart.yaml, with the dependencies that an older chart keeps in requirements.yaml."""
        chart, older = self._yaml("Chart.yaml"), self._yaml("requirements.yaml")
        if not isinstance(chart, Map) or not isinstance(older, Map):
            raise UnreadableError
        return {**to_python(older), **to_python(chart)}

    @property
    def name(self) -> str:
        return str(self.metadata.get("name", ""))

    @cached_property
    def defaults(self) -> Value:
        return self._yaml("values.yaml")

    @cached_property
    def subcharts(self) -> list[ChartSource | None]:
        """None for one that cannot be read."""
        groups: dict[str, dict[str, ChartFile]] = {}
        for path, file in self.under("charts").items():
            entry, _, inner = path.removeprefix("charts/").partition("/")
            if not entry.startswith(("_", ".")) and (inner or entry.endswith(".tgz")):
                groups.setdefault(entry, {})[inner] = file
        return [self._subchart(files) for files in groups.values()]

    @property
    def missing_subcharts(self) -> tuple[str, ...]:
        """The dependencies that Helm surely does not find, whether or not they are enabled."""
        listed = self.metadata.get("dependencies")
        if not isinstance(listed, list) or None in self.subcharts:
            return ()
        held = {subchart.name for subchart in self.subcharts if subchart}
        names = (one.get("name") for one in listed if isinstance(one, dict))
        return tuple(dict.fromkeys(n for n in names if isinstance(n, str) and n not in held))

    def under(self, folder: str) -> dict[str, ChartFile]:
        return {path: file for path, file in self.files.items() if path.startswith(f"{folder}/")}

    def _subchart(self, files: dict[str, ChartFile]) -> ChartSource | None:
        try:
            if "" in files:
                files = _unpack(files[""], self.allowance)
            source = ChartSource(files, self.allowance)
            return source if source.name else None
        except UnreadableError:
            return None

    def _yaml(self, name: str) -> Value:
        if (file := self.files.get(name)) is None:
            return NO_VALUES
        return parse_values(String(file.text, None if file.packed else LineMap(file.path)))


def load(path: Path, files: Files) -> ChartSource | None:
    """None if there is no chart. Files of a folder are read only when they are needed."""
    allowance = ReadBudget()
    if files.exists(path / "Chart.yaml"):
        rules = []
        if files.exists(path / ".helmignore"):
            rules = _on_disk(path / ".helmignore", files, allowance).text.splitlines()
        ignore = partial(_is_ignored, [rule.strip() for rule in rules] + ["templates/.?*"])
        return ChartSource(dict(_walk(path, "", files, ignore, allowance)), allowance)
    if files.exists(path) and path.name.endswith((".tgz", ".tar.gz")):
        return ChartSource(_unpack(_on_disk(path, files, allowance), allowance), allowance)
    return None


def from_archive(content: bytes) -> ChartSource:
    """Raises UnreadableError."""
    allowance = ReadBudget()
    return ChartSource(_unpack(ChartFile(partial(bytes, content), ""), allowance), allowance)


def _on_disk(path: Path, files: Files, allowance: ReadBudget) -> ChartFile:
    def read() -> bytes:
        allowance.spend()
        try:
            content = files.read_bytes(path)
        except EvalError:
            raise UnreadableError from None
        allowance.spend(size=len(content))
        return content

    return ChartFile(read, str(path))


def _walk(
    folder: Path,
    prefix: str,
    files: Files,
    ignore: Callable[[str, bool], bool],
    allowance: ReadBudget,
) -> Iterator[tuple[str, ChartFile]]:
    """Follows symbolic links, as Helm does. One that leaves the tree is a file we cannot read."""
    real = files.locate(folder)
    if real is None or prefix.count("/") > DEEPEST_FOLDER:
        raise UnreadableError
    entries = [real / name for name in files.listing(real)]
    if not (entries or files.reader.permits(real, os.R_OK)):
        raise UnreadableError
    allowance.spend(files=len(entries))
    for entry in entries:
        name, is_folder = prefix + entry.name, files.is_folder(entry)
        if ignore(name, is_folder) or entry.name in (".git", ".terraform"):
            continue
        if is_folder:
            yield from _walk(entry, f"{name}/", files, ignore, allowance)
        elif files.locate(entry) is None and not entry.suffix:
            # It may be a whole folder.
            yield f"{name}/Chart.yaml", _on_disk(entry, files, allowance)
        else:
            yield name, _on_disk(entry, files, allowance)


def _is_ignored(rules: list[str], path: str, is_folder: bool) -> bool:
    """.helmignore. Unlike in .gitignore, a rule with ! ignores all that it does not match."""
    for rule in rules:
        negated, pattern = rule.startswith("!"), rule.removeprefix("!")
        if not pattern or rule.startswith("#"):
            continue
        steps = pattern.strip("/").replace("[^", "[!").split("/")
        names = path.split("/") if "/" in pattern.rstrip("/") else path.split("/")[-1:]
        matches = (
            (is_folder or not pattern.endswith("/"))
            and len(steps) == len(names)
            and all(map(fnmatchcase, names, steps))
        )
        if matches != negated:
            return True
    return False


def member_name(path: str) -> str:
    """What Helm makes of a path below an archive's top folder. Raises UnreadableError."""
    name = posixpath.normpath(path.replace("\\", "/"))
    if "\0" in name or name.partition("/")[0] in ("", ".", ".."):
        raise UnreadableError
    return name


def _unpack(archive: ChartFile, allowance: ReadBudget) -> dict[str, ChartFile]:
    """In memory, so no name in the archive reaches the disk."""
    import tarfile
    import zlib

    files = {}
    try:
        inflate = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
        content = inflate.decompress(archive.read(), max(allowance.size, 0) + 1)
        allowance.spend(size=len(content))
        with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as tar:
            for member in tar:
                allowance.spend(files=1)
                name = member.name.replace("\\", "/").removeprefix("./").partition("/")[2]
                if member.isfile() and not member.issparse() and name:
                    data = content[member.offset_data : member.offset_data + member.size]
                    file = ChartFile(partial(bytes, data), archive.path, packed=True)
                    files[member_name(name)] = file
    except (tarfile.TarError, zlib.error, ValueError, OverflowError):
        raise UnreadableError from None
    if "Chart.yaml" not in files:
        raise UnreadableError
    return dict(sorted(files.items()))
