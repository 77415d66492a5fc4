"""The keys and values around a cursor, in HCL or YAML that need not parse."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import field
from pathlib import Path

from tfk8s_doctor.lang.values import ValuePath
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple

HCL_SUFFIXES = (".tf", ".tofu", ".tfvars", ".hcl")
_MARK = "\ue000"  # stands at the cursor, so that there is a word even where none is typed yet
_HEREDOC = r"<<-?(?P<end>\w+)\n(?P<body>(?s:.*?))^[ \t]*(?P=end)$"
_BLOCK_START = re.compile(
    rf"^[ \t]*/\*(?s:.*?)\*/|{_HEREDOC}|^(?P<block>resource|data|ephemeral|module|variable|locals"
    r'|output|provider|terraform|moved|import|removed|check)\b(?![ \t]*=)(?=[ \t"{]|$)',
    re.MULTILINE,
)
_TOKEN = re.compile(
    rf"(?P<comment>(?:#|//).*|/\*(?s:.*?)\*/)|{_HEREDOC}"
    r'|"(?P<string>(?:\\.|\$\{[^}\n]*\}|[^"\n])*)"?'
    rf"|(?P<word>[\w{_MARK}][\w{_MARK}./-]*)|[=!<>]=|=>|[\n{{}}\[\](),=:?]",
    re.MULTILINE,
)
_YAML_LINE = re.compile(
    r"""(?P<margin> *)(?P<dashes>(?:-(?: +|$))*)"""
    r"""(?:(?P<quote>["']?)(?P<key>[^\s"'#:{\[][^\s"':]*)(?P=quote):(?: +|$))?"""
    r"""(?P<opening>["']?)(?P<value>.*?)["']?(?: +#.*| *)$"""
)
_DOCUMENT_START = re.compile(r"^---", re.MULTILINE)
# What is written in their arguments has the shape of their result.
_TRANSPARENT = "coalesce concat jsonencode merge tolist tomap try yamldecode yamlencode".split()
_IN_CALL = "()"
_CLOSES = {"}": "{", "]": "[", ")": "("}
_MANIFEST_ARGUMENTS = {("kubernetes_manifest", "manifest"), ("kubectl_manifest", "yaml_body")}


class Word(NamedTuple):
    text: str
    start: int  # offsets in the file, without the quotes
    end: int
    is_quoted: bool = False


@fast_dataclass(frozen=False, eq=False)
class Entry:
    """A block, a key with its value, or an item of a list."""

    parent: Entry | None = None
    step: str | int = ""
    key: Word | None = None
    is_yaml: bool = False
    is_assigned: bool = False
    labels: list[str] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)  # of its value
    children: list[Entry] = field(default_factory=list)

    def add(self, key: Word | None = None, *, is_yaml: bool = False) -> Entry:
        """Without a key, the next item."""
        self.children.append(Entry(self, key.text if key else len(self.children), key, is_yaml))
        return self.children[-1]

    @property
    def lineage(self) -> list[Entry]:
        """From the document down to this."""
        found = [self]
        while parent := found[-1].parent:
            found.append(parent)
        return found[::-1]

    def literal(self, key: str) -> Word | None:
        """The plain text that a key of it is set to."""
        for child in self.children:
            if child.step == key and len(child.words) == 1:
                word = child.words[0]
                return word if (word.is_quoted or child.is_yaml) and "${" not in word.text else None
        return None


class Cursor(NamedTuple):
    entry: Entry
    word: Word  # under the cursor; it may be empty
    is_on_key: bool

    @property
    def block(self) -> str | None:
        """The resource around it, as in an address."""
        top = self.entry.lineage[1]
        return ".".join(top.labels) if top.step == "resource" else None

    @property
    def manifest(self) -> Entry | None:
        """The outermost object around it that is one, or is about to become one."""
        lineage = self.entry.lineage[:-1]
        for entry in lineage:
            keys = {child.step for child in entry.children if child is not self.entry}
            owner = entry.parent.labels[0] if entry.parent and entry.parent.labels else ""
            is_new_document = entry is lineage[0] and entry.is_yaml and keys <= {"kind", "metadata"}
            is_typed_here = self.entry.parent is entry and self.entry.step == "apiVersion"
            is_argument = (owner, entry.step) in _MANIFEST_ARGUMENTS
            if "apiVersion" in keys or is_typed_here or is_argument or is_new_document:
                return entry
        return None

    def path_from(self, manifest: Entry) -> ValuePath:
        lineage = self.entry.lineage
        return tuple(entry.step for entry in lineage[lineage.index(manifest) + 1 :])


def block_starts(text: str) -> list[int]:
    """The offsets that divide a file into its top-level blocks, from 0 on."""
    return sorted({0, *(found.start() for found in _BLOCK_START.finditer(text) if found["block"])})


