"""Before Python 3.11.5, and so on Debian 12, `(?:a|b)*+` keeps what its last, failed turn consumed.

A last alternative `(?!)` puts the position back. An atomic group would do too, but it takes memory
for every turn, and a file may have millions.
"""

import re
from pathlib import Path

import tfk8s_doctor

POSSESSIVE_GROUP = re.compile(r"(\|\(\?!\))?(?<!\\)\)(?:[*+?]|\{+[0-9,]+\}+)\+")


def test_a_possessive_group_ends_in_an_alternative_that_fails():
    groups = [
        (f"{path.name}:{number}", bool(group[1]))
        for path in Path(tfk8s_doctor.__file__).parent.rglob("*.py")
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
        for group in POSSESSIVE_GROUP.finditer(line)
    ]
    assert groups
    assert [place for place, is_guarded in groups if not is_guarded] == []
