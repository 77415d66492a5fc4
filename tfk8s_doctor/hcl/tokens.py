"""Tokens, named as python-hcl2's grammar names its terminals, and their words in messages."""

from collections.abc import Collection
from typing import Any, TypeAlias

from tfk8s_doctor.model.errors import InputError, TooLargeError
from tfk8s_doctor.model.span import Span

# Kind, value, span. Tokens and nodes alike end with their span.
Token: TypeAlias = tuple[str, Any, Span]

END = "$END"
PLAIN_STRING = "TEMPLATE_STRING"  # the grammar's only terminal for a whole string
DEEPEST_NESTING = 200
MOST_TOKENS = 2_000_000  # in one text; about 250,000 usual lines

PUNCTUATION = {
    "==": "DOUBLE_EQ",
    "!=": "NEQ",
    "<": "LT",
    ">": "GT",
    "<=": "LEQ",
    ">=": "GEQ",
    "-": "MINUS",
    "*": "ASTERISK",
    "/": "SLASH",
    "%": "PERCENT",
    "&&": "DOUBLE_AMP",
    "||": "DOUBLE_PIPE",
    "+": "PLUS",
    "!": "NOT",
    "?": "QMARK",
    "(": "LPAR",
    ")": "RPAR",
    "{": "LBRACE",
    "}": "RBRACE",
    "[": "LSQB",
    "]": "RSQB",
    ",": "COMMA",
    ".": "DOT",
    "=": "EQ",
    ":": "COLON",
    "=>": "FOR_OBJECT_ARROW",
    "...": "ELLIPSIS",
}
VALUE_ENDS = frozenset(
    {"NAME", "INT_LITERAL", "FLOAT_LITERAL", PLAIN_STRING, "DBLQUOTE"}
    | {"RPAR", "RSQB", "RBRACE", "ATTR_SPLAT", "FULL_SPLAT_START"}
)

# Names, numbers and strings are not quoted: a mistyped line may hold a password.
_WORDS = {
    **{kind: f'"{text}"' for text, kind in PUNCTUATION.items()},
    **{word.upper(): f'"{word}"' for word in ("for", "in", "if", "else", "endif", "endfor")},
    "NAME": "a name",
    "INT_LITERAL": "a number",
    "FLOAT_LITERAL": "a number",
    PLAIN_STRING: "a string",
    "DBLQUOTE": "a string",
    "ATTR_SPLAT": '".*"',
    "FULL_SPLAT_START": '"[*]"',
    END: "the end of the text",
}
_MOST_ALTERNATIVES = 4


def unexpected(token: Token, acceptable: Collection[str] = ()) -> InputError:
    kind, value, span = token
    found = "the end of the line" if (kind, value) == ("COMMA", "\n") else _WORDS.get(kind, "text")
    if "expr_term" in acceptable or ("NOT" in acceptable and "COMMA" not in acceptable):
        return InputError(f"expected a value, but found {found}", span)
    wanted = sorted({_WORDS[kind] for kind in acceptable if kind in _WORDS})
    if 0 < len(wanted) <= _MOST_ALTERNATIVES:
        return InputError(f"expected {' or '.join(wanted)}, but found {found}", span)
    if kind in ("NAME", "INT_LITERAL", "FLOAT_LITERAL", PLAIN_STRING, "DBLQUOTE"):
        return InputError(f"did not expect {found} here; is a comma or an operator missing?", span)
    return InputError(f"did not expect {found} here", span)


def too_long(span: Span) -> InputError:
    return TooLargeError(f"this file holds more than {MOST_TOKENS:,} tokens", span)


def too_deep(span: Span) -> InputError:
    return TooLargeError(f"this is nested more than {DEEPEST_NESTING} levels deep", span)
