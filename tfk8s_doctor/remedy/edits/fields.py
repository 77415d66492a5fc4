"""Changes one field of an object where it is written: in HCL, in YAML or JSON, or in a template."""

from __future__ import annotations

import json
import re

from tfk8s_doctor.hcl.source import Source, Splice
from tfk8s_doctor.hcl.syntax import Literal
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.edits import FieldEdit, SeparatorEdit

# Never one with an interpolation, whose value is written somewhere else.
_SCALAR = r""""[^"\\$%\n]*"|'[^'$%\n]*'|\[\s*\]|\{\s*\}|[^\s,\[\]{}#"'$%&*!|>]+"""
_PLAIN = re.compile(r"[0-9]+(?:m|[kMGTP]i?|Ki)")  # YAML reads these as text
_NOTHING = re.compile(r"\s*(?:#.*)?")
_PARENT = re.compile(r"""\s*(?:- +)*[\w"'./-]+:(?=\s*(?:#.*)?$)""")


def value_splices(source: Source, edit: FieldEdit | SeparatorEdit) -> list[Splice]:
    """None at all where the value is not plainly written in this file."""
    if isinstance(edit, SeparatorEdit):
        for number in range(edit.value.line, 0, -1):
            start, line = source.line(number)
            if line.strip() == "---":
                return [Splice(start, source.line(number + 1)[0], "")]
        return []
    if edit.text is not None:
        return _set_in_hcl(source, edit, edit.text) or _set_in_text(source, edit, edit.text)
    return _dropped_in_hcl(source, edit) or _dropped_in_text(source, edit)


def _set_in_hcl(source: Source, edit: FieldEdit, text: str) -> list[Splice]:
    start, end = source.extent(edit.value) if edit.value else (0, 0)
    is_literal = re.fullmatch(r'"[^"$%\n]*"|[0-9][0-9.eE+-]*', source.text[start:end])
    return [Splice(start, end, quote(text))] if source.is_hcl and is_literal else []


def _dropped_in_hcl(source: Source, edit: FieldEdit) -> list[Splice]:
    for place in filter(None, (edit.value, edit.holder)) if source.is_hcl else ():
        for key, value in source.entries.get(place[1:], ()):
            is_it = place is edit.holder or value.span[1:] == place[1:]
            if is_it and isinstance(key, Literal) and key.value == edit.key:
                return [source.removal(source.extent(key.span)[0], source.extent(value.span)[1])]
    return []


def _key(edit: FieldEdit) -> str:
    name = re.escape(edit.key)
    return rf"""(?<![\w./-])(?P<key>{name}|"{name}"|'{name}')\s*:"""


def _pair(source: Source, edit: FieldEdit) -> tuple[int, re.Match[str]] | None:
    """The key with a simple value on the value's own line, and that line's offset."""
    if edit.value is None:
        return None
    start, line = source.line(edit.value.line)
    found = list(re.finditer(rf"{_key(edit)}\s*(?P<value>{_SCALAR})(?=\s*(?:[,}}#]|$))", line))
    if len(found) > 1:
        found = [one for one in found if one.start("value") + 1 == edit.value.column]
    return (start, found[0]) if found else None


def _set_in_text(source: Source, edit: FieldEdit, text: str) -> list[Splice]:
    if (pair := _pair(source, edit)) is None:
        return []
    start, found = pair
    new = json.dumps(text)
    if found["value"].startswith("'"):
        new = f"'{text}'"
    elif _PLAIN.fullmatch(text) and '"' not in (found["value"][0], found["key"][0]):
        new = text
    return [Splice(start + found.start("value"), start + found.end("value"), new)]


def _dropped_in_text(source: Source, edit: FieldEdit) -> list[Splice]:
    pair = _pair(source, edit)
    if pair and (pair[1]["key"][0] == '"' or pair[1].string[: pair[1].start()].strip(" -")):
        start, end = (pair[0] + at for at in pair[1].span())
        before = source.text[:start].rstrip() if source.text[end:].lstrip()[:1] == "}" else ""
        if before.endswith(","):  # JSON allows no comma after the last entry
            return [Splice(len(before) - 1, end, "")]
        return [source.removal(start, end)]
    number = edit.value.line if edit.value else 0
    opening = re.compile(rf"(?P<margin> *(?:- +)*){_key(edit)}(?:\s|$)")
    if number and not opening.match(source.line(number)[1]):  # the value starts below its key
        number = _neighbour(source, number, -1)
    found = opening.match(source.line(number)[1]) if number else None
    splices = _dropped_block(source, number, found["margin"]) if found else []
    is_literal = not any("${" in source.text[start:end] for start, end, _ in splices)
    return splices if is_literal or edit.holder else []


def _dropped_block(source: Source, number: int, margin: str) -> list[Splice]:
    last = number
    while (after := _neighbour(source, last, 1)) and _is_below(source.line(after)[1], len(margin)):
        last = after
    start, end = source.line(number)[0], source.line(last + 1)[0]
    # With other variables, what a template writes next may belong to this key.
    is_open = after and source.line(after)[1].lstrip().startswith(("%{", "${"))
    if is_open or "%{" in source.text[start:end]:
        return []
    has_next = after and _depth(source.line(after)[1]) == len(margin)
    if margin.strip():  # the first key of a list's item
        if has_next and after == last + 1:
            return [Splice(start + len(margin), end + len(margin), "")]
        return []
    comment = re.search(r"\s(#[^\"']*)$", source.line(number)[1]) if last == number else None
    dropped = Splice(start, end, f"{margin}{comment[1]}\n" if comment else "")
    offset, above = source.line(_neighbour(source, number, -1))
    if has_next or not margin or _depth(above) >= len(margin) or not (key := _PARENT.match(above)):
        return [dropped]
    is_item = above.lstrip().startswith("- ") and key.end() - len(key[0].split()[-1]) == len(margin)
    return (
        [dropped] if is_item else [Splice(offset + key.end(), offset + key.end(), " {}"), dropped]
    )


def _neighbour(source: Source, number: int, step: int) -> int:
    """The nearest line that is neither empty nor a comment, or 0."""
    numbers = range(number + step, source.line_count + 1 if step > 0 else 0, step)
    return next((n for n in numbers if not _NOTHING.fullmatch(source.line(n)[1])), 0)


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_below(line: str, depth: int) -> bool:
    """A list may stand as far left as its key."""
    return _depth(line) > depth or (_depth(line) == depth and line.lstrip().startswith("- "))
