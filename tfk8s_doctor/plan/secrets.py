"""The secret strings that evaluation has met, so that quoted source lines can be rid of them."""

from tfk8s_doctor.lang.values import Map, Opaque, Seq, String, Value


class Secrets:
    def __init__(self) -> None:
        self.texts: set[str] = set()

    def remember(self, value: Value, *, secret: bool = False) -> None:
        """Keeps the sensitive strings in a value, or all of them if it is `secret`."""
        secret = secret or value.sensitive
        if isinstance(value, (Map, Seq)):
            for item in value.entries.values() if isinstance(value, Map) else value.items:
                self.remember(item, secret=secret)
        elif secret and isinstance(value, (String, Opaque)):
            pieces = [value.text] if isinstance(value, String) else value.parts
            for piece in pieces:
                if isinstance(piece, str):
                    self.texts.update(filter(None, map(str.strip, piece.splitlines())))
