"""Builds values from the events of a YAML parser."""

from collections.abc import Sequence
from dataclasses import field, replace
from typing import Any

import yaml

from tfk8s_doctor.lang.codecs.size import refuse_too_long
from tfk8s_doctor.lang.codecs.tokens import Tokens
from tfk8s_doctor.lang.codecs.yaml_scalars import TAG_PREFIX, kubernetes_scalar, terraform_scalar
from tfk8s_doctor.lang.convert import to_text
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.values import Bool, Map, Null, Number, Opaque, Seq, String, Value
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.span import LineMap, Span

DEEPEST_NESTING = 128
MOST_VALUES_FROM_ALIASES = 1_000_000
_Parser: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_MERGE = String("<<")  # told from a quoted "<<" by identity


def read(
    source: str, tokens: Tokens, lines: LineMap | None, kubernetes: bool, holes: Sequence[int] = ()
) -> list[Value]:
    """`holes` are the lines, counted from 0, from which an opaque part was taken out."""
    refuse_too_long(source)
    reader = _YamlReader(tokens, lines, kubernetes, holes)
    try:
        return reader.documents(_Parser(source))
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = mark.line if mark else 0
        problem = error.problem or "it is malformed"
        if _Parser is yaml.BaseLoader:  # unlike libyaml, it quotes what it found
            problem = problem.split("'")[0].strip()
        if "".join(source.split("\n")[line : line + 1]).lstrip(" ").startswith("\t"):
            problem = "a tab cannot indent"
        raise reader.failure(problem, mark) from None
    except (yaml.YAMLError, UnicodeError):
        problem = "it is saved as UTF-16" if "\0" in source[:2] else "it holds a control character"
        raise reader.failure(problem, None) from None


@fast_dataclass(frozen=False, slots=True)
class _Collection:
    """One that is still being read."""

    start: Any  # its event
    span: Span | None
    size_before: int
    items: list[Value] = field(default_factory=list)  # for a mapping, keys and values in turn
    depth: int = 1
    has_hole: bool = False


