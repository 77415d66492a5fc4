"""The folders that a check may read. The checked tree may be a stranger's pull request."""

from __future__ import annotations

import os
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.span import Span

_TERRAFORM_FILES = (".tf", ".tofu", ".tfvars", ".terraform.lock.hcl")
_MOST_STEPS = 100_000  # more than in any path that a system would follow
_real_folders: dict[str, str] = {}


def absolute(path: str | Path) -> Path:
    """Without following links, so that reports name the path that the user knows."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def real_path(path: str | Path, follow: bool = True) -> Path:
    """With links resolved; without `follow`, all but the last. It need not exist."""
    return Path(os.devnull if "\0" in str(path) else real_name(str(path), follow))


def real_name(path: str, follow: bool = True) -> str:
    """As `os.path.realpath`, which would look at each of the folders above it again."""
    folder, name = os.path.split(path if os.path.isabs(path) else Path.cwd() / path)  # noqa: PTH117
    if name in ("", ".", ".."):
        return os.path.realpath(path)
    if (real := _real_folders.get(folder)) is None:
        real = os.path.realpath(folder)
        if os.path.isdir(real):  # noqa: PTH112 (one that is yet to come may come as a link)
            _real_folders[folder] = real
    path = os.path.join(real, name)  # noqa: PTH118
    return os.path.realpath(path) if follow and os.path.islink(path) else path  # noqa: PTH114


def forget_real_folders() -> None:
    """Before each run, since links may have changed."""
    _real_folders.clear()


def relative(path: str | Path) -> str:
    """As reports give it: from the working directory, with forward slashes."""
    return os.path.relpath(path).replace(os.sep, "/")


def folder_above(paths: Iterable[str]) -> str:
    """The nearest that is or holds each of them, as reports give it."""
    return relative(os.path.commonpath([absolute(path) for path in paths]))


def repository_of(directory: Path) -> Path | None:
    above = chain([directory], directory.parents)
    return next((d for d in above if os.path.exists(f"{d}/.git")), None)  # noqa: PTH110


def _holds_home(folder: Path) -> bool:
    """Such a folder is no project, even if the user stands in it."""
    home = Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111 (it never raises)
    return folder == Path(folder.anchor) or home.is_relative_to(folder)


def link_leading_out(path: Path, checked: Iterable[Path]) -> Path | None:
    """A link on the way to `path` that leaves its repository, or the tree of a checked root."""
    here, steps = Path(), list(reversed((Path.cwd() / path).parts))
    for _ in range(_MOST_STEPS):
        if not steps:
            break
        folder, here = here, Path(os.path.normpath(here / steps.pop()))
        if not here.is_symlink():
            continue
        repository = repository_of(folder)
        around = [repository] if repository else _trees(checked)
        trees = tuple(one for one in around if here.is_relative_to(one) and not _holds_home(one))
        if trees and not Boundary(trees, bool(repository)).holds(here):
            return here
        steps += reversed(here.readlink().parts)
        here = folder
    return None


def _trees(roots: Iterable[Path]) -> list[Path]:
    real = [root.resolve() for root in roots]
    common = [Path(os.path.commonpath(real))] if real else []
    return [folder for root in real for folder in Boundary.around(root, common).folders]


@fast_dataclass
class Boundary:
    folders: tuple[Path, ...]  # with links resolved
    # Outside git nothing marks the project's edge, so a module in `../` is taken to be part of it.
    is_repository: bool

    @classmethod
    def around(cls, directory: Path, named: Iterable[Path] = ()) -> Boundary:
        """For a root, found under one of the `named` folders."""
        real = real_path(directory)
        if repository := repository_of(real):
            return cls((repository,), True)
        candidates = [folder.resolve() for folder in (*named, Path.cwd())]
        above = [f for f in candidates if real.is_relative_to(f) and not _holds_home(f)]
        return cls((real, *above), False)

    def holds(self, path: Path) -> bool:
        return "\0" not in str(path) and self.holds_real(real_name(str(path)))

    def holds_real(self, real: str | Path) -> bool:
        """For a path whose links are resolved."""
        path = os.path.normcase(f"{real}{os.sep}")
        for folder in self.folders:
            top = os.path.normcase(folder).rstrip(os.sep) + os.sep
            # A checkout in CI keeps its access token in .git/config.
            if path.startswith(top) and ".git" not in path[len(top) :].split(os.sep):  # noqa: PTH206
                return True
        return False

    def refuse_escape(self, path: Path) -> None:
        """Outside git, a link may lead to another Terraform file: roots often share one."""
        if not path.is_symlink() or self.holds(path):
            return
        name = Path(os.path.realpath(path)).name.removesuffix(".json")
        if self.is_repository or not name.endswith(_TERRAFORM_FILES):
            edge = "repository" if self.is_repository else "checked folder"
            raise InputError(f"this link leads out of the {edge}", Span(str(path)))

    def including(self, directory: Path) -> Boundary:
        if self.holds(directory):
            return self
        return Boundary((*self.folders, directory.resolve()), self.is_repository)
