"""A field has the wrong type, or is not in the kind's schema."""

from functools import partial

from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.contents import content_findings

ID = "schema-mismatch"
RULE = Rule(
    ID,
    "A field has the wrong type, or is not in the kind's schema",
    partial(content_findings, rule=ID),
)
