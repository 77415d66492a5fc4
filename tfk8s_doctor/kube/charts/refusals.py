"""What an error of `helm template` is about, and whether a stand-in may have caused it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from tfk8s_doctor.kube.echoes import without_echoes
from tfk8s_doctor.lang.values import Value, ValuePath
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.span import Span

LONGEST_MESSAGE = 400
_STOPPED = re.compile(r"execution error at \((?P<file>[^\n]+?):(?P<line>\d+)(?::\d+)?\)")
_BROKEN = re.compile(r"(?:parse error at \(|template: )?(?P<file>[^\s:]+/[^\n:]+):(?P<line>\d+)\b")
_NOT_YAML = re.compile(r"YAML parse error on (?P<file>[^\n:]+):")
_SCHEMA_HEADING = "values don't meet the specifications of the schema"
_OPENING = re.compile(r"^(?:.*?(?:\d\)|chart\(s\)|>|while decoding JSON: json|to JSON: yaml)): ")
# Helm's words since 3.18.5, and before.
_COMPLAINT = re.compile(r"( *)- (?:at '([^\n]*?)'|([^\s:]+)): (.*)")
_KEYS = re.compile(r"(?:missing|additional) propert(?:y|ies) ('.*')|^(\S+) is required")
_ALTERNATIVES = re.compile(r"(?i)\b(any|one)Of\b|at least one schema|one and only one schema")


class HelmRefusal(NamedTuple):
    kind: Literal["stopped", "template", "yaml", "schema", "other"]
    words: str  # Helm's own
    file: str = ""  # the template, as Helm names it
    line: int = 1
    span: Span | None = None  # that place in the checked tree

    @property
    def reason(self) -> str:
        """The words without their opening, which says where."""
        return _OPENING.sub("", self.words, count=1)


def read_refusal(error: str, *sent: Value) -> HelmRefusal:
    words = brief(error, *sent)
    if error.startswith(_SCHEMA_HEADING):
        return HelmRefusal("schema", words)
    if found := _STOPPED.match(error):
        return HelmRefusal("stopped", words, found["file"], int(found["line"]))
    if found := _NOT_YAML.match(error):
        return HelmRefusal("yaml", words, found["file"])
    if found := _BROKEN.match(error):
        return HelmRefusal("template", words, found["file"], int(found["line"]))
    return HelmRefusal("other", words)


def brief(error: str, *sent: Value) -> str:
    """A chart chooses this text, and it ends up on a terminal. `sent` has what Helm was given."""
    error = without_echoes(error, *sent)
    words = "".join(filter(str.isprintable, " ".join(error.split())))
    return words if len(words) <= LONGEST_MESSAGE else words[:LONGEST_MESSAGE] + "..."


def sure_complaints(
    error: str, places: Mapping[str, ValuePath | None], hidden: Sequence[ValuePath]
) -> list[str]:
    """Those of a schema about values that we saw. `places` has each chart's values, by its name."""
    unseen = [tuple(map(str, path)) for path in hidden]
    return [
        line
        for line, paths in _complaints(error, places)
        if any(all(not _overlap(path, other) for other in unseen) for path in paths)
    ]


def _complaints(
    error: str, places: Mapping[str, ValuePath | None]
) -> Iterator[tuple[str, list[ValuePath]]]:
    place: ValuePath | None = None
    skipped_below: int | None = None
    for line in error.split("\n")[1:]:
        if not (found := _COMPLAINT.fullmatch(line)):
            place = places.get(line.removesuffix(":"))
            continue
        indent, pointer, dotted, words = found.groups()
        if place is None or (skipped_below is not None and len(indent) > skipped_below):
            continue
        # One alternative may fail for sure while another depends on what we cannot see.
        skipped_below = len(indent) if _ALTERNATIVES.search(words) else None
        steps = dotted.split(".") if dotted else pointer.split("/")[1:]
        path = (*place, *(s.replace("~1", "/").replace("~0", "~") for s in steps if s != "(root)"))
        keys = _KEYS.search(words)
        names = (re.findall(r"'([^']*)'", keys[1]) if keys[1] else [keys[2]]) if keys else []
        yield line.strip("- "), [(*path, name) for name in names] or [path]


def _overlap(path: ValuePath, other: ValuePath) -> bool:
    if "global" in path and "global" in other:  # every subchart is handed these
        path, other = path[path.index("global") :], other[other.index("global") :]
    return path[: len(other)] == other[: len(path)]
