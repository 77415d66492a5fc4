"""Makes findings fit to be shown: source lines are quoted, and secrets are masked."""

from __future__ import annotations

import re
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tfk8s_doctor.engine.result import Diagnostic
from tfk8s_doctor.model.edits import Edit, Kept, Replacement
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.remedy.invocation import Invocation
from tfk8s_doctor.remedy.stages.loops import Loop
from tfk8s_doctor.remedy.stages.planner import Sequence, Stage
from tfk8s_doctor.system.boundary import relative
from tfk8s_doctor.system.reader import Reader

if TYPE_CHECKING:
    from tfk8s_doctor.engine.masking.masker import Masker
    from tfk8s_doctor.engine.masking.sources import QuotableFile

LONGEST_QUOTED_LINE = 2000
# The shell's way of writing a single quote may be among the escapes.
_KEY = lazy_pattern(r"""\["((?:'"'"'|[^"\\]|\\.|(?!))*+)"\]""")
_MASKED = lazy_pattern(r"\*(?!\])")  # any star but that of a splat


class Redactor:
    def __init__(self, secrets: Iterable[str] = (), reader: Reader | None = None) -> None:
        self._reader = reader or Reader()
        self._secrets = set(secrets)
        self._labels: dict[Label, Label] = {}

    @cached_property
    def _masker(self) -> Masker:
        from tfk8s_doctor.engine.masking.masker import Masker  # a clean run has no use for it

        return Masker(self._secrets)

    def diagnostic(self, finding: Finding, root: str) -> Diagnostic:
        texts = (text.removesuffix("\n") for text in map(self._new_text, finding.edits) if text)
        replacement = finding.replacement or "\n".join(texts) or None
        return Diagnostic(
            root=root,
            rule=finding.rule,
            severity=finding.severity,
            phase=finding.phase,
            address=self.address(str(finding.address)),
            message=self.prose(finding.full_message),
            primary=self.label(finding.primary),
            related=tuple(map(self.label, dict.fromkeys(finding.related))),
            terraform_says=self.prose(finding.terraform_says),
            advice=self.prose(finding.advice),
            replacement=replacement and self.prose(replacement),
            apply_first=self.targets(map(str, finding.apply_first)),
            adopts=finding.adoption is not None and finding.adoption.from_root is None,
            cause=finding.cause,
            rebuild_only=finding.rebuild_only,
            environments=finding.environments,
            is_fixable=finding.fixed_by is not None,
            edits=self._replacements(finding.fixed_by or ()),
        )

    def diagnostics(self, findings: Iterable[Finding], root: str) -> tuple[Diagnostic, ...]:
        return tuple(self.diagnostic(finding, root) for finding in findings)

    def _replacements(self, edits: tuple[Replacement, ...]) -> tuple[Replacement, ...]:
        """None at all if one would show a secret."""
        if any(map(self._shows_secret, edits)):
            return ()
        return tuple(replace(e, span=e.span._replace(path=relative(e.span.path))) for e in edits)

    def _shows_secret(self, edit: Replacement) -> bool:
        """By itself, or because it repeats what is masked where it goes."""
        span = edit.span
        written = self._source(span.path).lines
        for at in range(span.line - 1, min(span.end_line, len(written))):
            starred = re.finditer(r"\*+", self._line(span.path, at) or "*" * len(written[at]))
            hidden = (written[at][stars.start() : stars.end()] for stars in starred)
            if any(text.strip("*") and text in edit.text for text in hidden):
                return True
        return self._masker.finds_secret(edit.text)

    def lines(self, path: Path) -> list[str]:
        """Those of a file that may be quoted, with their secrets masked."""
        written, narrow = self._source(str(path)).lines, copy(self)
        narrow._masker = self._masker.within("\n".join(written))
        return [narrow._line(str(path), at) or "*" * len(line) for at, line in enumerate(written)]

    def _new_text(self, edit: Edit) -> str:
        return "".join(part if isinstance(part, str) else self._kept(part) for part in edit.text)

    def _kept(self, kept: Kept) -> str:
        span = kept.span
        line = self.label(Label(span, "")).source if span.end_line == span.line else None
        written = (line or "")[span.column - 1 : span.end_column - 1]
        return written if written and not _MASKED.search(written) else kept.placeholder

    def sequence(self, sequence: Sequence) -> Sequence:
        loops = (
            replace(
                loop,
                message=self.prose(loop.message),
                advice=self.prose(loop.advice),
                edge=loop.edge and self.label(loop.edge),
            )
            for loop in sequence.loops
        )
        return replace(
            sequence,
            stages=tuple(map(self._stage, sequence.stages)),
            replaces=self.targets(sequence.replaces),
            doubts=tuple(map(self.prose, sequence.doubts)),
            loops=(*loops, *self._stages_naming_secrets(sequence)),
        )

    def invocation(self, invocation: Invocation) -> Invocation:
        given = (argument.split("=", 2)[-1] for argument in invocation.arguments)
        guessed = [text for text in given if self._masker.finds_secret(text)]
        return invocation.hiding([*self._secrets, *guessed])

    def address(self, address: str) -> str:
        return _KEY.sub(self._key, address) if '["' in address else address

    def targets(self, addresses: Iterable[str]) -> tuple[str, ...]:
        """A masked key would select nothing, so such a target stands for its whole block."""

        def widened(address: str) -> str:
            keys = _KEY.finditer(address)
            return address[: next((k.start() for k in keys if self._key(k) != k[0]), None)]

        return tuple(dict.fromkeys(map(widened, addresses)))

    def prose(self, text: str) -> str:
        return text and self._masker.prose(self.address(text))

    def label(self, label: Label) -> Label:
        if label.is_gone:
            span = label.span._replace(path=label.span.path and relative(label.span.path))
            return replace(label, span=span, text=self.prose(label.text))
        if label not in self._labels:
            span = label.span
            line = "".join(self._source(span.path).lines[span.line - 1 : span.line])
            masked = (
                self._line(span.path, span.line - 1) if len(line) <= LONGEST_QUOTED_LINE else None
            )
            source = masked and masked.rstrip()
            path = relative(span.path) if span.path else ""
            self._labels[label] = Label(span._replace(path=path), self.prose(label.text), source)
        return self._labels[label]

    def _stages_naming_secrets(self, sequence: Sequence) -> list[Loop]:
        """A stage keeps a key only where its whole block cannot go, so it cannot do without."""
        for named in (*(s.targets + s.replaces for s in sequence.stages), sequence.replaces):
            if blocks := [name for name in self.targets(named) if name not in named]:
                message = f"A stage must name an instance of {blocks[0]} whose key holds a secret."
                return [Loop(message, "Key its instances by kind and name instead.")]
        return []

    def _stage(self, stage: Stage) -> Stage:
        return replace(
            stage,
            targets=self.targets(stage.targets),
            replaces=self.targets(stage.replaces),
            reasons=tuple(map(self.prose, stage.reasons)),
            arrives_late=tuple(map(self.prose, stage.arrives_late)),
            excludes=stage.excludes if self.targets(stage.excludes) == stage.excludes else (),
        )

    def _key(self, key: re.Match[str]) -> str:
        """`for_each` over split YAML makes a whole document, perhaps a Secret, the key."""
        is_document = "\\n" in key[1] or key[1].startswith("{")
        mask = self._masker.document_key if is_document else self._masker.prose
        return f'["{mask(key[1])}"]'

    def _line(self, path: str, at: int) -> str | None:
        source = self._source(path)
        found = source.found_in(at)
        return None if found is None else self._masker.source(source.lines[at], found)

    def _source(self, path: str) -> QuotableFile:
        from tfk8s_doctor.engine.masking.sources import source_of

        return source_of(path, self._reader)