class _YamlReader:
    def __init__(
        self, tokens: Tokens, lines: LineMap | None, kubernetes: bool, holes: Sequence[int]
    ) -> None:
        self._tokens = tokens
        self._lines = lines
        self._kubernetes = kubernetes
        self._meaning = kubernetes_scalar if kubernetes else terraform_scalar
        self._holes = sorted(holes, reverse=True)
        self._anchors: dict[str, tuple[Value, int, int]] = {}  # with its size and depth
        self._open = [_Collection(None, None, 0)]
        self._size = self._size_from_aliases = 0

    def documents(self, parser: Any) -> list[Value]:
        while (event := parser.get_event()) is not None:
            after_hole = bool(self._holes) and event.start_mark.line >= self._holes[-1]
            if after_hole:
                self._pass_holes(event.start_mark.line)
            kind = type(event)
            if kind is yaml.ScalarEvent:
                self._add(self._scalar(event), event.anchor, 1, 0)
                self._size += 1
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                self._begin(event)
                self._open[-1].has_hole = after_hole
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                self._end()
            elif kind is yaml.AliasEvent:
                self._alias(event)
            elif kind is yaml.DocumentEndEvent:
                self._anchors.clear()
        return self._open[0].items

    def failure(self, problem: str, mark: Any) -> EvalError:
        line, column = (mark.line + 1, mark.column + 1) if mark else (1, 1)
        source = self._lines.span(line, column) if self._lines else None
        where = "" if source or not mark else f" on its line {line}"
        message = f"this YAML does not parse{where}: {problem}"
        return EvalError(message, kind="bad-document", source=source)

    def _span(self, event: Any) -> Span | None:
        if self._lines is None:
            return None
        start, end = event.start_mark, event.end_mark
        last = end.column if end.line == start.line else start.column
        return self._lines.span(start.line + 1, start.column + 1, last + 1)

    def _add(self, value: Value, anchor: str | None, size: int, depth: int) -> None:
        parent = self._open[-1]
        parent.items.append(value)
        if depth >= parent.depth:
            parent.depth = depth + 1
        if anchor:
            self._anchors[anchor] = value, size, depth

    def _scalar(self, event: Any) -> Value:
        text, plain, span = event.value, not event.style, self._span(event)
        if self._holes and not plain and event.end_mark.line >= self._holes[-1]:
            return replace(self._tokens.whole(), span=span)
        if self._tokens.found_in(text):
            reveal = self._tokens.reveal_unquoted if plain else self._tokens.reveal
            return replace(reveal(text), span=span)
        if text == "<<" and plain:
            return _MERGE
        try:
            data = self._meaning(text, event.tag, plain)
        except ValueError as error:
            raise self.failure(str(error), event.start_mark) from None
        if isinstance(data, str):
            return String(data, span=span)
        if isinstance(data, bool):
            return Bool(data, span=span)
        return Null(span=span) if data is None else Number(data, span=span)

    def _begin(self, event: Any) -> None:
        if len(self._open) > DEEPEST_NESTING:
            raise EvalError(f"this YAML nests more than {DEEPEST_NESTING} deep", kind="limit")
        if event.tag not in (None, TAG_PREFIX + "map", TAG_PREFIX + "seq") and not self._kubernetes:
            raise self.failure("Terraform does not support this tag", event.start_mark)
        self._anchors.pop(event.anchor, None)
        self._open.append(_Collection(event, self._span(event), self._size))
        self._size += 1

    def _end(self) -> None:
        done = self._open.pop()
        value: Value
        if type(done.start) is yaml.MappingStartEvent:
            value = self._mapping(done)
        elif done.has_hole:
            value = replace(self._tokens.whole(), span=done.span)
        else:
            value = Seq(tuple(done.items), span=done.span)
        self._add(value, done.start.anchor, self._size - done.size_before, done.depth)

    def _alias(self, event: Any) -> None:
        if event.anchor not in self._anchors:
            raise self.failure("an alias names no finished anchor", event.start_mark)
        value, size, depth = self._anchors[event.anchor]
        self._size += size
        self._size_from_aliases += size
        if self._size_from_aliases > MOST_VALUES_FROM_ALIASES:
            problem = f"its aliases expand to more than {MOST_VALUES_FROM_ALIASES:,} values"
            raise EvalError(problem, kind="limit")
        if len(self._open) + depth > DEEPEST_NESTING + 1:
            raise EvalError(f"this YAML nests more than {DEEPEST_NESTING} deep", kind="limit")
        self._add(value, None, size, depth)

    def _mapping(self, done: _Collection) -> Value:
        entries: dict[str, Value] = {}
        complete = not done.has_hole
        for key, item in zip(done.items[::2], done.items[1::2], strict=True):
            if key is _MERGE:
                complete &= self._merge(entries, item, done)
            elif isinstance(key, (String, Number, Bool)):
                entries[to_text(key)] = item
            elif isinstance(key, Opaque):
                complete = False
                # What starts this line may just as well continue the entry above.
                if key.parts and isinstance(key.parts[0], Opaque):
                    entries = self._left_open(entries)
            else:
                raise self.failure("a key is not a string", done.start.start_mark)
        if complete:
            return Map(entries, span=done.span)
        return self._tokens.partial(entries, done.span)

    def _merge(self, entries: dict[str, Value], merged: Value, into: _Collection) -> bool:
        """Whether all the keys that it brings are known."""
        sources = merged.items if isinstance(merged, Seq) else (merged,)
        for source in reversed(sources):
            if isinstance(source, Map):
                entries.update(source.entries)
            elif not isinstance(source, Opaque):
                raise self.failure("<< needs a mapping", into.start.start_mark)
        return not any(isinstance(source, Opaque) for source in sources)

    def _left_open(self, entries: dict[str, Value]) -> dict[str, Value]:
        if not entries:
            return entries
        key, last = next(reversed(entries.items()))
        if isinstance(last, Map):
            last = self._tokens.partial(self._left_open(dict(last.entries)), last.span)
        elif isinstance(last, (Seq, Null)):
            last = replace(self._tokens.whole(), span=last.span)
        return {**entries, key: last}

    def _pass_holes(self, line: int) -> None:
        while self._holes and self._holes[-1] <= line:
            self._holes.pop()
        for collection in self._open:
            collection.has_hole = True
        innermost = self._open[-1].items
        if innermost and isinstance(innermost[-1], Null):
            innermost[-1] = replace(self._tokens.whole(), span=innermost[-1].span)