def document_around(path: Path, text: str, offset: int) -> tuple[int, int]:
    """The extent of the top-level block, or of the YAML document."""
    is_hcl = path.suffix in HCL_SUFFIXES
    starts = block_starts(text) if is_hcl else [m.start() for m in _DOCUMENT_START.finditer(text)]
    start = max((at for at in starts if at <= offset), default=0)
    return start, min((at for at in starts if at > offset), default=len(text))


def cursor_at(path: Path, text: str, offset: int) -> Cursor | None:
    """None in a comment, and wherever else neither a key nor a value can stand."""
    start, end = document_around(path, text, offset)
    is_yaml = path.suffix not in (*HCL_SUFFIXES, ".json")
    marked = text[start:offset] + _MARK + text[offset:end]
    document = Entry(is_yaml=is_yaml)
    (_read_yaml if is_yaml else _read_hcl)(marked, start, document)

    def unmarked(word: Word) -> Word:
        first, last = word.start - (word.start > offset), word.end - (word.end > offset)
        return Word(word.text.replace(_MARK, ""), first, last, word.is_quoted)

    found = None
    for entry in _below(document):
        if entry.key:
            if _MARK in entry.key.text:
                found = Cursor(entry, unmarked(entry.key), True)
            entry.key = unmarked(entry.key)
            entry.step = entry.key.text
        for word in entry.words:
            if _MARK in word.text:
                found = Cursor(entry, unmarked(word), False)
        entry.words = list(map(unmarked, entry.words))
    return found


def _below(top: Entry) -> Iterator[Entry]:
    pending = list(top.children)
    while pending:
        yield (entry := pending.pop())
        pending += entry.children


def _word(found: re.Match[str], group: str, base: int, is_quoted: bool) -> Word:
    return Word(found[group], base + found.start(group), base + found.end(group), is_quoted)


@fast_dataclass(frozen=False)
class _Bracket:
    opening: str
    holder: Entry
    entry: Entry | None = None  # in braces, the one that is being written

    def receiver(self) -> Entry:
        """The entry to which the next value belongs."""
        if self.opening == "[":
            return self.holder.add(is_yaml=self.holder.is_yaml)
        return self.entry or self.holder

    def take(self, word: Word) -> None:
        if self.opening == "{" and self.entry is None:
            self.entry = self.holder.add(word, is_yaml=self.holder.is_yaml)
        elif self.entry and not self.entry.is_assigned:
            self.entry.labels.append(word.text)
        else:
            self.receiver().words.append(word)


def _read_hcl(text: str, base: int, top: Entry, opening: str = "{") -> None:
    """JSON, and YAML's flow style, are read well enough by this too."""
    stack, called = [_Bracket(opening, top)], None
    for token in _TOKEN.finditer(text):
        inner, sign = stack[-1], token[0]
        if (group := token.lastgroup) in ("word", "string"):
            inner.take(_word(token, group, base, group == "string"))
        elif group == "body":
            _read_yaml(token["body"], base + token.start("body"), inner.receiver())
        elif sign in ("{", "[", "("):
            is_document = len(stack) == 1 and inner.entry is None
            holder = top if is_document else inner.receiver()
            if sign == "(" and called and called not in _TRANSPARENT:
                holder = holder.add(Word(_IN_CALL, base, base))
            stack.append(_Bracket(sign, holder))
        elif sign in _CLOSES:
            matching = [at for at, one in enumerate(stack) if at and one.opening == _CLOSES[sign]]
            del stack[max(matching, default=len(stack)) :]
        elif sign in ("\n", ","):
            inner.entry = None
        elif sign in ("=", ":") and inner.entry:
            inner.entry.is_assigned = True
        called = token["word"]


def _read_yaml(text: str, base: int, top: Entry) -> None:
    stack = [(-1.0, top)]
    for line in text.split("\n"):
        start, base = base, base + len(line) + 1
        found = _YAML_LINE.match(line)
        if not found or not line.strip() or line.lstrip().startswith(("#", "%{", "{{", "---")):
            continue
        # A list may stand as far left as its key, so a dash counts as a little further in.
        dashes = [
            found.start("dashes") + m.start() + 0.5 for m in re.finditer("-", found["dashes"])
        ]
        value = _word(found, "value", start, bool(found["opening"]))
        steps: list[tuple[float, Word | None]] = [(column, None) for column in dashes]
        if found["key"]:
            steps.append((found.end("dashes"), _word(found, "key", start, bool(found["quote"]))))
        elif not dashes:  # a key that has no colon yet
            steps.append((found.end("dashes"), value))
        for column, name in steps:
            while stack[-1][0] >= column:
                stack.pop()
            stack.append((column, stack[-1][1].add(name, is_yaml=True)))
        entry = stack[-1][1]
        entry.is_assigned = bool(found["key"])
        if value.text.startswith(("{", "[")) and not value.is_quoted:
            _read_hcl(value.text, value.start, entry, "(")
        elif value.text and entry.key is not value:
            entry.words.append(value)
