"""The CRDs and namespaces in rendered YAML.

Documents are picked apart by their lines, and only a CRD's spec is parsed, without its schemas:
the rest may be full of holes, and the schemas of one chart can run to megabytes.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import field, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

from tfk8s_doctor.kube.charts.doubt import HOLE, separate
from tfk8s_doctor.kube.crds import CustomKind, read_crd
from tfk8s_doctor.kube.objects import CRD, NAMESPACE
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.lang.codecs.yaml import Dialect, decode_documents
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.values import String, to_python
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple

_SEPARATOR = re.compile(r"\n---")
_FIRST_CONTENT = re.compile(r"^( *+)[^#\s]", re.MULTILINE)
_TOP_LINE = re.compile(r"\n(?:[\"']?(\w++)[\"']? *:(.*)|[^#\s-])")
_HOOK = re.compile(r"^ +[\"']?helm\.sh/hook(-delete-policy)?[\"']?:(.*)", re.MULTILINE)
_POLICY = re.compile(r"helm\.sh/resource-policy[\"']?:(.*)")
_NESTED_CRD = re.compile(rf"kind\\?\"?: *\\?[\"']?{CRD.kind}")
# A key, and all the lines that are indented below it.
_BODY = r"(?:\n(?:\1 .*+|[ \t]*+(?:#.*+)?$)|(?!))*+"
_SCHEMA = re.compile(rf"\n( ++)openAPIV3Schema: *+${_BODY}", re.MULTILINE)
_CONVERSION = re.compile(rf"\n( ++)conversion: *+${_BODY}", re.MULTILINE)
_DESCRIPTION = re.compile(rf"\n( ++)description: ++[^\s{{&#].*+{_BODY}", re.MULTILINE)


class FoundCrd(NamedTuple):
    custom_kind: CustomKind
    certain: bool
    kept: bool | None  # whether Helm leaves it behind


@fast_dataclass(frozen=False)
class ChartContents:
    crds: list[FoundCrd] = field(default_factory=list)
    namespaces: list[str] = field(default_factory=list)
    complete: bool = True


class _Section(NamedTuple):
    """A top-level key with its value. The key is None for a line that has none."""

    key: str | None
    word: str  # the value, if it is on the key's line
    text: str
    line: int


def scan(rendered: str, *, hooks: bool) -> ChartContents:
    """`hooks` is false for the crds folder, where Helm heeds no hook annotation."""
    contents = ChartContents()
    text, doubts = separate(rendered)
    line = -1
    for document in _SEPARATOR.split("\n" + text):
        if not document.startswith("\n"):  # Helm lets a document start on the separator's line
            document, line = "\n" + document.lstrip(" "), line - 1
        if first := _FIRST_CONTENT.search(document):
            flush = document.replace("\n" + first[1], "\n") if first[1] else document
            if first[0].endswith("{"):
                _add_parsed(contents, _parse(flush), certain=not doubts)
            else:
                for sections in _alternatives(flush, line):
                    _add(contents, sections, doubts, hooks)
        line += document.count("\n") + 1
    return contents


@lru_cache(maxsize=1024)
def without_schemas(crd: str, stand_in: str) -> str:
    return _SCHEMA.sub(rf"\n\1openAPIV3Schema: {stand_in}", crd)


def _alternatives(document: str, line: int) -> Iterator[list[_Section]]:
    """More than one where both branches of an undecided `if` wrote a whole object."""
    matches = list(_TOP_LINE.finditer(document))
    sections: list[_Section] = []
    counted, has_kind = 0, False
    for at, match in enumerate(matches, 1):
        end = matches[at].start() if at < len(matches) else len(document)
        line, counted = line + document.count("\n", counted, match.start()), match.start()
        if has_kind and match[1] == sections[0].key and sections[-1].key != "kind":
            yield sections
            sections, has_kind = [], False
        has_kind = has_kind or match[1] == "kind"
        word = _word(match[2] or "")
        sections.append(_Section(match[1], word, document[match.start() : end], line + 1))
    if sections:
        yield sections
    elif HOLE in document:
        yield [_Section(None, "", document, line)]


def _word(text: str) -> str:
    return text.partition(" #")[0].strip().strip("\"'")


def _add(
    contents: ChartContents, sections: list[_Section], doubts: Mapping[int, int], hooks: bool
) -> None:
    def named(key: str) -> list[_Section]:
        return [section for section in sections if section.key == key]

    kinds = {section.word for section in named("kind")}
    if not kinds or any(HOLE in kind for kind in kinds):
        apis = {section.word for section in named("apiVersion")}
        if not apis or any(HOLE in api or api in ("v1", CRD.api_version) for api in apis):
            contents.complete &= not any(HOLE in section.text for section in sections)
        return
    doubt = max(doubts.get(section.line, 0) for section in named("kind"))
    metadata = "".join(section.text for section in named("metadata"))
    stays = _outlives_install(metadata) if hooks else True
    certain = doubt == 0 and stays is True
    if stays is False:
        return
    if CRD.kind in kinds:
        custom_kind = _read_spec(named("spec"), doubts, doubt)
        if custom_kind and any(a.key == "spec" and not b.key for a, b in pairwise(sections)):
            custom_kind = replace(custom_kind, versions=None)  # the spec may go on in a hole
        varies = any(
            doubts.get(section.line + at, 0) > doubt
            for section in named("metadata")
            for at, text in enumerate(section.text.split("\n"), -1)
            if "helm.sh/" in text
        )
        kept = None if varies else _is_kept(metadata)
        contents.crds += [FoundCrd(custom_kind, certain, kept)] if custom_kind else []
        contents.complete &= custom_kind is not None
    elif NAMESPACE.kind in kinds:
        name = _namespace_name(named("metadata"), doubts) if certain else None
        contents.namespaces += [name] if name else []
        contents.complete &= name is not None
    elif "List" in kinds or f"{CRD.kind}List" in kinds:
        whole = "".join(section.text for section in sections)
        if HOLE in whole or CRD.kind in whole or NAMESPACE.kind in whole:
            _add_parsed(contents, _parse(whole), certain=certain and not doubts)
    elif any(_NESTED_CRD.search(section.text) for section in named("data")):
        contents.complete = False  # CRDs in a ConfigMap, for a job to apply


def _outlives_install(metadata: str) -> bool | None:
    """Whether an object is there after an install, going by its hook annotations."""
    found = dict(_HOOK.findall(metadata))
    if "" not in found:
        return True
    if HOLE in "".join(found.values()) or "hook-succeeded" in found.get("-delete-policy", ""):
        return None
    return "pre-install" in found[""] or "post-install" in found[""]


def _is_kept(metadata: str) -> bool | None:
    """A hook is no part of its release, so it stays too."""
    policy = _POLICY.search(metadata)
    if _HOOK.search(metadata) or (policy and "keep" in policy[1].partition(",")[0].lower()):
        return True
    hidden = re.search(rf"(?m)(^ *|annotations:.*|resource-policy.*){HOLE}", metadata)
    return None if hidden else False


def _namespace_name(sections: list[_Section], doubts: Mapping[int, int]) -> str | None:
    if len(sections) != 1:
        return None
    _, inline, text, line = sections[0]
    if inline:
        parsed = _parse(text)
        return None if line in doubts else _name_of(parsed)
    indent = _FIRST_CONTENT.search(text, len("\nmetadata"))
    match = indent and re.search(rf"\n{indent[1]}[\"']?name[\"']?:(.*)", text)
    if not match or HOLE in match[1] or line + text.count("\n", 0, match.start()) in doubts:
        return None
    return _word(match[1]) or None


def _name_of(document: Any) -> str | None:
    metadata = document.get("metadata") if isinstance(document, dict) else None
    name = metadata.get("name") if isinstance(metadata, dict) else None
    return name if isinstance(name, str) and HOLE not in name else None


def _add_parsed(contents: ChartContents, document: Any, *, certain: bool) -> None:
    if not isinstance(document, dict):
        contents.complete = False
    elif isinstance(document.get("items"), list):
        for item in document["items"]:
            _add_parsed(contents, item, certain=certain)
    elif document.get("kind") == CRD.kind:
        custom_kind = _if_named(read_crd(document))
        kept = _is_kept(str(document.get("metadata")).replace("'helm.sh/hook'", "\n helm.sh/hook"))
        contents.crds += [FoundCrd(custom_kind, certain, kept)] if custom_kind else []
        contents.complete &= custom_kind is not None
    elif document.get("kind") == NAMESPACE.kind:
        name = _name_of(document) if certain else None
        contents.namespaces += [name] if name else []
        contents.complete &= name is not None
    elif HOLE in str(document.get("kind", HOLE)):
        contents.complete = False


def _read_spec(
    sections: list[_Section], doubts: Mapping[int, int], doubt: int
) -> CustomKind | None:
    """`doubt` is that of the whole CRD. Any more inside its spec leaves its versions unsure."""
    if len(sections) != 1:
        return None
    # Blank lines keep the count. A webhook's address is often templated, and does not matter.
    spec = _CONVERSION.sub(lambda found: "\n" * found[0].count("\n"), sections[0].text)
    varies = bool(doubts) and any(
        doubts.get(at, 0) > doubt
        for at, text in enumerate(spec.split("\n"), sections[0].line - 1)
        if text
    )
    outline = without_schemas(spec, "{}")
    if varies and len(re.findall(r"^ {1,4}(?:group|scope):", outline, re.MULTILINE)) > 2:
        return None
    found = _crd_of(re.sub(rf"\n *{HOLE}+ *(?=\n|$)", "", outline)) or _crd_of(spec)
    if found is None or found.versions is None:
        return found
    if varies or HOLE in outline:
        namespaced = None if re.search(f"scope:.*{HOLE}", outline) else found.namespaced
        return replace(found, versions=None, namespaced=namespaced)
    return replace(found, versions=_Schemas(tuple(found.versions), spec))


def _crd_of(spec: str) -> CustomKind | None:
    return _if_named(read_crd(_parse(f"kind: {CRD.kind}{spec}")))


def _if_named(found: CustomKind | None) -> CustomKind | None:
    return None if found is None or HOLE in f"{found.group}{found.kind}" else found


def _parse(text: str) -> Any:
    try:
        documents = decode_documents(String(text), Dialect.KUBERNETES)
    except EvalError:
        return None
    return to_python(documents[0]) if documents else None


@lru_cache(maxsize=1024)
def _schemas_in(spec: str) -> Mapping[str, KindSchema | None]:
    """Each root and environment that installs the chart gets the very same ones."""
    brief = _DESCRIPTION.sub(r"\n\1description: x", spec)
    found = None if HOLE in brief else _crd_of(brief) or _crd_of(spec)
    return (found.versions if found else None) or {}


class _Schemas(Mapping[str, KindSchema | None]):
    """The served versions of a CRD. Their schemas are parsed when one is first asked for."""

    def __init__(self, names: tuple[str, ...], spec: str) -> None:
        self._names = names
        self._spec = spec

    def __getitem__(self, name: str) -> KindSchema | None:
        if name not in self._names:
            raise KeyError(name)
        return _schemas_in(self._spec).get(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
