"""RE2's syntax, as the `regex` package spells it."""

import re

from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.functions.registry import Uncomputable
from tfk8s_doctor.model.fast_dataclass import fast_dataclass

LONGEST_PATTERN = 20_000
DEEPEST_GROUP = 50
_MOST_REPEATS = 1000  # RE2's own limit
_ESCAPE = (
    r"\\(?:[pP]\{\^?\w+\}|[pP]\w|x\{[0-9a-fA-F]{1,6}\}|x[0-9a-fA-F]{2}"
    r"|0[0-7]{0,2}|[1-7][0-7]{1,2}|.)"
)
_PIECE = re.compile(
    r"\\Q(?P<quoted>.*?)(?:\\E|\Z)"
    rf"|(?P<escape>{_ESCAPE})"
    r"|\[(?P<negated>\^?+)(?P<members>\]?+(?:\[:\^?\w+:\]|\\.|[^\]\\]|(?!))*+)\]"
    r"|\(\?(?P<flags>[imsU]*(?:-[imsU]+)?)(?P<scope>[:)])"
    r"|(?P<group>\((?:\?P?<(?P<name>\w+)>)?)"
    r"|(?P<repeat>(?:[*+?]|\{(?P<least>[0-9]{1,9})(?:,(?P<most>[0-9]{0,9}))?\})\??)"
    r"|.",
    re.DOTALL,
)
_MEMBER = re.compile(rf"\[:\^?\w+:\]|{_ESCAPE}|.", re.DOTALL)
_CLASSES = {
    "d": "0-9",
    "s": r"\t\n\f\r ",
    "w": "0-9A-Za-z_",
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "ascii": r"\x00-\x7f",
    "blank": r"\t ",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": r"\x21-\x7e",
    "lower": "a-z",
    "print": r"\x20-\x7e",
    "punct": r"\x21-\x2f\x3a-\x40\x5b-\x60\x7b-\x7e",
    "space": r"\t-\r ",
    "upper": "A-Z",
    "word": "0-9A-Za-z_",
    "xdigit": "0-9A-Fa-f",
}
_ANCHORS = {r"\A": r"\A", r"\z": r"\Z", r"\b": r"(?a:\b)", r"\B": r"(?a:\B)"}


@fast_dataclass(frozen=False, slots=True)
class _Group:
    flags: set[str]
    repeats: int = 1  # the most that anything in it is repeated


def translate(pattern: str) -> tuple[str, list[str]]:
    """The pattern for the package's version 1, and the name, or "", of each capturing group."""
    if len(pattern) > LONGEST_PATTERN:
        raise Uncomputable(f"has a pattern of more than {LONGEST_PATTERN:,} characters")
    groups, names, written = [_Group(set())], [], ["(?-f)"]
    repeats = 0  # of the last thing written; 0 where nothing can be repeated
    for piece in _PIECE.finditer(pattern):
        if piece["repeat"]:
            written.append(_repeat(piece, groups[-1], repeats))
            repeats = 0
        elif piece["scope"] or piece["group"]:
            written.append(_opening(piece, groups))
            names += [piece["name"] or ""] if piece["group"] else []
            repeats = 0
        elif piece[0] == ")" and len(groups) > 1:
            repeats = groups.pop().repeats
            groups[-1].repeats = max(groups[-1].repeats, repeats)
            written.append(")")
        else:
            written.append(_atom(piece, groups[-1].flags))
            repeats = int(piece[0] != "|")
    if len(groups) > 1:
        raise invalid()
    return "".join(written), names


def invalid() -> EvalError:
    return EvalError("the regular expression is not valid RE2")


def _opening(piece: re.Match[str], groups: list[_Group]) -> str:
    added, _, removed = (piece["flags"] or "").partition("-")
    flags = (groups[-1].flags | set(added)) - set(removed)
    case = "i" if "i" in flags else "-i"
    if piece["scope"] == ")":
        groups[-1].flags = flags
        return f"(?{case})"
    if len(groups) > DEEPEST_GROUP:
        raise Uncomputable(f"has a pattern that nests more than {DEEPEST_GROUP} deep")
    groups.append(_Group(flags))
    return "(" if piece["group"] else f"(?{case}:"


def _repeat(piece: re.Match[str], group: _Group, inner: int) -> str:
    total = inner * max(int(piece["least"] or 1), int(piece["most"] or 1))
    if not inner or total > _MOST_REPEATS:
        raise invalid()
    group.repeats = max(group.repeats, total)
    lazy = len(piece[0]) > 1 and piece[0].endswith("?")
    return (piece[0][:-1] if lazy else piece[0]) + "?" * (lazy != ("U" in group.flags))


def _atom(piece: re.Match[str], flags: set[str]) -> str:
    text = piece[0]
    if piece["quoted"] is not None:
        return "".join(map(_literal, piece["quoted"]))
    if piece["escape"]:
        return _ANCHORS.get(text) or _escape(text)
    if piece["members"]:
        return f"[{piece['negated']}{_members(piece['members'])}]"
    if text in "[)\\":
        raise invalid()
    if text == "$":
        return r"(?m:$)" if "m" in flags else r"(?:\Z)"
    if text == "^":
        return r"(?m:^)" if "m" in flags else r"(?:\A)"
    if text == ".":
        return r"(?s:.)" if "s" in flags else "."
    return text if text == "|" else _literal(text)


def _members(text: str) -> str:
    written: list[str] = []
    members = _MEMBER.findall(text)
    can_start_range = in_range = False
    for position, member in enumerate(members):
        if member == "-" and can_start_range and position < len(members) - 1:
            written.append("-")
            can_start_range, in_range = False, True
            continue
        if member.startswith("[:"):
            written.append(_class(member.strip("[:^]"), "^" in member))
        else:
            written.append(_escape(member) if len(member) > 1 else _literal(member))
        can_start_range = not in_range and not written[-1].startswith(("[", r"\p", r"\P"))
        in_range = False
    return "".join(written)


def _class(name: str, negated: bool) -> str:
    if name not in _CLASSES:
        raise invalid()
    return f"[{'^' * negated}{_CLASSES[name]}]"


def _escape(text: str) -> str:
    letter, rest = text[1], text[2:]
    if letter in "dswDSW":
        return _class(letter.lower(), letter.isupper())
    if letter in "aftnrv" or (letter in "pP" and rest):
        return text
    if letter == "x" and rest:
        return f"\\U{int(rest.strip('{}'), 16):08x}"
    if letter == "0" or (letter.isdigit() and rest):
        return _literal(chr(int(text[1:], 8)))
    if letter.isalnum() or not letter.isascii():
        raise invalid()
    return _literal(letter)


def _literal(character: str) -> str:
    return character if character.isalnum() else f"\\U{ord(character):08x}"
