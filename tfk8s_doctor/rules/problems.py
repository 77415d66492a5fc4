"""The rules' verdicts on one manifest, as `kube.contents` offers them to other programs."""

from tfk8s_doctor.kube.contents.fields import field_faults
from tfk8s_doctor.kube.contents.problem import Problem
from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.lang.values import Value
from tfk8s_doctor.rules.manifest_malformed import shape_problems as shape_problems
from tfk8s_doctor.rules.namespace_scope import scope_problems as scope_problems
from tfk8s_doctor.rules.registry import RULES
from tfk8s_doctor.rules.shared.contents import problem_of


def field_problems(
    manifest: Value, gvk: GroupVersionKind, schema: KindSchema | None, computed_fields: Value
) -> list[Problem]:
    """Without a schema, only what holds for any kind."""
    return [
        problem_of(fault, rule.id, rule.outcomes[fault.kind])
        for fault in field_faults(manifest, gvk, schema, computed_fields)
        for rule in RULES.values()
        if fault.kind in rule.outcomes
    ]
