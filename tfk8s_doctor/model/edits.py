"""Changes to a file of the user's."""

from typing import NamedTuple

from tfk8s_doctor.model.span import Span


class Kept(NamedTuple):
    """The user's own text, which an edit keeps as a part of its new text."""

    span: Span
    placeholder: str  # what a report shows where that text is long or holds a secret


class Edit(NamedTuple):
    """Later lines of the text are indented as the span's first. An empty span inserts."""

    span: Span
    text: tuple[str | Kept, ...]
