"""One repository that is open in an editor, and what its last check saw."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import chdir, suppress
from pathlib import Path

from tfk8s_doctor.config.engine import CONFIGURATION_SUFFIXES, VARIABLE_FILES
from tfk8s_doctor.config.git import Git
from tfk8s_doctor.engine.editor.hover import Hover, hover
from tfk8s_doctor.engine.editor.mending import Mended, mended
from tfk8s_doctor.engine.editor.outline import HCL_SUFFIXES
from tfk8s_doctor.engine.editor.problems import Problem, Problems
from tfk8s_doctor.engine.entry import check
from tfk8s_doctor.engine.failures import EXPECTED, failure_of
from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.engine.progress import Progress
from tfk8s_doctor.engine.result import Result, RootResult
from tfk8s_doctor.engine.root_check import RootCheck
from tfk8s_doctor.hcl.files import remembered_tree
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.system.boundary import real_path, repository_of
from tfk8s_doctor.system.memory import Memory
from tfk8s_doctor.system.reader import Reader

_OPTIONS = Options(no_cache=True)  # or each keystroke would leave a tree on disk
_MOST_ROUNDS = 4  # each finds one more block with which a root cannot be read


class _Checked(Progress):
    def __init__(self) -> None:
        self.inventories: list[Inventory] = []

    def checked(self, check: RootCheck) -> None:
        self.inventories.append(check.inventory)


class Project:
    """Paths are absolute, with their links resolved. Only one thread may check."""

    def __init__(self, top: Path) -> None:
        self.top = top
        self.files: dict[Path, Mended] = {}  # the open ones, as they were checked
        self._users: dict[Path, list[Inventory]] = {}
        self._memory = Memory()
        self._readable: dict[Path, str] = {}  # the last text with which the roots could be read
        self._head: str | None = None

    def roots_using(self, path: Path) -> list[Inventory]:
        return self._users.get(path, [])

    def completes(self, path: Path) -> bool:
        """YAML that no root reads is left to other servers."""
        return path.suffix in HCL_SUFFIXES or bool(self.roots_using(path))

    def hover(self, path: Path, text: str, offset: int, place: Span) -> Hover | None:
        if path not in self.files or not self.completes(path):
            return None
        line = self.files[path].checked_line(place.line)
        checked = place._replace(line=line, end_line=line) if line else None
        with suppress(InputError):  # a value that no rule needs may be past a limit
            return hover(self.roots_using(path), path, text, offset, checked)
        return None

    def has_changed_on_disk(self) -> bool:
        return self._memory.disk_has_changed() or self._commit() != self._head

    def check(self, texts: Mapping[Path, str], is_cancelled: Callable[[], bool]) -> list[Problem]:
        """What the hook would find in the roots that use the open files. Raises Cancelled."""
        self._memory.begin(is_cancelled)
        self._head = self._commit()
        self._memory.keep((Git(self.top), "HEAD"), self._head)
        refused: dict[Path, list[tuple[Span, str]]] = {path: [] for path in texts}
        with chdir(self.top):  # a result's paths are relative to it
            for _ in range(_MOST_ROUNDS):
                files = {path: self._mended(path, texts[path], refused[path]) for path in texts}
                overlay = {p: file.text.encode(errors="replace") for p, file in files.items()}
                result, roots = self._result(overlay)
                problems = Problems(files, Reader(overlay), roots)
                if not (faults := self._faults_in_blocks(result, problems, refused)):
                    break
                for span, message in faults:
                    refused[Path(span.path)].append((span, message))
            found = list(dict.fromkeys(problems.of(result)))
        self._memory.finish(self.top)
        has_failed = any(root.failure for root in result.roots)
        self._users = {
            path: [root for root in roots if _uses(root, path)]
            or (self.roots_using(path) if has_failed else [])
            for path in texts
        }
        kept = self._readable if has_failed else {path: files[path].text for path in files}
        self._readable, self.files = {path: kept[path] for path in kept if path in files}, files
        return found

    def _commit(self) -> str | None:
        with suppress(InputError):
            return Git(self.top).commit("HEAD") if repository_of(self.top) else None
        return None

    def _mended(self, path: Path, text: str, refused: list[tuple[Span, str]]) -> Mended:
        if not path.name.endswith((*CONFIGURATION_SUFFIXES, *VARIABLE_FILES, "terragrunt.hcl")):
            return Mended(text)
        with suppress(InputError):
            if not refused:
                remembered_tree(text, str(path), self._memory)
                return Mended(text)
        earlier, reader = self._readable.get(path, ""), Reader()
        with suppress(InputError):
            earlier = earlier or reader.read_text(path)
        return mended(text, str(path), earlier, refused)

    def _result(self, overlay: dict[Path, bytes]) -> tuple[Result, list[Inventory]]:
        seen, paths = _Checked(), list(map(str, overlay))
        try:
            result = check(
                paths, _OPTIONS, overlay, progress=seen, as_commit=True, memory=self._memory
            )
        except EXPECTED as error:
            result = Result((RootResult(".", failure_of(error)),))
        return result, seen.inventories

    def _faults_in_blocks(
        self, result: Result, problems: Problems, known: Mapping[Path, list[tuple[Span, str]]]
    ) -> set[tuple[Span, str]]:
        """Such as a `module` block that has no source yet."""
        found = set()
        for failure in (root.failure for root in result.roots):
            span = failure and failure.where and problems.place(failure.where.span)
            if failure and span and span.path.endswith((".tf", ".tofu")):
                fault = span, failure.message
                if fault not in known.get(Path(span.path), [fault]):
                    found.add(fault)
        return found


def _uses(root: Inventory, path: Path) -> bool:
    if path in root.plan.root.files.touched:
        return True
    folders = {node.module.directory for node in root.plan.root.tree.walk()}
    is_configuration = path.name.endswith((*CONFIGURATION_SUFFIXES, *VARIABLE_FILES))
    return is_configuration and path.parent in map(real_path, folders)
