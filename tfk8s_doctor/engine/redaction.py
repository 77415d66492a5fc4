"""Makes findings fit to be shown: source lines are quoted, and secrets are masked."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from tfk8s_doctor.engine.masking import Masker, without_secret_data, without_secret_heredocs
from tfk8s_doctor.engine.result import Diagnostic
from tfk8s_doctor.model.edits import Edit, Kept, Replacement
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.remedy.invocation import Invocation
from tfk8s_doctor.remedy.stages.loops import Loop
from tfk8s_doctor.remedy.stages.planner import Sequence, Stage
from tfk8s_doctor.system.boundary import relative
from tfk8s_doctor.system.reader import Reader

LONGEST_QUOTED_LINE = 2000
# The shell's way of writing a single quote may be among the escapes.
_KEY = re.compile(r"""\["((?:'"'"'|[^"\\]|\\.|(?!))*+)"\]""")
_MASKED = re.compile(r"\*(?!\])")  # any star but that of a splat
_ESCAPE = re.compile(r"\\.")


class Redactor:
    def __init__(self, secrets: Iterable[str] = (), reader: Reader | None = None) -> None:
        self._reader = reader or Reader()
        self._secrets = set(secrets)
        self._masker = Masker(self._secrets)
        self._files: dict[str, list[str]] = {}
        self._labels: dict[Label, Label] = {}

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
        lines = [line for edit in edits for line in edit.text.split("\n")]
        if list(map(self._masker.source, without_secret_data(lines))) != lines:
            return ()
        return tuple(replace(e, span=e.span._replace(path=relative(e.span.path))) for e in edits)

    def lines(self, path: Path) -> list[str]:
        """Those of a file that may be quoted, with their secrets masked."""
        return list(map(self._masker.source, self._lines(str(path))))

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
            loops=(*loops, *self._unspeakable(sequence)),
        )

    def invocation(self, invocation: Invocation) -> Invocation:
        given = (argument.split("=", 2)[-1] for argument in invocation.arguments)
        guessed = [text for text in given if self._masker.source(text) != text]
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
        return self._masker.prose(self.address(text))

    def label(self, label: Label) -> Label:
        if label not in self._labels:
            span = label.span
            line = "".join(self._lines(span.path)[span.line - 1 : span.line])
            quotable = span.line <= len(self._lines(span.path)) and len(line) <= LONGEST_QUOTED_LINE
            source = self._masker.source(line.rstrip()) if quotable else None
            path = relative(span.path) if span.path else ""
            self._labels[label] = Label(span._replace(path=path), self.prose(label.text), source)
        return self._labels[label]

    def _unspeakable(self, sequence: Sequence) -> list[Loop]:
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
        text = _ESCAPE.sub(lambda escape: "\n" if escape[0] == "\\n" else escape[0], key[1])
        if "\n" not in text and not text.startswith("{"):
            return f'["{self._masker.prose(text)}"]'
        lines = map(self._masker.source, without_secret_data(text.split("\n")))
        return '["' + "\\n".join(lines) + '"]'

    def _lines(self, path: str) -> list[str]:
        if path not in self._files:
            self._files[path] = _quotable_lines(path, self._reader)
        return self._files[path]


def _quotable_lines(path: str, reader: Reader) -> list[str]:
    # Any line of a variable file or a state may be a secret.
    if not path or ".tfvars" in Path(path).name or ".tfstate" in Path(path).name:
        return []
    try:
        text = reader.read_text(Path(path))
    except InputError:
        return []
    lines = text.split("\n")
    if "Secret" not in text or path.endswith((".tf.json", ".tofu.json")):
        return lines
    is_hcl = path.endswith((".tf", ".tofu", ".hcl"))
    return without_secret_heredocs(lines) if is_hcl else without_secret_data(lines)
