"""What a release of a local chart installs."""

from __future__ import annotations

import re
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import field
from pathlib import Path
from typing import Any

from tfk8s_doctor.kube.charts.dependencies import (
    Assembler,
    Member,
    MissingDependency,
    enabled_members,
)
from tfk8s_doctor.kube.charts.documents import ChartContents, scan
from tfk8s_doctor.kube.charts.library import Library
from tfk8s_doctor.kube.charts.source import ChartFile, ChartSource, UnreadableError, load
from tfk8s_doctor.kube.charts.template import Renderer
from tfk8s_doctor.kube.charts.template_data import UNDECIDED
from tfk8s_doctor.kube.charts.template_objects import Capabilities, FileSet
from tfk8s_doctor.kube.charts.template_syntax import ParsedTemplate, TemplateError, parse
from tfk8s_doctor.kube.charts.values import NO_VALUES, child
from tfk8s_doctor.kube.crds import CustomKind, Installation
from tfk8s_doctor.kube.objects import CRD
from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.lang.values import Null, Value, to_python
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.span import Span

_FAILURES = (UnreadableError, TemplateError, RecursionError)
_NOT_IN_FILES = ("templates/", "charts/", "Chart.yaml", "values.yaml")


@fast_dataclass
class LocalChart:
    name: str
    installations: list[Installation]
    namespaces: list[str]  # those that it surely creates
    # False if what the chart holds may install a CRD or a namespace that we could not read.
    # It says nothing of the missing dependencies, which the catalog may know.
    complete: bool
    missing_dependencies: list[MissingDependency]  # enabled, or perhaps enabled


@fast_dataclass(frozen=False)
class _Cache:
    """What the releases that read through one `Files` share."""

    sources: dict[Path, ChartSource | None] = field(default_factory=dict)
    templates: dict[str, ParsedTemplate | None] = field(default_factory=dict)
    contents: dict[tuple[str, bool], ChartContents] = field(default_factory=dict)
    charts: dict[Hashable, LocalChart | None] = field(default_factory=dict)


def read_chart(
    path: Path,
    files: Files,
    values: Value,
    *,
    skip_crds: bool = False,
    release: str | None = None,
    namespace: str | None = None,
    exact_texts: tuple[tuple[str, str], ...] | None = None,
) -> LocalChart | None:
    """None if there is no chart there. One that we cannot read is incomplete, never an error.

    Given the `exact_texts` of Helm's rendering, our own engine renders nothing.
    """
    real = files.locate(path)
    if real is None:
        return None
    cache = _cache_of(files)
    key = (real, values, skip_crds, release, namespace, exact_texts)
    if key not in cache.charts:
        reader = _ChartReader(files, cache, release, namespace)
        reader.exact = None if exact_texts is None else dict(exact_texts)
        try:
            given = NO_VALUES if isinstance(values, Null) else values
            cache.charts[key] = reader.read(real, given, skip_crds)
        except _FAILURES:
            cache.charts[key] = LocalChart(real.name, [], [], False, [])
    return cache.charts[key]


class PartialRender(NamedTuple):
    """A template as far as our own engine can render it."""

    text: str  # with the markers of `doubt`
    stops: bool  # Helm surely fails in it


def chart_source(path: Path, files: Files) -> ChartSource | None:
    """Raises UnreadableError."""
    return _ChartReader(files, _cache_of(files), None, None).source(path)


def partial_renders(
    members: list[tuple[Member, bool]], files: Files, release: str | None, namespace: str | None
) -> dict[str, PartialRender]:
    """By Helm's name for each template, without those that we cannot follow."""
    reader = _ChartReader(files, _cache_of(files), release, namespace)
    renderer = Renderer(Library([member for member, _ in members], reader.parsed).definition)
    found = {}
    for member in (m for m, certain in members if certain and m.source):
        context = reader.context(member)
        for path, file in _in_order(member):
            if not path.rpartition("/")[2].startswith("_"):
                stops = renderer.stops
                with suppress(*_FAILURES):
                    text = renderer.render(reader.parsed(file).body, _at(context, member, path))
                    found[f"{member.path}/{path}"] = PartialRender(text, renderer.stops > stops)
    return found


def _cache_of(files: Files) -> _Cache:
    return files.reader.decoded(("charts", files), _Cache)


def _in_order(member: Member) -> list[tuple[str, ChartFile]]:
    """Helm's order. It counts where one template changes the values for the others."""
    templates = member.source.under("templates") if member.source else {}
    return sorted(templates.items(), key=lambda item: (item[0].count("/"), item[0]), reverse=True)


def _at(context: dict[str, Any], member: Member, path: str) -> dict[str, Any]:
    context["Template"] = {"Name": f"{member.name}/{path}", "BasePath": f"{member.name}/templates"}
    return context


