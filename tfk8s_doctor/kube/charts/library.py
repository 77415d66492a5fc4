"""The named templates of a release, and which of its template files are worth rendering."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from tfk8s_doctor.kube.charts.dependencies import Member
from tfk8s_doctor.kube.charts.source import ChartFile, UnreadableError
from tfk8s_doctor.kube.charts.template_syntax import Node, ParsedTemplate, TemplateError
from tfk8s_doctor.kube.objects import CRD

_DEFINE = re.compile(r'\{\{-?\s*(?:define|block)\s+"([^"\n]*+)"')
_OTHER_KIND = re.compile(r"\nkind: *+[\"']?+(?!Namespace\b|List\b)\w+[\"']? *$", re.MULTILINE)
_WANTED_KIND = re.compile(r"kind: *+[\"']?+(?:Namespace|List)\b")
_INCLUDE = re.compile(r'(?:include|template)\s++"([^"\n]*+)"')
_CHANGES_VALUES = re.compile(r'(?:set|[mM]erge(?:Overwrite)?) ++(?:\$?\.Values|[$.] ++"Values")')


class Library:
    def __init__(
        self, members: Sequence[Member], parsed: Callable[[ChartFile], ParsedTemplate]
    ) -> None:
        """A definition in an earlier member hides one in a later, as a parent's does in Helm."""
        self._parsed = parsed
        self._files: dict[str, ChartFile] = {}
        self._definers: dict[str, ChartFile] = {}
        self._telling: set[str] = set()  # the definitions that make a template worth rendering
        for member in members:
            for path, file in member.source.under("templates").items() if member.source else ():
                self._files.setdefault(f"{member.name}/{path}", file)
                with suppress(UnreadableError):
                    self._index(file)

    def _index(self, file: ChartFile) -> None:
        _, *pieces = _DEFINE.split(file.text)
        for name, text in zip(pieces[::2], pieces[1::2], strict=True):
            self._definers.setdefault(name, file)
            if _is_telling(text):
                self._telling.add(name)

    def definition(self, name: str) -> Sequence[Node] | None:
        with suppress(TemplateError):
            if name in self._definers:
                return self._parsed(self._definers[name]).definitions.get(name)
            if name in self._files:
                return self._parsed(self._files[name]).body
        return None

    def matters(self, path: str, file: ChartFile) -> bool:
        """False for a partial, and where each document spells out a kind that we do not seek."""
        name = path.rpartition("/")[2]
        if name.startswith("_") or name == "NOTES.txt":
            return False
        text = "\n" + file.text
        if _is_telling(text) or not self._telling.isdisjoint(_INCLUDE.findall(text)):
            return True
        return not all(_OTHER_KIND.search(part) or _is_inert(part) for part in text.split("\n---"))


def _is_telling(text: str) -> bool:
    """Whether it names a kind that we seek, or changes the values that later templates see."""
    return CRD.kind in text or bool(_WANTED_KIND.search(text) or _CHANGES_VALUES.search(text))


def _is_inert(part: str) -> bool:
    """Whether a stretch between separators can write no object, going by its words."""
    return not re.search(
        r"kind:|\{\{-?+\s*+(?!(?:if|else|end|range|with|fail|define)\b|/\*|\$\w++ *:?=)", part
    )
