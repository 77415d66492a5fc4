"""What gives a secret away although nothing marks it."""

import re

_SECRET_NAME = re.compile(
    r"(password|passwd|passphrase|secret|token|credentials?|kube_?config(_raw)?"
    r"|(?<![a-z])(pass|pwd)|secret[_-]?(value|string|data)|connection[_-]?string"
    r"|(api|access|secret|private|client|license|signing|encryption)[_-]?key(_pem|_data)?)\Z",
    re.IGNORECASE,
)


def looks_secret(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None


def is_document(key: str) -> bool:
    """`for_each` over split YAML makes a whole document, perhaps a Secret, an instance's key."""
    return "\n" in key or key.startswith("{")
