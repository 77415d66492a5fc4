"""The error that ends the check of one root."""

from tfk8s_doctor.model.span import Span


class InputError(Exception):
    """Input that cannot be read. The message is for users, and never quotes a secret."""

    def __init__(self, message: str, span: Span | None = None) -> None:
        super().__init__(message, span)
        self.message = message
        self.span = span

    def __str__(self) -> str:
        return self.message


class TooLargeError(InputError):
    """Past a limit of ours. Terraform reads it, so it must never become a finding."""
