"""Tells from a document's text, before it is decoded, that it may hold too many values."""

from tfk8s_doctor.lang.errors import EvalError

MOST_SEPARATORS = 1_000_000


def refuse_too_long(text: str) -> None:
    """In YAML, JSON and CSV alike, a line break or a comma stands between two items."""
    if text.count("\n") + text.count(",") > MOST_SEPARATORS:
        message = f"this document has more than {MOST_SEPARATORS:,} lines and commas"
        raise EvalError(message, kind="limit")
