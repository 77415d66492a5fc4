"""The server rewrites or drops a value, so the result does not match the plan."""

from functools import partial

from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.contents import content_findings

ID = "value-rewritten"
RULE = Rule(
    ID,
    "The server rewrites or drops a value, so the result does not match the plan",
    partial(content_findings, rule=ID),
)
