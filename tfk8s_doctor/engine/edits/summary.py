"""The edits made, for reports."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path

from tfk8s_doctor.engine.edits.trials import Edited
from tfk8s_doctor.engine.masking.redaction import Redactor
from tfk8s_doctor.engine.result import Diagnostic
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.words import counted, listed
from tfk8s_doctor.system.boundary import relative
from tfk8s_doctor.system.reader import Reader

_CONTEXTS = (3, 1, 0)  # lines around a change: fewer, where more would show a secret


@fast_dataclass
class EditSummary:
    fixed: tuple[Diagnostic, ...] = ()
    files: tuple[str, ...] = ()
    patch: str = ""
    masked: tuple[str, ...] = ()  # the files whose part of the patch hides a secret
    errors_left: int = 0
    uncovered: tuple[tuple[str, str, str], ...] = ()  # a rule, an address and a message

    @property
    def headline(self) -> str:
        if not self.files:
            return "No finding has a safe edit."
        return f"Fixed {counted(len(self.fixed), 'finding')} in {listed(self.files, 6)}."


def summary_of(edited: Edited) -> EditSummary:
    before, after = (
        Redactor(edited.secrets, Reader({path: pair[side] for path, pair in edited.files.items()}))
        for side in (0, 1)
    )
    # A finding that holds in several environments is fixed once.
    found = {
        (folder.directory, finding.rule, finding.address, finding.primary, finding.cause): finding
        for folder, finding in edited.fixed
    }
    patches = {
        path: _patch(path, [_sides(r, path, c) for r, c in zip((before, after), pair, strict=True)])
        for path, pair in sorted(edited.files.items())
    }
    uncovered = (
        (one.rule, after.address(str(one.address)), after.prose(one.message))
        for one in edited.uncovered
    )
    return EditSummary(
        tuple(before.diagnostic(finding, relative(key[0])) for key, finding in found.items()),
        tuple(map(relative, patches)),
        "".join(text for text, _ in patches.values()),
        tuple(relative(path) for path, (_, is_whole) in patches.items() if not is_whole),
        edited.errors_left,
        tuple(dict.fromkeys(uncovered)),
    )


_Lines = list[tuple[str, str | None]]  # each as it is and as it may be shown, if that differs


def _sides(redactor: Redactor, path: Path, content: bytes) -> _Lines:
    *ended, last = content.decode().split("\n")
    lines = [f"{line}\n" for line in ended] + [f"{last}\n\\ No newline at end of file\n"] * bool(
        last
    )
    shown = redactor.lines(path) or ["*"] * len(lines)
    return [
        (line, None if masked == line.split("\n")[0].strip("\ufeff\r") else f"{masked}\n")
        for line, masked in zip(lines, shown, strict=False)
    ]


def _patch(path: Path, sides: list[_Lines]) -> tuple[str, bool]:
    """With whether it can be applied."""
    old, new = sides
    tried = ([*_hunks(old, new, context)] for context in _CONTEXTS)
    whole = next((lines for lines in tried if all(line[2] is None for line in lines)), None)
    lines = whole or _hunks(old, new, 0)
    name = relative(path) + ("\t" if " " in relative(path) else "")
    text = "".join(mark + (masked or line) for mark, line, masked in lines)
    return f"--- a/{name}\n+++ b/{name}\n{text}", whole is not None


def _hunks(old: _Lines, new: _Lines, context: int) -> Iterator[tuple[str, str, str | None]]:
    matcher = SequenceMatcher(None, [line for line, _ in old], [line for line, _ in new])
    for group in matcher.get_grouped_opcodes(context):
        (_, a, _, c, _), (_, _, b, _, d) = group[0], group[-1]
        yield "@@", f" -{a + (b > a)},{b - a} +{c + (d > c)},{d - c} @@\n", None
        for tag, a, b, c, d in group:
            yield from ((" " if tag == "equal" else "-", *line) for line in old[a:b])
            yield from (("+", *line) for line in new[c:d] if tag != "equal")
