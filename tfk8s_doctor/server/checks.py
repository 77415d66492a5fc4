"""Runs the checks beside the conversation, one at a time. A later edit cancels an earlier check."""

from __future__ import annotations

import asyncio
import gc
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from tfk8s_doctor.engine.editor.problems import Problem
from tfk8s_doctor.engine.editor.project import Project
from tfk8s_doctor.engine.failures import EXPECTED, failure_of
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.system.memory import Cancelled

T = TypeVar("T")
_STACK_BYTES = 64 << 20  # evaluation recurses deeply, and a thread's stack is small on macOS
_SECONDS_BETWEEN_LOOKS = 1.5
_MOST_UNCOLLECTED = 10  # checks


class Checks:
    def __init__(self, publish: Callable[[Project, list[Problem]], None]) -> None:
        threading.stack_size(_STACK_BYTES)
        self.projects: dict[Path, Project] = {}  # by their top folder
        self._publish = publish
        self._uncollected = 0
        self._worker = ThreadPoolExecutor(1)
        self._texts: dict[Project, Mapping[Path, str]] = {}
        self._latest: dict[Project, asyncio.Task[None]] = {}

    def start(self, top: Path, texts: Mapping[Path, str]) -> None:
        """`texts` holds all the files that are open below `top`."""
        project = self.projects.setdefault(top, Project(top))
        self._texts[project] = texts = dict(texts)
        self._latest[project] = asyncio.create_task(self._check(project, texts))

    async def _check(self, project: Project, texts: Mapping[Path, str]) -> None:
        def is_outdated() -> bool:
            return self._texts.get(project) is not texts

        def check() -> list[Problem]:
            if is_outdated() or not texts:
                return []
            self._collect(_MOST_UNCOLLECTED)
            self._uncollected += 1
            try:
                return project.check(texts, is_outdated)
            except EXPECTED as error:  # silence would pass for no findings
                return [Problem(Span(str(p)), "error", failure_of(error).message) for p in texts]

        with suppress(Cancelled):
            problems = await self.in_turn(check)
            if is_outdated():
                return
            self._publish(project, problems)
            if not texts:
                del self.projects[project.top], self._texts[project], self._latest[project]

    def _collect(self, fewest: int) -> None:
        """A plan is full of cycles. Freeing it is slow, and so waits for a pause if one comes."""
        if self._uncollected >= fewest:
            self._uncollected = 0
            gc.collect()

    async def in_turn(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._worker.submit(work))

    async def finished(self, project: Project) -> None:
        """Returns once the latest text has been checked."""
        while (task := self._latest.get(project)) and not task.done():
            await asyncio.wait([task])

    async def follow_disk(self) -> None:
        """Few editors report changes on disk, and none reports a commit."""
        while True:
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
            if all(task.done() for task in self._latest.values()):
                await self.in_turn(lambda: self._collect(1))
            for project, task in list(self._latest.items()):
                has_changed = task.done() and await self.in_turn(project.has_changed_on_disk)
                if has_changed and self._latest.get(project) is task:
                    self.start(project.top, self._texts[project])

    def stop(self) -> None:
        self._texts.clear()
        self._worker.shutdown()
