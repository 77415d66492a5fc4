import random

import pytest

from tfk8s_doctor.hcl.native import parse_expression
from tfk8s_doctor.model.address import Address, Step, parse_address, quote
from tfk8s_doctor.model.errors import InputError

PIECES = [*'"\\$%{}[].\n\r\t\0 aun0é\u2028\U000e0001', "${", "$${", "%%{", "\\u0041", "\\n", '"]']
NAMES = ["a", "data", "module", "a-b", "_1", "größe", "नाम"]


def text_from(rng, pieces=PIECES):
    return "".join(rng.choices(pieces, k=rng.randrange(8)))


def address_from(rng):
    names = [f"module.{rng.choice(NAMES)}" for _ in range(rng.randrange(3))]
    names.append(rng.choice(["module.", "helm_release.", "data.http."]) + rng.choice(NAMES))
    keys = (rng.choice([None, rng.randrange(100), text_from(rng)]) for _ in names)
    return Address(tuple(map(Step, names, keys)))


def test_an_address_reads_back_as_itself():
    rng = random.Random(1)
    for _ in range(3000):
        address = address_from(rng)
        assert parse_address(str(address)) == address


def test_quoted_text_means_the_same_in_hcl():
    rng = random.Random(2)
    for _ in range(2000):
        text = text_from(rng)
        assert quote(text).isprintable()
        assert parse_expression(quote(text), "").value == text


def test_damaged_text_is_an_address_or_is_refused():
    rng, accepted = random.Random(3), 0
    for _ in range(5000):
        text = str(address_from(rng))
        at = rng.randrange(len(text))
        text = text[:at] + rng.choice([*PIECES, "", "\\ud800"]) + text[at + rng.randrange(3) :]
        try:
            address = parse_address(text)
        except InputError:
            continue
        accepted += 1
        assert parse_address(str(address).encode().decode()) == address
    assert 500 < accepted < 4500


@pytest.mark.parametrize(
    "text", ["", "a", "a.", "a.b.", "a.b.c.d", "1a.b", "a.b[", "a.b[x]", "a.b[-1]", 'a.b["\\x"]']
)
def test_what_is_no_address(text):
    with pytest.raises(InputError):
        parse_address(text)


@pytest.mark.parametrize(
    ("target", "other", "covered"),
    [
        ("a.b", 'a.b["k"]', True),
        ('a.b["k"]', "a.b", False),
        ('a.b["0"]', "a.b[0]", False),
        ("a.b", "a.bc", False),
        ("module.m", "module.m[1].module.n.a.b", True),
        ("module.m[0]", "module.m[1].a.b", False),
        ("module.m.a.b", "module.m[1].a.b", False),
    ],
)
def test_what_a_target_covers(target, other, covered):
    assert parse_address(target).covers(parse_address(other)) == covered


def test_parts():
    address = parse_address('module.m["a.b"].data.http.c[ 2 ]')
    assert (address.node, address.resource_type, address.key) == ("module.m.data.http.c", "http", 2)
    assert address.parent.is_module and not address.is_module