class _ChartReader:
    def __init__(
        self, files: Files, cache: _Cache, release: str | None, namespace: str | None
    ) -> None:
        self.files = files
        self.cache = cache
        self.release = {
            "Name": release or UNDECIDED,
            "Namespace": namespace or UNDECIDED,
            "Service": "Helm",
            **dict.fromkeys(("IsInstall", "IsUpgrade", "Revision"), UNDECIDED),
        }
        self.installations: dict[tuple[str, str | None], Installation] = {}
        self.namespaces: set[str] = set()
        self.complete = True
        self.exact: dict[str, str] | None = None

    def read(self, path: Path, values: Value, skip_crds: bool) -> LocalChart | None:
        source = self.source(path)
        if source is None:
            return None
        root = Assembler(self.sibling).assemble(Member(source.name, source), values)
        members = list(enabled_members(root, child(root.values, "tags")))
        library = Library([member for member, _ in members], self.parsed)
        renderer = Renderer(library.definition)
        for member, certain in members:
            self.complete &= member.readable
            if member.source is None or member.source.metadata.get("type") == "library":
                continue
            owner = "the chart's" if member is root else f"the {member.name} subchart's"
            if not skip_crds:
                self.read_crds(member.source, f"from {owner} crds folder", certain)
            self.read_templates(member, library, renderer, f"from {owner} templates", certain)
        return LocalChart(
            source.name or path.name,
            sorted(self.installations.values(), key=_order),
            sorted(self.namespaces),
            self.complete,
            [member.as_missing() for member, _ in members if member.source is None],
        )

    def source(self, path: Path) -> ChartSource | None:
        if path not in self.cache.sources:
            self.cache.sources[path] = load(path, self.files)
        return self.cache.sources[path]

    def sibling(self, parent: ChartSource, relative: str) -> ChartSource | None:
        own = parent.files["Chart.yaml"]
        path = self.files.locate(Path(own.path).parent / relative)
        return None if own.packed or path is None else self.source(path)

    def parsed(self, file: ChartFile) -> ParsedTemplate:
        if file.text not in self.cache.templates:
            self.cache.templates[file.text] = None  # stays if it does not parse
            self.cache.templates[file.text] = parse(file.text)
        if (template := self.cache.templates[file.text]) is None:
            raise TemplateError("this template does not parse")
        return template

    def read_crds(self, source: ChartSource, how: str, certain: bool) -> None:
        for path, file in source.under("crds").items():
            if path.lower().endswith((".yaml", ".yml", ".json")):
                try:
                    self.add(file.text, file, how, certain, hooks=False)
                except _FAILURES:
                    self.complete = False

    def read_templates(
        self, member: Member, library: Library, renderer: Renderer, how: str, certain: bool
    ) -> None:
        context = None
        for path, file in _in_order(member):
            try:
                self.complete &= not _may_install_by_job(file.text)
                if self.exact is not None:
                    text = self.exact.get(f"{member.path}/{path}", "")
                    self.add(text, file, how, certain, hooks=True)
                elif library.matters(path, file):
                    context = context or self.context(member)
                    text = renderer.render(self.parsed(file).body, _at(context, member, path))
                    self.add(text, file, how, certain, hooks=True)
            except _FAILURES:
                self.complete = False
                self.guess(file, how)

    def guess(self, file: ChartFile, how: str) -> None:
        """The CRDs in the plain text of a template that we cannot render."""
        try:
            text = re.sub(r"\{\{.*", "", file.text)
            self.add(text, file, how, False, hooks=True)
        except _FAILURES:
            return

    def context(self, member: Member) -> dict[str, Any]:
        assert member.source is not None
        chart = {key[:1].upper() + key[1:]: item for key, item in member.source.metadata.items()}
        files = {p: f for p, f in member.source.files.items() if not p.startswith(_NOT_IN_FILES)}
        return {
            "Values": to_python(member.values),
            "Chart": {**chart, "Name": member.name},
            "Release": dict(self.release),
            "Files": FileSet(files),
            "Capabilities": Capabilities(),
            "Subcharts": UNDECIDED,
        }

    def add(self, text: str, file: ChartFile, how: str, certain: bool, *, hooks: bool) -> None:
        if (text, hooks) not in self.cache.contents:
            self.cache.contents[text, hooks] = scan(text, hooks=hooks)
        contents = self.cache.contents[text, hooks]
        self.complete &= contents.complete and (certain or not contents.namespaces)
        self.namespaces.update(contents.namespaces if certain else ())
        for custom_kind, sure, kept in contents.crds:
            key = (custom_kind.group, custom_kind.kind)
            earlier = self.installations.get(key)
            if earlier is not None and not earlier.certain and not (certain and sure):
                custom_kind = CustomKind(*key)  # either definition may be the one
            if earlier is None or not earlier.certain:
                span = _span(file, custom_kind)
                self.installations[key] = Installation(
                    custom_kind,
                    how,
                    certain and sure,
                    span=span,
                    place="templates" if hooks else "crds",
                    kept=kept,
                )


def _may_install_by_job(template: str) -> bool:
    """Some charts apply their CRDs from a hook, so that Helm never deletes them."""
    is_hook = "Job" in template and re.search(r"helm\.sh/hook\W.*-(install|upgrade)", template)
    return bool(is_hook and re.search(r"crd|kubectl|\bapply\b", template, re.IGNORECASE))


def _order(installation: Installation) -> tuple[str, str]:
    return installation.custom_kind.group, installation.custom_kind.kind or ""


def _span(file: ChartFile, custom_kind: CustomKind) -> Span:
    """The line that names the kind, or else one that shows a CRD, or else the first."""
    for kind in (custom_kind.kind or "", CRD.kind):
        if found := re.search(rf"kind: *[\"']?{re.escape(kind)}\b", file.text):
            return file.span(file.text.count("\n", 0, found.start()) + 1)
    return file.span(1)
