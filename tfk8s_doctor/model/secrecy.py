"""Names that give a secret away although nothing marks it."""

import re

_SECRET_NAME = re.compile(
    r"(password|passwd|passphrase|secret|token|credentials?|kube_?config(_raw)?"
    r"|(api|access|secret|private|client|license|signing|encryption)[_-]?key(_pem|_data)?)\Z",
    re.IGNORECASE,
)


def looks_secret(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None
