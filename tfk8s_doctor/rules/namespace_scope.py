"""A namespace is missing, or is given to a cluster-scoped kind."""

from functools import partial

from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.contents import content_findings

ID = "namespace-scope"
RULE = Rule(
    ID,
    "A namespace is missing, or is given to a cluster-scoped kind",
    partial(content_findings, rule=ID),
)
