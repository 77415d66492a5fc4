"""Text to tokens.

The grammar has no context for newlines, keywords or the inside of a heredoc, so the scanner
keeps a stack of what is open and settles those itself.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import repeat

from tfk8s_doctor.hcl.literals import normalized, number_value, unescaped
from tfk8s_doctor.hcl.syntax import Comment
from tfk8s_doctor.hcl.tokens import (
    DEEPEST_NESTING,
    END,
    MOST_TOKENS,
    PLAIN_STRING,
    PUNCTUATION,
    VALUE_ENDS,
    Token,
    too_deep,
    too_long,
    unexpected,
)
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.model.span import Span

# Letters, `_` and all beyond ASCII, which is checked later: `\w` lacks the combining marks.
_NAME = r"[^\x00-@\[-^`{-\x7f][^\x00-,./:-@\[-^`{-\x7f]*+"
# `|(?!)` never matches. Without it, Python before 3.11.5 lets a possessive group take too much.
_TOKEN = lazy_pattern(
    rf"""[ \t]*+(?:
      (?P<name>{_NAME}(?:(?:[ \t]*::[ \t]*{_NAME}|(?!)){{1,8}}+(?=\s*\())?)
    | (?P<newline>\r?\n)
    | (?P<plain_string>"(?:[^"\\$%\n]++|[$%](?!\{{)|(?!))*+")
    | (?P<quote>")
    | (?P<splat>\[\s*\*\s*\]|\.[ \t]*\*)
    | (?P<open>[(\[{{])
    | (?P<close>[)\]}}]|~\}})
    | (?P<comment>(?:\#|//)(?:[^\r\n]++|\r(?!\n)|(?!))*+|/\*(?s:.*?\*/|.*))
    | (?P<heredoc><<-?{_NAME}\r?\n)
    | (?P<operator>[=!<>]=|=>|&&|\|\||\.\.\.|<(?!<)|[=.,:?>+*/%!-])
    | (?P<number>(?<=[^.]\.)[0-9]+|[0-9]+(?:\.[0-9]+)?(?:\.?[eE][+-]?[0-9]+)?)
    | (?P<end>\Z)
    | (?P<stray><<|.)
    )""",
    re.VERBOSE,
)
_QUOTED_TEXT = lazy_pattern(r'(?:[^"\\$%\n]++|\\.|\$\$\{|%%\{|[$%](?!\{)|(?!))*+')
_BARE_LINE = lazy_pattern(r"(?:[^$%\n]++|\$\$\{|%%\{|[$%](?!\{)|(?!))*+\n?")
_KEYWORDS = frozenset({"for", "in", "if", "else", "endif", "endfor"})
_CLOSERS = {"(": ")", "[": "]", "{": "}", "${": "}", "%{": "}", "${~": "}", "%{~": "}"}
_STRAYS = {
    "'": "strings take double quotes, not single ones",
    "`": "strings take double quotes, not backticks",
    ";": 'did not expect ";"; arguments are separated by new lines',
    "&": 'did not expect "&"; the operator is "&&"',
    "|": 'did not expect "|"; the operator is "||"',
    "$": 'did not expect "$" outside a string',
    "<<": "a heredoc starts with <<NAME and then a new line",
}
_BAD_CHARACTER = "this character is not allowed outside a string or a comment"

# What the scanner is in. A newline ends an ARGUMENT or an OBJECT's item; deeper, it is a space.
_BODY, _HEADER, _ARGUMENT, _OBJECT, _BRACKETS, _LOOP, _TEXT = range(7)
_new = tuple.__new__  # a third of the cost of a named tuple's own constructor


class Scanner:
    """Scans one text. With `within`, the text is the decoded content of that JSON string."""

    def __init__(self, text: str, path: str, within: Span | None = None) -> None:
        self.comments: list[Comment] = []
        self._text = text
        self._path = path
        self._position = 1 if text.startswith("\ufeff") and not within else 0
        self._counts_lines = within is None
        self._line = within.line if within else 1
        self._margin = -within.column - 1 if within else self._position - 1  # offset of column 0
        self._tokens: list[Token] = [("", None, self._span(self._position, self._position))]
        self._context = _BRACKETS
        self._opened: list[tuple[Token, int]] = []  # with the context around each
        self._allowance = repeat(None, MOST_TOKENS)

    def body(self) -> list[Token]:
        self._context = _BODY
        return self.expression()

    def expression(self) -> list[Token]:
        self._code()
        return self._finish()

    def template(self) -> list[Token]:
        self._enter(("DBLQUOTE", "file", self._span(self._position, self._position)), _TEXT)
        self._bare_text(None)
        return self._finish()

    def _finish(self) -> list[Token]:
        return [*self._tokens[1:], (END, None, self._span(self._position, self._position))]

    def _span(self, start: int, end: int) -> Span:
        line, margin = self._line, self._margin
        return _new(Span, (self._path, line, start - margin, line, end - margin))

    def _span_over_lines(self, start: int, end: int) -> Span:
        first = self._span(start, end)
        if not self._counts_lines or not (count := self._text.count("\n", start, end)):
            return first
        self._line += count
        self._margin = self._text.rindex("\n", start, end)
        return Span(self._path, first.line, first.column, self._line, end - self._margin)

    def _code(self) -> None:
        """Scan to the end of the text, or of the `${` or `%{` that is open."""
        text, path, match_at = self._text, self._path, _TOKEN.match
        for _ in self._allowance:
            match = match_at(text, self._position)
            assert match  # the last two alternatives leave nothing out
            group = match.lastindex or 0
            start, end = match.span(group)
            self._position = end
            line, margin = self._line, self._margin
            span = _new(Span, (path, line, start - margin, line, end - margin))
            if _HANDLERS[group](self, match[group], span):
                return
        raise too_long(self._span(self._position, self._position))

    def _name(self, text: str, span: Span) -> None:
        kind = "NAME"
        if text in _KEYWORDS:
            kind = self._keyword(text)
        elif ":" in text:
            text = "".join(text.split())
        elif not text.isascii() and not text.replace("-", "_").isidentifier():
            raise InputError(_BAD_CHARACTER, span)
        if self._context == _BODY:
            self._context = _HEADER
        self._tokens.append((kind, text, span))

    def _keyword(self, word: str) -> str:
        previous = self._tokens[-1][0]
        if word == "for" and previous in ("LSQB", "LBRACE") and self._context != _BODY:
            is_index = previous == "LSQB" and self._tokens[-2][0] in VALUE_ENDS
            if not is_index:
                self._context = _LOOP
                return "FOR"
        if previous == "DIRECTIVE_START":
            self._context = _LOOP
            return word.upper()
        follows_value = previous in VALUE_ENDS or previous == "ELLIPSIS"
        is_clause = word in ("in", "if") and self._context == _LOOP and follows_value
        return word.upper() if is_clause else "NAME"

    def _newline(self, text: str, span: Span) -> None:
        if self._counts_lines:
            self._line += 1
            self._margin = self._position - 1
        if self._context == _OBJECT:
            if self._tokens[-1][0] not in ("LBRACE", "COMMA"):
                self._tokens.append(("COMMA", "\n", span))
        elif self._context == _ARGUMENT:
            if self._tokens[-1][0] not in VALUE_ENDS:
                raise InputError(
                    "expected a value before the end of the line; "
                    "an expression needs parentheses to go over several lines",
                    span,
                )
            self._context = _BODY
        elif self._context == _HEADER:
            raise InputError('expected "=" or "{" before the end of the line', span)

    def _add(self, token: Token) -> None:
        """For tokens that cannot start a line of a body, which the grammar does not see."""
        if self._context == _BODY:
            raise unexpected(token, ["NAME"])
        self._tokens.append(token)

    def _plain_string(self, text: str, span: Span) -> None:
        if self._context == _HEADER:  # the grammar takes a label only piece by piece
            quote = ("DBLQUOTE", "quoted", span)
            self._tokens += (quote, ("STRING_CHARS", text[1:-1], span), quote)
        else:
            self._add((PLAIN_STRING, normalized(text[1:-1]), span))

    def _splat(self, text: str, span: Span) -> None:
        span = self._span_over_lines(self._position - len(text), self._position)
        self._add(("ATTR_SPLAT" if text[0] == "." else "FULL_SPLAT_START", text, span))

    def _operator(self, text: str, span: Span) -> None:
        self._add((PUNCTUATION[text], text, span))
        if self._context == _HEADER and text == "=":
            self._context = _ARGUMENT

    def _number(self, text: str, span: Span) -> None:
        kind = "INT_LITERAL" if text.isdigit() else "FLOAT_LITERAL"
        self._add((kind, number_value(text, span), span))

    def _comment(self, text: str, span: Span) -> None:
        if text.startswith("/*"):
            if not text.endswith("*/", 2):
                opening = span._replace(end_column=span.column + 2)
                raise InputError("this comment is never closed", opening)
            span = self._span_over_lines(self._position - len(text), self._position)
        self.comments.append(Comment(text, span))

    def _enter(self, token: Token, context: int) -> None:
        if len(self._opened) >= DEEPEST_NESTING:
            raise too_deep(token[2])
        self._add(token)
        self._opened.append((token, _BODY if context == _BODY else self._context))
        self._context = context

    def _leave(self, token: Token) -> None:
        self._tokens.append(token)
        self._context = self._opened.pop()[1]

    def _open(self, text: str, span: Span) -> None:
        context = _BRACKETS if text != "{" else _BODY if self._context == _HEADER else _OBJECT
        self._enter((PUNCTUATION[text], text, span), context)

    def _close(self, text: str, span: Span) -> bool:
        if not self._opened:
            raise InputError(f'this "{text}" closes nothing', span)
        _, opener, place = self._opened[-1][0]
        in_template = len(opener) > 1
        if _CLOSERS[opener] != (text.lstrip("~") if in_template else text):
            raise InputError(
                f'expected "{_CLOSERS[opener]}" to close the "{opener}" on line {place.line}, '
                f'but found "{text}"',
                span,
            )
        self._leave((PUNCTUATION[text[-1]], text, span))
        return in_template

    def _end(self, text: str, span: Span) -> bool:
        if self._opened:
            _, opener, place = self._opened[-1][0]
            raise InputError(f'this "{opener}" is never closed', place)
        return True

    def _stray(self, text: str, span: Span) -> None:
        raise InputError(_STRAYS.get(text, _BAD_CHARACTER), span)

    def _quote(self, text: str, span: Span) -> None:
        self._enter(("DBLQUOTE", "quoted", span), _TEXT)
        while True:
            start = self._position
            self._position = end = _end_of(_QUOTED_TEXT, self._text, start)
            if end > start:
                place = self._span(start, end)
                self._tokens.append(
                    ("STRING_CHARS", unescaped(self._text[start:end], place), place)
                )
            if self._text.startswith('"', end):
                break
            if not self._sequence():
                raise InputError("this string is not closed before the end of its line", span)
        self._position += 1
        self._leave(("DBLQUOTE", None, self._span(end, end + 1)))

    def _heredoc(self, text: str, span: Span) -> None:
        opening = text.rstrip()
        span = span._replace(end_column=span.column + len(opening))
        self._enter(("DBLQUOTE", "indented" if text[2] == "-" else "heredoc", span), _TEXT)
        self._span_over_lines(self._position - 1, self._position)
        self._bare_text(opening[2:].lstrip("-"))

    def _bare_text(self, marker: str | None) -> None:
        """Scan unquoted text through the line that holds only `marker`, or to the end."""
        text = self._text
        while True:
            start = end = self._position
            while (following := _end_of(_BARE_LINE, text, end)) > end:
                is_whole_line = text[following - 1] == "\n" or following == len(text)
                if (
                    is_whole_line
                    and text[end - 1] == "\n"
                    and text[end:following].strip() == marker
                ):
                    break
                end = following
            if end > start:
                content = text[start:end].replace("$${", "${").replace("%%{", "%{")
                self._tokens.append(("STRING_CHARS", content, self._span_over_lines(start, end)))
            self._position = end
            if not self._sequence():
                break
        if marker and following == end:
            opening = self._opened[-1][0][2]
            raise InputError(f"this heredoc is never closed by a line with only {marker}", opening)
        self._position += len(text[end:following].rstrip())
        self._leave(("DBLQUOTE", None, self._span(end, self._position)))
        self._position = end + len(text[end:following].rstrip("\r\n"))

    def _sequence(self) -> bool:
        """Scan the `${ }` or `%{ }` that starts here, if one does."""
        start = self._position
        if not self._text.startswith(("${", "%{"), start):
            return False
        self._position += 3 if self._text.startswith("~", start + 2) else 2
        opener = self._text[start : self._position]
        kind = "INTERP_START" if opener[0] == "$" else "DIRECTIVE_START"
        self._enter((kind, opener, self._span(start, self._position)), _BRACKETS)
        self._code()
        return True


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start


# By the number of the group that matched. A true result ends the stretch of code.
_HANDLERS: dict[int, Callable[[Scanner, str, Span], bool | None]] = {
    group: getattr(Scanner, f"_{name}") for name, group in _TOKEN.groupindex.items()
}
