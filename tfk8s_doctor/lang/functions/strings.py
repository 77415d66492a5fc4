"""Functions on strings. Where they can, they keep the known parts of an opaque one."""

import re
from collections.abc import Callable
from functools import partial

from tfk8s_doctor.lang.codecs.tokens import Tokens
from tfk8s_doctor.lang.codecs.yaml import excerpt
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.functions.registry import (
    blocked,
    first_gap,
    function,
    limit_items,
    limit_length,
    plain,
    whole,
)
from tfk8s_doctor.lang.functions.text import changed, edited_lines, graphemes, pieces, respaced
from tfk8s_doctor.lang.types import BOOL, NUMBER, STRING, list_of
from tfk8s_doctor.lang.values import (
    Bool,
    Null,
    Numeric,
    Opaque,
    Seq,
    String,
    Unknown,
    Value,
    joined,
    opaque_from,
)

_TEXT = {"returns": STRING, "copes": "opaque"}
_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_WORD_START = re.compile(r"(?:^|(?<=[^\w\x80-\U0010ffff])|(?<=\s)).", re.DOTALL)


def _recased(change: Callable[[str], str], text: str) -> str:
    """Each character stays one character, and none depends on its neighbours."""
    if text.isascii():
        return change(text)
    return "".join(other if len(other := change(one)) == 1 else one for one in text)


def _recase(change: Callable[[str], str], text: String | Opaque) -> Value:
    return joined(
        _recased(change, part) if isinstance(part, str) else changed(change.__name__, part)
        for part in pieces(text)
    )


function("lower", STRING, **_TEXT)(partial(_recase, str.lower))
function("upper", STRING, **_TEXT)(partial(_recase, str.upper))


@plain("title", STRING, returns=STRING)
def title(text: str) -> str:
    return _WORD_START.sub(lambda match: _recased(str.title, match[0]), text)


@plain("strrev", STRING, returns=STRING)
def strrev(text: str) -> str:
    return "".join(reversed(graphemes(text)))


@plain("substr", STRING, NUMBER, NUMBER, returns=STRING)
def substr(text: str, offset: Numeric, length: Numeric) -> str:
    rest = graphemes(text)[whole(offset) :]
    to_the_end = whole(length) < 0 or (length == 0 and offset < 0)
    return "".join(rest if to_the_end else rest[: whole(length)])


plain("trim", STRING, STRING, returns=STRING)(str.strip)
plain("trimprefix", STRING, STRING, returns=STRING)(str.removeprefix)
plain("trimsuffix", STRING, STRING, returns=STRING)(str.removesuffix)
plain("endswith", STRING, STRING, returns=BOOL)(str.endswith)


@function("startswith", STRING, STRING, copes="all")
def startswith(text: Value, prefix: Value) -> Value:
    start = text.prefix if isinstance(text, Unknown) else pieces(text)[0]
    if isinstance(prefix, String):
        start = start if isinstance(start, str) else ""
        if isinstance(text, String) or len(start) >= len(prefix.text):
            return Bool(start.startswith(prefix.text))
    if (
        isinstance(text, Unknown)
        and not isinstance(prefix, Unknown)
        and (text.presumed or isinstance(prefix, Opaque))
    ):  # Terraform may know enough of how it starts
        return opaque_from("startswith", text, prefix, type=BOOL, not_null=True)
    gap = first_gap(text, prefix)
    assert gap is not None
    return blocked("startswith", gap, text, prefix, type=BOOL)


@function("strcontains", STRING, STRING, returns=BOOL, copes="opaque")
def strcontains(text: String | Opaque, sought: String | Opaque) -> Value:
    known = [part for part in pieces(text) if isinstance(part, str)]
    if isinstance(sought, String):
        found = any(sought.text in part for part in known)
        if found or isinstance(text, String):
            return Bool(found)
    return opaque_from("strcontains", text, sought, type=BOOL, not_null=True)


def _strip(name: str, leading: str, trailing: str, text: String | Opaque) -> Value:
    parts, skipped = pieces(text), 0
    if isinstance(first := parts[0], str):
        parts[0] = rest = first.lstrip(leading)
        skipped = first.count("\n") - rest.count("\n")
    if isinstance(last := parts[-1], str):
        parts[-1] = last.rstrip(trailing)
    parts = [part for part in parts if part != ""] or [""]
    for edge in {0, len(parts) - 1} if leading else {len(parts) - 1}:
        if isinstance(part := parts[edge], Opaque):
            parts[edge] = respaced(name, part)
    known = "".join(part for part in parts if isinstance(part, str))
    return joined(parts, lines=excerpt(text.lines, skipped, known))


