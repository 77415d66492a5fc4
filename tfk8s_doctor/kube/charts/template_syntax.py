"""Go templates, as far as Helm charts use them: text to a tree."""

from __future__ import annotations

import json
import re
from collections import deque
from collections.abc import Iterator
from typing import TypeAlias

from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple

DEEPEST_NESTING = 100


class TemplateError(Exception):
    """A template that does not parse, or whose rendering passes a limit."""


@fast_dataclass(slots=True)
class Constant:
    value: str | int | float | bool | None


@fast_dataclass(slots=True)
class FunctionName:
    name: str


@fast_dataclass(slots=True)
class FieldAccess:
    start: str | Pipeline | FunctionName  # a string is "." or a variable
    fields: tuple[str, ...]


Operand: TypeAlias = Constant | FunctionName | FieldAccess


@fast_dataclass(slots=True)
class Pipeline:
    commands: tuple[tuple[Operand, ...], ...]
    variables: tuple[str, ...] = ()
    declares: bool = True  # := and not =


@fast_dataclass(slots=True)
class Control:
    keyword: str  # if, with or range
    subject: Pipeline
    body: tuple[Node, ...]
    otherwise: tuple[Node, ...]


@fast_dataclass(slots=True)
class Jump:
    keyword: str  # break or continue


Node: TypeAlias = str | Pipeline | Control | Jump


class ParsedTemplate(NamedTuple):
    body: tuple[Node, ...]
    definitions: dict[str, tuple[Node, ...]]


_TOKEN = re.compile(
    r"""(?P<close>\s+-\}\}|\s*\}\})
      | \s*(?: (?P<comment>/\*.*?\*/)
             | (?P<token> "(?:[^"\\\n]|\\.|(?!))*+" | `[^`]*+` | '(?:[^'\\\n]|\\.|(?!))++'
                        | := | [=|(,] | \)(?:\.\w+|(?!))*+ | [-+]?\d[\w.]*+
                        | (?:if|with|range)(?=[.$]) | [$.\w]++ ))""",
    re.VERBOSE | re.DOTALL,
)
_CONSTANTS = {"true": True, "false": False, "nil": None}
_Words = deque[str]


def parse(text: str) -> ParsedTemplate:
    parser = _TemplateParser(_pieces(text))
    body, closing = parser.nodes(0)
    if closing is not None:
        raise TemplateError("an end or else with nothing to close")
    return ParsedTemplate(body, parser.definitions)


def _pieces(text: str) -> Iterator[str | _Words]:
    """Text, and the words of each action."""
    position, trim = 0, False
    while True:
        start = text.find("{{", position)
        plain = text[position : start if start >= 0 else None]
        plain = plain.lstrip(" \t\r\n") if trim else plain
        if start < 0:
            yield plain
            return
        trim = text[start + 2 : start + 3] == "-" and text[start + 3 : start + 4].isspace()
        yield plain.rstrip(" \t\r\n") if trim else plain
        position = start + 2 + trim
        words: _Words = deque()
        while (match := _TOKEN.match(text, position)) and not match["close"]:
            position = match.end()
            words.extend([match["token"]] if match["token"] else [])
        if match is None:
            raise TemplateError("an action that is not closed")
        position, trim = match.end(), "-" in match["close"]
        if words:
            yield words


