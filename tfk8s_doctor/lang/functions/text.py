"""Helpers for the functions that work on strings."""

from collections.abc import Sequence

from tfk8s_doctor.lang.codecs.tokens import Encoded
from tfk8s_doctor.lang.codecs.yaml import excerpt
from tfk8s_doctor.lang.types import STRING
from tfk8s_doctor.lang.values import Opaque, String, Value, opaque_from
from tfk8s_doctor.model.span import LineMap


def graphemes(text: str) -> Sequence[str]:
    """What Terraform counts as characters."""
    if text.isascii() and "\r\n" not in text:
        return text
    import regex

    clusters: list[str] = regex.findall(r"\X", text)
    return clusters


def pieces(text: Value) -> list[str | Opaque]:
    if isinstance(text, String):
        return [text.text]
    assert isinstance(text, Opaque)
    return list(text.parts or (text,))


def changed(operation: str, part: Opaque, *arguments: Value) -> Opaque:
    return opaque_from(operation, part, *arguments, type=STRING, not_null=True)


def respaced(operation: str, part: Opaque, *arguments: Value) -> Opaque:
    """An opaque part whose white space may have changed. An encoded value still decodes."""
    return part if isinstance(part.identity, Encoded) else changed(operation, part, *arguments)


def edited_lines(before: String | Opaque, after: Sequence[str | Opaque]) -> LineMap | None:
    """The line map after an edit inside lines. None if lines came or went."""
    old, new = (
        "".join(part for part in parts if isinstance(part, str))
        for parts in (pieces(before), after)
    )
    return excerpt(before.lines, 0, new) if old.count("\n") == new.count("\n") else None
