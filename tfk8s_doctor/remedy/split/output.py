"""Puts the layers on disk: all of them or nothing, and only where nothing else is."""

from __future__ import annotations

import os
import shutil
from dataclasses import field
from pathlib import Path

from tfk8s_doctor.config.root import Root
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.system.atomic import drafted, refuse_link_out


@fast_dataclass(frozen=False)
class Output:
    """By absolute paths below `folder`. Where a path is in two tables, the first counts."""

    folder: Path
    files: dict[Path, bytes] = field(default_factory=dict)
    links: dict[Path, Path] = field(default_factory=dict)
    copies: dict[Path, Path] = field(default_factory=dict)
    modes: dict[Path, int] = field(default_factory=dict)  # of files and copies, before the umask

    def write(self) -> None:
        with drafted(self.folder) as draft:
            draft.mkdir(parents=True)
            self._fill(draft)

    def _fill(self, draft: Path) -> None:
        def place(path: Path) -> Path:
            inside = draft / path.relative_to(self.folder)
            inside.parent.mkdir(parents=True, exist_ok=True)
            return inside

        def created(path: Path) -> Path:
            place(path).touch(self.modes[path], exist_ok=False)
            return place(path)

        for path, content in self.files.items():
            created(path).write_bytes(content)
        for path, source in self.copies.items():
            if path not in self.files and path not in self.links:
                shutil.copyfile(source, created(path))
        # Links come last, and none below another, so that nothing is written through one.
        for path, source in sorted(self.links.items()):
            inner = (draft / parent for parent in path.relative_to(self.folder).parents)
            if not any(folder.is_symlink() for folder in inner) and not place(path).exists():
                place(path).symlink_to(os.path.relpath(source, path.parent))


def check_destination(name: str, root: Root) -> Path:
    """The folder, with links resolved. Call it once the root is evaluated."""
    refuse_link_out(Path(name), [root.directory])
    folder = Path(os.path.realpath(name))
    if folder.exists() and not folder.is_dir():
        raise InputError(f"--out {name}: this is not a folder")
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"--out {name}: this folder is not empty")
    modules = {m.module.directory.resolve() for m in root.tree.walk() if not m.unread}
    sources = (Path(file.path) for module in root.tree.walk() for file in module.module.files)
    searches_deep = any("**" in root.reader.read_text(path) for path in sources)
    for place in (folder, *folder.parents):
        is_searched = place in root.files.globbed and (searches_deep or place == folder)
        is_chart = root.reader.is_file(place / "Chart.yaml") and not any(
            module.is_relative_to(place) for module in modules
        )
        if is_searched or is_chart or place == root.data_dir.resolve():
            raise InputError(
                f"--out {name}: the root reads all of {os.path.relpath(place)}, so writing there"
                " would change the source"
            )
    return folder
