"""Helm refuses a release's name."""

import re
from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import shown
from tfk8s_doctor.lang.values import Opaque, String, Value
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.empty_defaults import empty_defaults, has_a_hole
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.charts import releases
from tfk8s_doctor.rules.shared.spans import name_span
from tfk8s_doctor.rules.symptom import Symptom

ID = "helm-release-name-invalid"
LONGEST_NAME = 53
_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_NAME = re.compile(rf"{_LABEL}(?:\.{_LABEL})*")


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in releases(inventory):
        name = obj.resource.eventual_argument("name")
        shortest, likely = _spelt(name, ""), _spelt(name, "a")
        if len(shortest) > LONGEST_NAME or (isinstance(name, String) and not shortest):
            fault = f"must have 1 to {LONGEST_NAME} characters"
            says = f"string length must be between 1 and {LONGEST_NAME}"
        elif len(likely) < 4 * LONGEST_NAME and not _NAME.fullmatch(likely):
            fault = "must be lower-case letters and digits, with - or . only between them"
            says = "invalid release name, must match regex"
        else:
            continue
        at_plan = "length" in says and isinstance(obj.config.name, (String, Opaque))
        finding = Finding(
            rule=ID,
            severity="error",
            phase="plan" if at_plan else "apply",
            address=obj.address,
            message=f"The name of the release {shown(name)} {fault}.",
            primary=Label(name_span(obj), "is not a release's name"),
            terraform_says=says,
            advice="Choose another name.",
            cause=f"{obj.resource.node} {fault}",
        )
        blanks = empty_defaults(obj.resource, "name") if has_a_hole(likely) else []
        yield finding.doubted(*obj.resource.conditions, *blanks)


def _spelt(name: Value, stand_in: str) -> str:
    if isinstance(name, String):
        return name.text
    parts = name.parts if isinstance(name, Opaque) else ()
    return "".join(part if isinstance(part, str) else stand_in for part in parts) or stand_in


RULE = Rule(
    id=ID,
    summary="Helm refuses a release's name",
    check=check,
    symptoms=(
        Symptom(
            "apply",
            "the release's name has a capital or an underscore, or is too long",
            "invalid release name",
            cure="Use at most 53 lower-case letters, digits, dashes and dots.",
        ),
    ),
)
