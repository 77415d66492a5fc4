"""A result as an editor shows it: at places in the text that it holds, each with its fixes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from tfk8s_doctor.config.engine import CONFIGURATION_SUFFIXES
from tfk8s_doctor.engine.editor.guesses import guess
from tfk8s_doctor.engine.editor.mending import Mended
from tfk8s_doctor.engine.result import Diagnostic, Result, by_cause
from tfk8s_doctor.hcl.source import Source
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.model.edits import Replacement
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.findings import Label, Severity
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.model.words import sentence
from tfk8s_doctor.system.boundary import absolute, real_path
from tfk8s_doctor.system.reader import Reader


class Fix(NamedTuple):
    title: str
    edits: tuple[Replacement, ...]
    is_guess: bool = False


class Problem(NamedTuple):
    """Its paths are absolute, with their links resolved."""

    span: Span
    severity: Severity
    message: str
    rule: str | None = None  # None for what could not be read or checked
    related: tuple[Label, ...] = ()
    fixes: tuple[Fix, ...] = ()


class Problems:
    def __init__(
        self, files: Mapping[Path, Mended], reader: Reader, roots: Sequence[Inventory]
    ) -> None:
        self._roots = roots
        self._files = files
        self._reader = reader

    def of(self, result: Result) -> Iterator[Problem]:
        for file in self._files.values():
            yield from (Problem(span, "error", sentence(text)) for span, text in file.faults)
        for root in result.roots:
            if failure := root.failure:
                span = self.place(failure.where.span) if failure.where else None
                message = f"The root {root.root} is not checked: {failure.message}"
                # Without a place, it goes to the open files that it may concern.
                tops = [Span(str(p)) for p in self._files if p.is_relative_to(real_path(root.root))]
                for one in [span] if span else tops or [Span(str(p)) for p in self._files]:
                    yield Problem(one, "error", message)
        yield from self._unchecked(result)
        for group in by_cause(result.findings):
            for first in {one.primary.span: one for one in reversed(group)}.values():
                others = sum(one.primary.span == first.primary.span for one in group) - 1
                yield from self._of_finding(first, others, is_among_roots=len(result.roots) > 1)

    def _unchecked(self, result: Result) -> Iterator[Problem]:
        """What the hook names as changed and not checked, lest silence pass for no findings."""
        reasons = {item.address: item.reason for item in result.unchecked_changes}
        for root in self._roots if reasons else ():
            for one in (*(obj.resource for obj in root.declared), *root.plan.absent_modules()):
                if (reason := reasons.get(str(one.address))) and (
                    span := self.place(one.block.header)
                ):
                    yield Problem(span, "note", f"Not fully checked: {reason}.")

    def place(self, span: Span) -> Span | None:
        """None for a line that is being retyped."""
        path = real_path(span.path)
        span = span._replace(path=str(path))
        return self._files[path].shown(span) if path in self._files else span

    def _of_finding(
        self, finding: Diagnostic, others: int, *, is_among_roots: bool
    ) -> Iterator[Problem]:
        finding = replace(finding, related=finding.related or self._document_of(finding))
        labels = [finding.primary, *finding.related]
        placed = [(label, label.span.path and self.place(label.span)) for label in labels]
        if placed[0][1] is None:
            return
        places = [
            Label(span, one.text)
            for one, span in placed
            if span and self._reader.is_file(span.path)
        ]
        # A deleted block's file may be gone too.
        places = places or [Label(Span(str(path)), "") for path in self._files]
        message = finding.message
        if others:
            message += f" The same holds for {others} more of its instances."
        if is_among_roots:
            message += f" In the root {finding.root}."
        message = f"{message}\n{finding.advice}".rstrip()
        fixes = tuple(self._fixes(finding))
        # A fault in YAML or in a template is shown there, as well as at the block that reads it.
        read = [one for one in places[1:2] if not one.span.path.endswith(CONFIGURATION_SUFFIXES)]
        for at in places[:1] + read:
            related = tuple(one for one in places if one is not at)
            yield Problem(at.span, finding.severity, message, finding.rule, related, fixes)

    def _document_of(self, finding: Diagnostic) -> tuple[Label, ...]:
        """The YAML behind an argument that is blamed as a whole."""
        span = finding.primary.span._replace(path=str(absolute(finding.primary.span.path)))
        for obj in self._from_documents.get(finding.address, ()):
            written = dig(obj.config.body, "kind").span
            if written and obj.resource.span_of(obj.applier.defining_argument).contains(span):
                return (Label(written, finding.primary.text),)
        return ()

    @cached_property
    def _from_documents(self) -> dict[str, list[KubeObject]]:
        found: dict[str, list[KubeObject]] = {}
        for obj in (obj for root in self._roots for obj in root.declared):
            span = obj.config.body.span
            if span and span.path and not span.path.endswith(CONFIGURATION_SUFFIXES):
                found.setdefault(str(obj.address), []).append(obj)
        return found

    def _fixes(self, finding: Diagnostic) -> Iterator[Fix]:
        if edits := self._placed(finding.edits):
            yield Fix(f"Fix {finding.rule}: {finding.advice}".rstrip(": ."), edits)
        for label in (*finding.related, finding.primary):
            # `init` would undo an edit to a downloaded module.
            if ".terraform" in (path := real_path(label.span.path)).parts:
                continue
            try:
                source = Source(path, self._reader.read_bytes(path))
            except InputError:
                continue
            if found := guess(finding, source, label.span):
                title, splices = found
                if edits := self._placed(
                    tuple(Replacement(source.span(s), s.text) for s in splices)
                ):
                    yield Fix(title, edits, is_guess=True)
                return

    def _placed(self, edits: tuple[Replacement, ...]) -> tuple[Replacement, ...]:
        """None at all if one would touch a line that is being retyped."""
        placed = []
        for edit in edits:
            span, lines = self.place(edit.span), range(edit.span.line, edit.span.end_line + 1)
            each = [self.place(Span(edit.span.path, line, 1, line)) for line in lines]
            if span is None or None in each or span.end_line - span.line != len(lines) - 1:
                return ()
            placed.append(replace(edit, span=span))
        return tuple(placed)
