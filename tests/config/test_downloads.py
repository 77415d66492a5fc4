"""Whether a download is of the module that the files name."""

from pathlib import Path

import pytest

from tfk8s_doctor.config.downloads import Download


@pytest.mark.parametrize(
    ("written", "recorded", "expected"),
    [
        ("Acme/shop/k8s", "registry.terraform.io/acme/shop/k8s", True),
        ("acme/shop/k8s//a", "registry.opentofu.org/acme/shop/k8s//a", True),
        ("acme/shop/k8s//a", "registry.terraform.io/acme/shop/k8s//b", False),
        ("acme/shop/k8s", "registry.terraform.io/acme/shop/k8s//b", False),
        ("github.com/a/b/c?ref=v1", "git::https://github.com/a/b.git//c?ref=v1", True),
        ("git@host.test:a/b.git?ref=x/y", "git::ssh://git@host.test/a/b.git?ref=x%2Fy", True),
        ("git::https://host.test/b?ref=v2", "git::https://host.test/b?ref=v1", False),
        ("git::https://host.test/b", "git::https://host.test/b?ref=v1", False),
        ("git::https://host.test/b//./c/", "git::https://host.test/b//c", True),
        ("git::https://host.test/b", "git::https://other.test/b", False),
        ("b.s3.amazonaws.com/m.zip", "s3::https://s3.amazonaws.com/b/m.zip", True),
        ("/srv/modules/a", "file:///srv/modules/a", True),
        (None, "git::https://host.test/b", True),
    ],
)
def test_sources(written, recorded, expected):
    assert Download(Path(), recorded, "").is_of(written, None) == expected


@pytest.mark.parametrize(
    ("constraint", "expected"),
    [
        *((text, True) for text in ("1.2.3", "v1.2.3", "~> 1.0", "~> 1.2.0", ">= 1, < 2", "~> 1")),
        *((text, False) for text in ("1.2.4", "~> 1.3", "~> 1.1.0", "> 1.2.3", "!= 1.2.3", "< 1")),
    ],
)
def test_versions(constraint, expected):
    assert Download(Path(), "", "1.2.3").is_of("acme/shop/k8s", constraint) == expected
