import pickle
import subprocess
import sys

import pytest

from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.span import Span


@pytest.fixture
def port():
    class Port(NamedTuple):
        number: int
        protocol: str = "TCP"

        def __str__(self):
            return f"{self.number}/{self.protocol}"

    return Port


def test_the_first_instance_is_like_any_other(port):
    for one in (port(80), port(number=80, protocol="TCP")):
        assert (type(one), one, one.protocol, str(one)) == (port, (80, "TCP"), "TCP", "80/TCP")
    with pytest.raises(TypeError):
        port()


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        (lambda one: one._replace(number=53), (53, "UDP")),
        (lambda one: one._asdict(), {"number": 80, "protocol": "UDP"}),
        (repr, "Port(number=80, protocol='UDP')"),
    ],
)
def test_the_first_instance_may_skip_the_constructor(use, expected, port):
    assert use(tuple.__new__(port, (80, "UDP"))) == expected


def test_another_process_can_read_one_before_it_has_made_any():
    program = "import pickle, sys; print(pickle.load(sys.stdin.buffer).line)"
    sent = pickle.dumps(Span("main.tf", 7))
    done = subprocess.run([sys.executable, "-c", program], input=sent, capture_output=True)
    assert done.stdout.strip() == b"7"
