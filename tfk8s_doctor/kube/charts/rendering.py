"""The objects that a release surely has, as the real Helm renders them."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from tfk8s_doctor.kube.charts import helm
from tfk8s_doctor.kube.charts.chart import PartialRender, chart_source, partial_renders
from tfk8s_doctor.kube.charts.dependencies import Assembler, Member, enabled_members
from tfk8s_doctor.kube.charts.documents import without_schemas
from tfk8s_doctor.kube.charts.doubt import HOLE, is_plain
from tfk8s_doctor.kube.charts.helm_calls import Helm
from tfk8s_doctor.kube.charts.helm_versions import doubt_about, may_miss_null, missed_nulls
from tfk8s_doctor.kube.charts.outline import Outline, outlines
from tfk8s_doctor.kube.charts.private_copy import Schemas, pack
from tfk8s_doctor.kube.charts.refusals import HelmRefusal, brief, read_refusal, sure_complaints
from tfk8s_doctor.kube.charts.source import ChartFile, ChartSource, UnreadableError
from tfk8s_doctor.kube.charts.stand_ins import StandIns
from tfk8s_doctor.kube.charts.values import NO_VALUES, child
from tfk8s_doctor.kube.charts.values_schema import SCHEMA, SchemaLeftOutError, safe_schema
from tfk8s_doctor.kube.objects import CRD, NAMESPACE
from tfk8s_doctor.kube.rendered import RenderedObject, Rendering
from tfk8s_doctor.lang.codecs.yaml import Dialect, decode_documents
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.types import DYNAMIC
from tfk8s_doctor.lang.values import (
    Map,
    Null,
    Opaque,
    Origin,
    Seq,
    String,
    Value,
    ValuePath,
    marked,
    opaque_from,
    walk,
)
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.span import Span

_SOURCE = re.compile(r"^---\n# Source: (.*)\n", re.MULTILINE)
_SEPARATOR = re.compile(r"^---.*$", re.MULTILINE)
# What makes a template give another text in a cluster, on an upgrade or on each run.
_VOLATILE = re.compile(
    r"Capabilities|\b(?:lookup|IsInstall|IsUpgrade|Revision|now|ago|uuidv4|shuffle|htpasswd|bcrypt"
    r"|encryptAES|getHostByName|rand[A-Z]\w+|gen[A-Z]\w+)\b"
)
_CONDITIONAL_SCHEMA = re.compile(r'"(?:if|dependencies|dependentSchemas|dependentRequired)"\s*:')
_UNREAD_SCHEMA = Opaque("a CRD's schema", (Origin("other", "its schema", "is read apart"),))
_VARYING = "what we cannot see (a value, lookup or .Capabilities)"


class Request(NamedTuple):
    chart: Path
    values: Value
    set_paths: tuple[ValuePath, ...]
    name: String | Opaque
    namespace: String | Opaque
    draft_7: bool = False  # the provider's Helm knows no later draft of JSON Schema


def render(program: Helm, files: Files, request: Request) -> Rendering:
    def work() -> Rendering:
        try:
            source = chart_source(request.chart, files)
            if source is None:
                return Rendering(unseen="there is no chart at its path")
            return _Render(program, files, source, request).result()
        except helm.HelmUnusableError as error:
            return Rendering(unseen=str(error))
        except (UnreadableError, RecursionError):
            return Rendering(unseen="a part of it cannot be read")

    secrets = tuple(path for path, value in walk(request.values) if value.sensitive)
    return files.reader.decoded(("rendering", files, request, secrets), work)


class _Render:
    def __init__(self, program: Helm, files: Files, source: ChartSource, request: Request) -> None:
        self._helm = program
        self._files = files
        self._source = source
        self._request = request
        defaults = self._assembled(NO_VALUES).values
        self._stand_ins = StandIns(request.values, defaults)
        root = self._assembled(self._stand_ins.seen)
        self._sent = (root.values, defaults)  # which Helm's errors may repeat
        self._members = list(enabled_members(root, child(root.values, "tags")))
        self._chart_files: dict[str, ChartFile] = {
            f"{member.path}/{path}": file
            for member, _ in self._members
            for path, file in (member.source.files.items() if member.source else ())
        }

    def _assembled(self, values: Value) -> Member:
        # Helm looks for a subchart only in charts/.
        return Assembler(lambda *_: None).assemble(Member(self._source.name, self._source), values)

    def result(self) -> Rendering:
        if any(member.source is None for member, _ in self._members):
            return Rendering(unseen="its charts folder lacks a subchart")
        output, error = self._ask("as draft 7" if self._request.draft_7 else "as written")
        unjudged = next(self._schemas_left_out(), None)
        if error is not None and read_refusal(error).kind == "schema":
            if complaints := self._complaints(error):
                refusal = HelmRefusal("schema", complaints, f"{self._source.name}/{SCHEMA}")
                return replace(self._refused(refusal), doubt=self._doubt(refusal, error))
            unjudged = unjudged or self._why_unsure(error)
            output, error = self._ask("none")
        if error is None:
            return replace(self._objects(output), unjudged=unjudged)
        refusal = read_refusal(error, *self._sent)
        if self._is_sure(refusal):
            return replace(self._refused(refusal), doubt=self._doubt(refusal, error))
        if refusal.kind == "other":
            why = "" if self._stand_ins.holds_secret else f": {refusal.words}"
            return Rendering(unseen=f"helm template fails{why}")
        return Rendering(unseen=f"{brief(refusal.file)} does not render without {_VARYING}")

    @cached_property
    def _schemas(self) -> dict[str, str]:
        """By the name of the chart."""
        files = ((m.name, m.source.files.get(SCHEMA)) for m, _ in self._members if m.source)
        return {name: file.text for name, file in files if file}

    def _schemas_left_out(self) -> Iterator[str]:
        for name, text in self._schemas.items():
            try:
                safe_schema(text)
            except SchemaLeftOutError as why:
                yield f"the {SCHEMA} of {brief(name)} {why}"

    def _why_unsure(self, error: str) -> str:
        if missed_nulls(error, self._members[0][0].values):
            return "your Helm drops a null default that the schema requires, unlike the provider's"
        return "the schema's verdict depends on a value that we cannot see"

    def _doubt(self, refusal: HelmRefusal, error: str) -> str | None:
        file, values = self._chart_files.get(refusal.file), self._members[0][0].values
        if refusal.kind == "stopped" and file and may_miss_null(file.text, values):
            partial = self._partial_renders.get(refusal.file)
            if partial is None or not partial.stops:
                return "your Helm may drop a null default that the provider's keeps"
        schemas = "".join(self._schemas.values())
        return doubt_about(refusal, error, schemas, draft_7=self._request.draft_7)

    def _ask(self, schemas: Schemas) -> helm.Answer:
        request, stand_ins, source = self._request, self._stand_ins, self._source
        options = (
            "--include-crds",
            *stand_ins.integers(request.set_paths),
            f"--namespace={stand_ins.word_for(request.namespace)}",
            "--",
            stand_ins.word_for(request.name),
        )
        chart = self._files.reader.decoded(
            ("chart copy", source, schemas), lambda: pack(source, schemas=schemas)
        )
        return self._helm.template(helm.TemplateCall(chart, stand_ins.text, options))

    @cached_property
    def _is_exact(self) -> bool:
        """Whether Helm had all that it will have in the apply."""
        named = (self._request.name, self._request.namespace)
        if self._stand_ins.hidden_paths or any(isinstance(one, Opaque) for one in named):
            return False
        # `tpl` runs any text of the chart's or of the values as a template.
        texts = (self._stand_ins.text, *(file.text for file in self._chart_files.values()))
        actions = (piece.partition("}}")[0] for text in texts for piece in text.split("{{")[1:])
        return not any(map(_VOLATILE.search, actions))

    @cached_property
    def _partial_renders(self) -> dict[str, PartialRender]:
        name, namespace = (
            one.text if isinstance(one, String) else None
            for one in (self._request.name, self._request.namespace)
        )
        return partial_renders(self._members, self._files, name, namespace)

    def _is_sure(self, refusal: HelmRefusal) -> bool:
        if refusal.kind in ("other", "schema") or refusal.file not in self._chart_files:
            return False
        if self._is_exact:
            return True
        if (partial := self._partial_renders.get(refusal.file)) is None:
            return False
        if refusal.kind == "yaml":
            return is_plain(partial.text)
        return partial.stops and (refusal.kind == "stopped" or "nil pointer" in refusal.words)

    def _complaints(self, error: str) -> str:
        hidden = [*self._stand_ins.hidden_paths, *missed_nulls(error, self._members[0][0].values)]
        if not hidden:
            return brief(error, *self._sent)
        schemas = (file for path, file in self._chart_files.items() if path.endswith(SCHEMA))
        if any(_CONDITIONAL_SCHEMA.search(file.text) for file in schemas):
            return ""
        names = Counter(member.name for member, _ in self._members)
        places = {
            member.name: tuple(member.path.split("/")[2::2])
            for member, certain in self._members
            if certain and names[member.name] == 1
        }
        lines = sure_complaints(error, places, hidden)
        return brief(f"{error.splitlines()[0]} {'; '.join(lines)}", *self._sent) if lines else ""

    def _refused(self, refusal: HelmRefusal) -> Rendering:
        words = "" if self._stand_ins.holds_secret else refusal.words
        words = re.sub(r"tfkhidden\d+x", "(hidden)", words)
        refusal = refusal._replace(words=words, span=self._span(refusal.file, refusal.line))
        return Rendering(refusal=refusal, unseen="Helm refuses it")

    def _span(self, name: str, line: int = 1) -> Span | None:
        file = self._chart_files.get(name)
        return file.span(line) if file and not file.packed else None

    def _objects(self, output: str) -> Rendering:
        texts = self._files.reader.decoded(("documents", output), lambda: _by_template(output))
        objects: list[RenderedObject] = []
        varies = not self._is_exact and self._may_write_more()
        for name, documents in texts.items():
            bodies = [body for text in documents for body in self._parsed(text)]
            sure = list(self._sure(name, bodies))
            varies |= len(sure) < len(bodies)
            objects += (
                RenderedObject(
                    marked(body, self._stand_ins.holds_secret), self._span(name), _is_crd_file(name)
                )
                for document in sure
                for body in _items(document)
            )
        named = [obj for obj in objects if obj.is_named]
        unseen = f"some depend on {_VARYING}" if varies or len(named) < len(objects) else None
        return Rendering(tuple(named), unseen=unseen, exact_texts=self._exact_texts(texts))

    def _exact_texts(self, texts: dict[str, list[str]]) -> tuple[tuple[str, str], ...] | None:
        templates = {name: found for name, found in texts.items() if not _is_crd_file(name)}
        if not self._is_exact or templates.keys() - self._chart_files.keys():
            return None
        return tuple(
            (name, "\n---\n".join(documents))
            for name, documents in templates.items()
            if any(CRD.kind in text or NAMESPACE.kind in text for text in documents)
        )

    def _parsed(self, text: str) -> list[Value]:
        if CRD.kind in text and re.search(rf"^kind: *[\"']?{CRD.kind}", text, re.MULTILINE):
            text = without_schemas(text, self._stand_ins.word_for(_UNREAD_SCHEMA))
        try:
            documents = decode_documents(String(text), Dialect.KUBERNETES) or []
        except EvalError:
            return [opaque_from("unreadable", String(text))]
        hides = self._stand_ins.found_in(text)
        return [self._revealed(d) if hides else d for d in documents if not isinstance(d, Null)]

    def _revealed(self, value: Value) -> Value:
        stand_ins = self._stand_ins
        if isinstance(value, String) and stand_ins.found_in(value.text):
            hidden = stand_ins.reveal(value.text)
            if isinstance(hidden, Opaque) and not hidden.parts:
                return replace(hidden, type=DYNAMIC)  # the template may not have quoted it
            return hidden
        if isinstance(value, Map):
            if any(map(stand_ins.found_in, value.entries)):
                return opaque_from("keys", value)
            return Map({key: self._revealed(item) for key, item in value.entries.items()})
        return Seq(tuple(map(self._revealed, value.items))) if isinstance(value, Seq) else value

    @cached_property
    def _outlines(self) -> dict[str, list[Outline]]:
        return {
            name: list(outlines(partial.text))
            for name, partial in self._partial_renders.items()
            if not name.endswith("/NOTES.txt")
        }

    def _may_write_more(self) -> bool:
        templates = (
            f"{member.path}/{path}"
            for member, _ in self._members
            for path in (member.source.under("templates") if member.source else ())
            if not path.rpartition("/")[2].startswith("_")
        )
        return any(name not in self._partial_renders for name in templates) or any(
            outline.kind is None and (outline.varying or outline.open)
            for found in self._outlines.values()
            for outline in found
        )

    def _sure(self, name: str, bodies: Sequence[Value]) -> Iterator[Value]:
        """Those that a template writes whatever we could not see, opaque where they may vary."""
        if self._is_exact:
            yield from bodies
        elif _is_crd_file(name):
            owners = (member.path for member, certain in self._members if certain)
            yield from bodies if any(name.startswith(f"{o}/crds/") for o in owners) else ()
        else:
            yield from _masked(bodies, self._outlines.get(name, []))


def _by_template(output: str) -> dict[str, list[str]]:
    texts: dict[str, list[str]] = defaultdict(list)
    _, *pieces = _SOURCE.split(output)
    for name, text in zip(pieces[::2], pieces[1::2], strict=True):
        texts[name] += _SEPARATOR.split(text)
    return texts


def _masked(bodies: Sequence[Value], found: list[Outline]) -> Iterator[Value]:
    by_name = {(outline.kind, outline.name): outline for outline in found if outline.kind}
    by_kind: dict[str | None, list[Outline]] = defaultdict(list)
    for outline in found:
        by_kind[outline.kind].append(outline)
    kinds = [getattr(dig(body, "kind"), "text", HOLE) for body in bodies]
    counts, seen = Counter(kinds), Counter[str]()
    for body, kind in zip(bodies, kinds, strict=True):
        match = by_name.get((kind, getattr(dig(body, "metadata", "name"), "text", "")))
        if match is None and len(by_kind[kind]) == counts[kind]:
            match = by_kind[kind][seen[kind]]  # Helm keeps the order within a kind
        seen[kind] += 1
        if match:
            yield match.masked(body)


def _is_crd_file(name: str) -> bool:
    return bool(re.match(r"[^/]+(?:/charts/[^/]+)*/crds/", name))


def _items(document: Value) -> Sequence[Value]:
    kind, items = dig(document, "kind"), dig(document, "items")
    is_list = isinstance(kind, String) and kind.text.endswith("List") and isinstance(items, Seq)
    return items.items if is_list and isinstance(items, Seq) else (document,)
