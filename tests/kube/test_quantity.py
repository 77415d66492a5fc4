import pytest

from tfk8s_doctor.kube.contents.quantity import canonical, may_be_quantity


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("1000m", "1"),
        ("0.5", "500m"),
        ("1000", "1k"),
        ("1024", "1024"),
        ("0.5Gi", "512Mi"),
        ("1.5Gi", "1536Mi"),
        ("1024Mi", "1Gi"),
        ("0.1Gi", "107374182400m"),
        ("0.5Ki", "512"),
        ("1000Mi", "1000Mi"),
        ("0Gi", "0"),
        ("1.5e3", "1500"),
        ("1e6", "1e6"),
        ("1.250", "1.250"),
        ("02Ei", "2Ei"),
    ],
)
def test_canonical_spelling(written, stored):
    assert canonical(written) == stored
    assert canonical(stored) == stored


def test_resources_are_rounded_up_to_thousandths():
    assert canonical("100u") == "100u"
    assert canonical("100u", milli=True) == "1m"


@pytest.mark.parametrize("text", ["", "1GB", "1gi", "1 Gi", "1K", "many"])
def test_what_is_no_quantity(text):
    assert canonical(text) is None
    assert not may_be_quantity(text)


def test_a_huge_exponent_is_not_computed():
    assert canonical("1e999999999") is None
