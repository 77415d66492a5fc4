"""The values that a release sets and its chart never reads, beside one of a like name."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tfk8s_doctor.kube.builtin.spelling import near_name
from tfk8s_doctor.kube.charts.dependencies import Assembler, Member
from tfk8s_doctor.kube.charts.source import ChartSource, UnreadableError
from tfk8s_doctor.kube.charts.template_syntax import TemplateError
from tfk8s_doctor.kube.charts.value_reads import Keys, ValueReads
from tfk8s_doctor.kube.charts.values import NO_VALUES, child
from tfk8s_doctor.lang.values import Map, Null, Opaque, String, Value, walk
from tfk8s_doctor.model.fast_tuple import NamedTuple

_LIKENESS = 0.85
_ACTION = re.compile(r"\{\{(?:[^}]|\}(?!\})|(?!))*+")
_WORD = re.compile(r"[\w-]+")
_DIGITS = re.compile(r"\d+")


class Misspelt(NamedTuple):
    keys: Keys
    meant: str
    value: Value


class ChartValues:
    def __init__(self, source: ChartSource) -> None:
        self._reads = ValueReads()
        self._words: set[str] = set()  # those in the text that `tpl` may be given
        self._defaults: Value = NO_VALUES
        try:
            top = Assembler(lambda *_: None).assemble(Member(source.name, source), NO_VALUES)
            self._defaults = top.values
            self._add(top, ())
        except (UnreadableError, TemplateError, RecursionError):
            self._reads.whole.add(())

    def _add(self, member: Member, prefix: Keys) -> None:
        if member.source is None or not member.readable:
            raise UnreadableError  # it may be a library, which reads its caller's values
        own = ValueReads()
        for name, file in member.source.files.items():
            if name.startswith("templates/"):
                own.add_template(file.text)
            elif not name.startswith(("charts/", "crds/")) and not name.endswith(".md"):
                self._words.update(_words_in_actions(file.text))
        for sub in member.children:
            for condition in str(sub.declaration.get("condition") or "").split(","):
                own.name(tuple(condition.strip().split(".")))
            own.name((sub.name,))
            if sub.declaration.get("import-values"):
                own.whole.add((sub.name,))
            self._add(sub, (*prefix, sub.name))
        own.whole.add(("tags",))
        is_library = member.source.metadata.get("type") == "library"
        for theirs, ours in ((own.named, self._reads.named), (own.whole, self._reads.whole)):
            for keys in theirs:
                is_shared = is_library or keys[:1] == ("global",)
                starts = range(len(prefix) + 1) if is_shared else [len(prefix)]
                ours.update((*prefix[:end], *keys) for end in starts)
        if () in own.whole:
            self._reads.whole.update((*prefix[:end], "global") for end in range(len(prefix)))

    def misspelt(self, values: Value) -> list[Misspelt]:
        texts = (
            part.text if isinstance(part, String) else part
            for _, value in walk(values)
            for part in (value.parts if isinstance(value, Opaque) else (value,))
        )
        words = {w for text in texts if isinstance(text, str) for w in _words_in_actions(text)}
        found = self._below((), values, self._defaults)
        return [one for one in found if one.keys[-1] not in words]

    def _below(self, keys: Keys, given: Value, defaults: Value | None) -> Iterator[Misspelt]:
        if not isinstance(given, Map) or given.sensitive or keys in self._reads.whole:
            return
        for key, value in given.entries.items():
            default = child(defaults, key) if defaults else None
            if (*keys, key) in self._reads.named:
                yield from self._below((*keys, key), value, default)
            elif default is None and not isinstance(value, Null) and key not in self._words:
                # One that is set beside the other is more likely meant for another version.
                beside = [
                    other[-1]
                    for other in sorted(self._reads.named)
                    if other[:-1] == keys
                    and other[-1] not in given.entries
                    and abs(len(other[-1]) - len(key)) <= 2
                    and _DIGITS.findall(other[-1]) == _DIGITS.findall(key)
                ]
                if meant := near_name(key, beside, _LIKENESS):
                    yield Misspelt((*keys, key), meant, value)


def _words_in_actions(text: str) -> Iterator[str]:
    return (word for action in _ACTION.findall(text) for word in _WORD.findall(action))