function("trimspace", STRING, **_TEXT)(partial(_strip, "trimspace", _SPACE, _SPACE))
function("chomp", STRING, **_TEXT)(partial(_strip, "chomp", "", "\r\n"))


@function("indent", NUMBER, STRING, **_TEXT)
def indent(spaces: Value, text: String | Opaque) -> Value:
    if isinstance(spaces, Opaque):
        return changed("indent", spaces, text)
    if (width := whole(spaces)) < 0:
        raise EvalError("the number of spaces must not be negative")
    known = "".join(part for part in pieces(text) if isinstance(part, str))
    limit_length(len(known) + width * (known.count("\n") + 1))
    parts = [
        part.replace("\n", "\n" + " " * width)
        if isinstance(part, str)
        else respaced("indent", part, spaces)
        for part in pieces(text)
    ]
    return joined(parts, lines=edited_lines(text, parts))


@function("join", STRING, list_of(STRING), rest=list_of(STRING), **_TEXT)
def join(separator: String | Opaque, *lists: Value) -> Value:
    if isinstance(gap := first_gap(*lists), Opaque):
        return changed("join()", gap, separator, *lists)
    items = [item for one in lists if isinstance(one, Seq) for item in one.items]
    if any(isinstance(item, Null) for item in items):
        raise EvalError("a null cannot be joined")
    parts = [part for item in items for part in (*pieces(separator), *pieces(item))]
    limit_length(sum(len(part) for part in parts if isinstance(part, str)))
    parts = parts[len(pieces(separator)) :]
    known = [part for part in parts if isinstance(part, str)]
    return String("".join(known)) if len(known) == len(parts) else joined(parts)


@function("split", STRING, STRING, returns=list_of(STRING), copes="opaque")
def split(separator: String | Opaque, text: String | Opaque) -> Value:
    # Like the decoders, we take it that an opaque part starts no new YAML document.
    if isinstance(separator, Opaque) or (
        isinstance(text, Opaque) and not (text.parts and "---" in separator.text)
    ):
        return opaque_from("split", separator, text, type=list_of(STRING), not_null=True)
    tokens = Tokens(text)
    source = tokens.hide(text)
    limit_items(source.count(separator.text))
    items, line = [], 0
    for piece in source.split(separator.text) if separator.text else source:
        items.append(tokens.reveal(piece, excerpt(text.lines, line, piece)))
        line += piece.count("\n") + separator.text.count("\n")
    return Seq(tuple(items), "list", STRING)


@function("replace", STRING, STRING, STRING, **_TEXT)
def replace(text: String | Opaque, sought: String | Opaque, substitute: String | Opaque) -> Value:
    parts = _replaced(text, sought, substitute) if isinstance(sought, String) else None
    if parts is None:
        return opaque_from("replace", text, sought, substitute, type=STRING, not_null=True)
    return joined(parts, lines=edited_lines(text, parts))


def _replaced(
    text: String | Opaque, sought: String, substitute: String | Opaque
) -> list[str | Opaque] | None:
    needle = sought.text
    if len(needle) > 1 and needle[0] == needle[-1] == "/":
        if isinstance(text, Opaque) or isinstance(substitute, Opaque):
            return None
        from tfk8s_doctor.lang.functions.patterns import substituted

        return [substituted(needle[1:-1], text.text, substitute.text)]
    if isinstance(text, Opaque) and (not needle or _may_straddle(pieces(text), needle)):
        return None
    tokens = Tokens(text, substitute)
    filler = tokens.hide(substitute)
    result: list[str | Opaque] = []
    for part in pieces(text):
        if isinstance(part, Opaque):
            result.append(changed("replace", part, sought, substitute))
        else:
            limit_length(len(part) + part.count(needle) * len(filler))
            result += pieces(tokens.reveal(part.replace(needle, filler)))
    return result


def _may_straddle(parts: list[str | Opaque], needle: str) -> bool:
    """Whether a match could lie partly in a known part and partly in an opaque one."""
    heads = tuple(needle[:cut] for cut in range(1, min(len(needle), 256)))
    tails = tuple(needle[-cut:] for cut in range(1, min(len(needle), 256)))
    return any(
        (position < len(parts) - 1 and part.endswith(heads))
        or (position > 0 and (part.startswith(tails) or part in needle[1:]))
        for position, part in enumerate(parts)
        if isinstance(part, str)
    )
