"""The built-in objects of a template that have methods: .Files and .Capabilities."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from tfk8s_doctor.kube.charts.source import ChartFile
from tfk8s_doctor.kube.charts.template_data import UNDECIDED, is_undecided
from tfk8s_doctor.kube.objects import CRD

MOST_GLOB_ALTERNATIVES = 64


class Methods:
    def member(self, name: str, arguments: Sequence[Any]) -> Any:
        raise NotImplementedError


class Capabilities(Methods):
    """Of the cluster we know only that it serves CRDs."""

    def member(self, name: str, arguments: Sequence[Any]) -> Any:
        if name == "APIVersions":
            return self
        served = ([CRD.api_version], [f"{CRD.api_version}/{CRD.kind}"], ["v1"])
        return True if name == "Has" and list(arguments) in served else UNDECIDED


class FileSet(Methods):
    def __init__(self, files: Mapping[str, ChartFile]) -> None:
        self.files = files

    def __bool__(self) -> bool:
        return bool(self.files)

    def entries(self) -> list[tuple[str, str]]:
        return [(path, self.files[path].text) for path in sorted(self.files)]

    def member(self, name: str, arguments: Sequence[Any]) -> Any:
        if len(arguments) != 1 or not isinstance(arguments[0], str) or is_undecided(arguments[0]):
            return UNDECIDED
        if name == "Glob":
            return self._glob(arguments[0])
        if name not in ("Get", "GetBytes", "Lines"):
            return UNDECIDED
        text = self.files[arguments[0]].text if arguments[0] in self.files else ""
        return text.splitlines() if name == "Lines" else text

    def _glob(self, pattern: str) -> Any:
        patterns = [pattern]
        while patterns and (braces := re.search(r"\{([^{}]*)\}", patterns[0])):
            choices = braces[1].split(",")
            patterns = [p.replace(braces[0], choice, 1) for p in patterns for choice in choices]
            if len(patterns) > MOST_GLOB_ALTERNATIVES:
                return UNDECIDED
        return FileSet(
            {
                path: file
                for path, file in self.files.items()
                if any(_matches(path, alternative) for alternative in patterns)
            }
        )


def _matches(path: str, pattern: str) -> bool:
    """Only `**` crosses a slash."""
    if not fnmatchcase(path, pattern):
        return False
    head, crosses, _ = pattern.partition("**")
    if not crosses:
        return path.count("/") == pattern.count("/")
    return all(map(fnmatchcase, path.split("/"), head.split("/")[:-1]))
