"""Places in source files."""

from tfk8s_doctor.model.fast_tuple import NamedTuple


class Span(NamedTuple):
    """A stretch of a file. Lines and columns count characters from 1; the end is exclusive."""

    path: str
    line: int = 1
    column: int = 1
    end_line: int = 1
    end_column: int = 1

    def to(self, last: "Span") -> "Span":
        return Span(self.path, self.line, self.column, last.end_line, last.end_column)

    def contains(self, other: "Span") -> bool:
        return (
            self.path == other.path
            and (self.line, self.column) <= (other.line, other.column)
            and (other.end_line, other.end_column) <= (self.end_line, self.end_column)
        )


class LineMap(NamedTuple):
    """Which source line each line of a text came from, so decoded values can point back."""

    path: str
    lines: tuple[int, ...] | None = None  # None: the text is the file itself

    def span(self, line: int, column: int = 1, end_column: int = 1) -> Span:
        """The source of a place in the text. Rendering shifts columns, so they are dropped."""
        if self.lines is None:
            return Span(self.path, line, column, line, max(column, end_column))
        source_line = self.lines[min(line, len(self.lines)) - 1]
        return Span(self.path, source_line, 1, source_line, 1)
