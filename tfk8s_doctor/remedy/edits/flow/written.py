"""The place in a file at which an edit changes a value."""

from __future__ import annotations

from collections.abc import Iterator

from tfk8s_doctor.hcl.json_blocks import parse_json_variables
from tfk8s_doctor.hcl.native import parse_file
from tfk8s_doctor.hcl.source import Source, Splice
from tfk8s_doctor.hcl.syntax import Expression, Literal, ObjectOf
from tfk8s_doctor.model.edits import FieldEdit, SeparatorEdit
from tfk8s_doctor.remedy.edits.flow.documents import routes_to
from tfk8s_doctor.remedy.edits.flow.routes import Routes, RouteStep, UsedElsewhereError, below


class EditedValue:
    def __init__(self, source: Source, splice: Splice, edit: FieldEdit | SeparatorEdit) -> None:
        self.source = source
        self.is_separator = isinstance(edit, SeparatorEdit)
        self.is_dropped = isinstance(edit, FieldEdit) and edit.text is None
        old = source.text[splice.start : splice.end]
        # That of the value, or of the key that is dropped.
        self._offset = splice.end - len(old.lstrip(" \t\n,-") if self.is_dropped else old)
        self._line = source.span(Splice(self._offset, self._offset, "")).line

    def is_in(self, node: Expression) -> bool:
        if not node.span.line <= self._line <= node.span.end_line:
            return False
        start, end = self.source.extent(node.span)
        return start <= self._offset < end

    def in_node(self, node: Expression) -> Routes:
        """For an object, a literal or a template in this file."""
        if not self.is_in(node):
            return set()
        if isinstance(node, ObjectOf):
            keys = (key for key, _ in node.items if isinstance(key, Literal) and self.is_in(key))
            return {(str(key.value),) for key in keys}
        start, end = self.source.extent(node.span)
        if start == self._offset:
            return {()}
        text = self.source.text
        if not text.startswith("<<", start):
            raise UsedElsewhereError
        return self.in_text(text.index("\n", start) + 1, text.rindex("\n", start, end))

    def in_text(self, start: int = 0, end: int | None = None) -> Routes:
        """For the whole file, or for a heredoc."""
        if self.is_separator:
            return {(RouteStep.TEXT, RouteStep.SEPARATOR)}
        if not (routes := routes_to(self.source.text[start:end], self._offset - start)):
            raise UsedElsewhereError
        return below(RouteStep.TEXT, routes)

    def assignments(self) -> Iterator[tuple[str, Expression]]:
        """Of a variable file."""
        parse = parse_file if self.source.is_hcl else parse_json_variables
        for name, item in parse(self.source.text, str(self.source.path)).body.attributes.items():
            yield name, item.expression
