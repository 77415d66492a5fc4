"""What cannot be split."""

from tfk8s_doctor.model.span import Span


class CannotSplit(Exception):
    """The input is sound, but we know of no layers that would do the same. It is exit status 1."""

    def __init__(self, message: str, span: Span | None = None) -> None:
        super().__init__(message, span)
        self.message = message
        self.span = span