class _TemplateParser:
    def __init__(self, pieces: Iterator[str | _Words]) -> None:
        self.pieces = pieces
        self.definitions: dict[str, tuple[Node, ...]] = {}

    def nodes(self, depth: int) -> tuple[tuple[Node, ...], _Words | None]:
        """Up to an `end` or `else`, which is returned too."""
        if depth > DEEPEST_NESTING:
            raise TemplateError("blocks are nested too deeply")
        nodes: list[Node] = []
        for piece in self.pieces:
            if isinstance(piece, str):
                nodes += [piece] if piece else []
            elif piece[0] in ("end", "else"):
                return tuple(nodes), piece
            else:
                nodes += self.action(piece, depth + 1)
        return tuple(nodes), None

    def action(self, words: _Words, depth: int) -> list[Node]:
        keyword = words[0]
        if keyword in ("if", "with", "range"):
            return [self.control(words, depth)]
        if keyword in ("break", "continue"):
            return [Jump(keyword)]
        if keyword not in ("define", "block", "template"):
            return [_whole_pipeline(words)]
        words.popleft()
        name = _operand(words, 0) if words else None
        if not isinstance(name, Constant) or not isinstance(name.value, str):
            raise TemplateError(f"{keyword} needs a name")
        if keyword != "template":
            self.definitions[name.value] = self.up_to_end(depth)
        dot = FieldAccess(_whole_pipeline(words), ()) if words else Constant(None)
        return [] if keyword == "define" else [Pipeline(((FunctionName("include"), name, dot),))]

    def control(self, words: _Words, depth: int) -> Control:
        keyword, subject = words.popleft(), _whole_pipeline(words)
        body, closing = self.nodes(depth)
        if closing is None:
            raise TemplateError(f"{keyword} has no end")
        if closing.popleft() == "end":
            return Control(keyword, subject, body, ())
        if closing and closing[0] not in ("if", "with"):
            raise TemplateError("else may be followed only by if or with")
        otherwise = (self.control(closing, depth + 1),) if closing else self.up_to_end(depth)
        return Control(keyword, subject, body, otherwise)

    def up_to_end(self, depth: int) -> tuple[Node, ...]:
        body, closing = self.nodes(depth)
        if closing is None or closing[0] != "end":
            raise TemplateError("a block has no end")
        return body


def _whole_pipeline(words: _Words) -> Pipeline:
    pipeline = _pipeline(words, 0)
    if words:
        raise TemplateError("a parenthesis that closes nothing")
    return pipeline


def _pipeline(words: _Words, depth: int) -> Pipeline:
    if depth > DEEPEST_NESTING:
        raise TemplateError("parentheses are nested too deeply")
    variables: tuple[str, ...] = ()
    declares = True
    for at in (1, 3):
        if len(words) > at and words[at] in (":=", "=") and (at == 1 or words[1] == ","):
            variables = tuple(words.popleft() for _ in range(at))[::2]
            declares = words.popleft() == ":="
            break
    commands: list[list[Operand]] = [[]]
    while words and not words[0].startswith(")"):
        if words[0] == "|":
            words.popleft()
            commands.append([])
        else:
            commands[-1].append(_operand(words, depth))
    if len(commands) > 1 and not commands[-1]:
        commands.pop()  # Go lets a pipeline end in a bar
    if not all(commands):
        raise TemplateError("an empty command")
    return Pipeline(tuple(map(tuple, commands)), variables, declares)


def _operand(words: _Words, depth: int) -> Operand:
    word = words.popleft()
    if word == "(":
        inner = _pipeline(words, depth + 1)
        if not words:
            raise TemplateError("a parenthesis that is not closed")
        return FieldAccess(inner, tuple(words.popleft().split(".")[1:]))
    if word[0] in "\"`'+-" or word[0].isdigit():
        return Constant(_literal(word))
    if word in _CONSTANTS:
        return Constant(_CONSTANTS[word])
    if word in (":=", "=", ",", "|") or word[0] == ")":
        raise TemplateError("a stray operator")
    head, *fields = word.split(".")
    if not head or head[0] == "$":
        return FieldAccess(head or ".", tuple(filter(None, fields)))
    return FieldAccess(FunctionName(head), tuple(fields)) if fields else FunctionName(head)


def _literal(word: str) -> str | int | float:
    try:
        if word[0] == "`" or (word[0] == '"' and "\\" not in word):
            return word[1:-1]
        if word[0] == '"':
            as_json = re.sub(r"\\(x|.)", lambda m: r"\u00" if m[1] == "x" else m[0], word)
            return str(json.loads(as_json, strict=False))
        if word[0] == "'":
            return ord(word[-2])
        if re.fullmatch(r"0[0-7]+", word):
            return int(word, 8)
        return float(word) if re.fullmatch(r"[-+]?\d+[.eE].*", word) else int(word, 0)
    except ValueError:
        raise TemplateError("a literal that is not valid") from None
