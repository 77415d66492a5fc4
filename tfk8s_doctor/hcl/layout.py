"""Indentation and alignment as `terraform fmt` sets them, for a file that has been edited."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import groupby

from tfk8s_doctor.hcl.scan import Scanner
from tfk8s_doctor.hcl.tokens import END
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.span import Span

_BRACKETS = {"LPAR": 1, "LSQB": 1, "LBRACE": 1, "RPAR": -1, "RSQB": -1, "RBRACE": -1}
_MOST_UNTIDY = 0.1  # of a file's lines; with more, it has a style of its own


@fast_dataclass(frozen=False)
class _Line:
    number: int  # from 0
    text: str
    net: int = 0  # brackets opened, less those closed
    equals: int | None = None  # the offset of its first "="
    net_before_equals: int = 0
    comment: int | None = None  # the offset of one that follows code
    has_code: bool = False
    # The cells, of which each of the last two is aligned with those of its neighbours.
    lead: str = ""
    assignment: str = ""
    remark: str = ""


def tidied(edited: str, original: str) -> str:
    """Lines that were untidy before the edit stay as they are. Raises InputError."""
    old = original.split("\n")
    untidy = [line for line, tidy in zip(old, formatted(original), strict=True) if line != tidy]
    if len(untidy) > len(old) * _MOST_UNTIDY:
        return edited
    kept = set(untidy)
    pairs = zip(edited.split("\n"), formatted(edited), strict=True)
    return "\n".join(line if line in kept else tidy for line, tidy in pairs)


def formatted(text: str, margin: str = "") -> list[str]:
    """Its lines. Raises InputError."""
    result, lines = text.split("\n"), _scanned(text)
    for line, depth in zip(lines, _depths(lines), strict=True):
        code = line.text[: line.comment]
        # A value that goes on for more lines is not aligned.
        at = line.equals if line.net == line.net_before_equals else None
        line.lead = "  " * depth + code[:at].strip()
        line.assignment = "" if at is None else f"= {code[at + 1 :].strip()}"
        line.remark = "" if line.comment is None else line.text[line.comment :]
        if at is None and line.equals is not None:
            line.lead = f"{'  ' * depth}{code[: line.equals].strip()} {code[line.equals :].strip()}"
    for cell in (lambda line: line.assignment, lambda line: line.remark):
        _align(lines, cell)
    for line in lines:
        result[line.number] = margin + line.lead if line.text.strip() else ""
    return result


def _align(lines: list[_Line], cell: Callable[[_Line], str]) -> None:
    for has_cell, run in groupby(lines, lambda line: bool(cell(line))):
        chain = list(run) if has_cell else []
        width = max((len(line.lead) for line in chain), default=0)
        for line in chain:
            line.lead = f"{line.lead.ljust(width)} {cell(line)}"


def _depths(lines: list[_Line]) -> Iterator[int]:
    """A line indents those after it by one step, however many brackets it opens."""
    opened: list[int] = []
    for line in lines:
        closed = max(-line.net, 0)
        while closed and opened:
            step = min(closed, opened[-1])
            closed, opened[-1] = closed - step, opened[-1] - step
            del opened[len(opened) - (not opened[-1]) :]
        yield len(opened)
        opened += [line.net] if line.net > 0 else []


def _scanned(text: str) -> list[_Line]:
    """Without the lines that only continue a string, a heredoc or a comment."""
    scanner = Scanner(text, "")
    lines = [_Line(number, line) for number, line in enumerate(text.split("\n"))]
    owner = list(lines)  # the line that each continues, or itself
    strings: list[Span] = []
    for kind, value, span in scanner.body():
        line = owner[span.line - 1]
        if kind == "DBLQUOTE" and value and span not in strings:  # a label's quotes are alike
            strings.append(span)
        elif kind == "DBLQUOTE":
            start = strings.pop().line
            owner[start : span.end_line] = [owner[start - 1]] * (span.end_line - start)
        elif not strings:
            if kind == "EQ" and line.equals is None and line.number == span.line - 1:
                line.equals, line.net_before_equals = span.column - 1, line.net
            line.net += _BRACKETS.get(kind, 0)
        line.has_code |= kind != END and value != "\n"
    for comment in scanner.comments:
        span, line = comment.span, lines[comment.span.line - 1]
        owner[span.line : span.end_line] = [line] * (span.end_line - span.line)
        if line.has_code and not comment.text.startswith("/*"):
            line.comment = span.column - 1
    return [line for line in lines if owner[line.number] is line]
