"""Checks that a release of Kubernetes added or relaxed, with its feature gates as they come."""

from __future__ import annotations

import ipaddress

from tfk8s_doctor.kube.validation.field import Field
from tfk8s_doctor.kube.validation.names import DNS_1035_LABEL, DNS_LABEL
from tfk8s_doctor.model.patterns import lazy_pattern

_VARIABLE = lazy_pattern(r"[-._a-zA-Z][-._a-zA-Z0-9]*")
_EVER = 1000


def check_service_name(name: Field) -> None:
    if DNS_LABEL.fits(name.text) and not DNS_1035_LABEL.fits(name.text):
        problem = f"is {name.shown}, and before Kubernetes 1.36 it must start with a letter"
        name.refuse_in(range(36), problem, "Start it with one.", f"{DNS_1035_LABEL.says} ...")
    else:
        name.expect(DNS_1035_LABEL)


def check_variable_name(name: Field) -> None:
    if name.text and not _VARIABLE.fullmatch(name.text):
        name.refuse_in(
            range(32),
            f"is {name.shown}, which Kubernetes takes only from 1.32 on",
            "Use letters, digits, dashes, underscores and dots, and start with no digit.",
            "a valid environment variable name must consist of ...",
        )


def check_traffic_distribution(field: Field) -> None:
    if field.text in ("PreferSameZone", "PreferSameNode"):
        problem = f"is {field.shown}, which Kubernetes takes only from 1.34 on"
        field.refuse_in(range(31, 34), problem, 'Write "PreferClose".', "Unsupported value")


def check_strict_address(field: Field, *, is_range: bool = False) -> None:
    """Of one that the older, lenient parser takes."""
    try:
        (ipaddress.ip_network if is_range else ipaddress.ip_address)(field.text.strip())
    except ValueError:
        field.refuse_in(
            range(36, _EVER),
            f"is {field.shown}, which Kubernetes refuses from 1.36 on",
            "Write it with no leading zeros, and a range with no bits set after its prefix.",
            "Invalid value",
        )
