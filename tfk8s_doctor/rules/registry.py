"""All the rules, and the one way to run them."""

from __future__ import annotations

from dataclasses import replace

from tfk8s_doctor.model.findings import SEVERITIES, Finding
from tfk8s_doctor.plan.survey import Survey
from tfk8s_doctor.rules import (
    crd_created_in_same_plan,
    create_if_absent,
    field_manager_conflict,
    field_unknown_at_plan,
    import_target_missing,
    instances_unknown_at_plan,
    invalid_configuration,
    kind_not_served,
    manifest_malformed,
    manifest_unknown_at_plan,
    multi_document_yaml,
    namespace_missing,
    namespace_needed_at_plan,
    namespace_race,
    namespace_scope,
    object_declared_twice,
    object_exists,
    provider_unconfigured,
    provider_unknown_at_plan,
    rename_destroys_object,
    schema_mismatch,
    undeclared_reference,
    unused_ignore,
    value_rewritten,
)
from tfk8s_doctor.rules.rule import Rule

RULES: dict[str, Rule] = {
    rule.id: rule
    for rule in (
        provider_unknown_at_plan.RULE,
        provider_unconfigured.RULE,
        crd_created_in_same_plan.RULE,
        kind_not_served.RULE,
        manifest_unknown_at_plan.RULE,
        field_unknown_at_plan.RULE,
        instances_unknown_at_plan.RULE,
        namespace_needed_at_plan.RULE,
        namespace_race.RULE,
        namespace_missing.RULE,
        namespace_scope.RULE,
        object_exists.RULE,
        object_declared_twice.RULE,
        create_if_absent.RULE,
        rename_destroys_object.RULE,
        import_target_missing.RULE,
        field_manager_conflict.RULE,
        manifest_malformed.RULE,
        multi_document_yaml.RULE,
        schema_mismatch.RULE,
        value_rewritten.RULE,
        invalid_configuration.RULE,
        undeclared_reference.RULE,  # last, since the others' evaluation is what meets the names
        unused_ignore.RULE,
    )
}
_RANK = {rule_id: position for position, rule_id in enumerate(RULES)}


def run_rules(survey: Survey) -> list[Finding]:
    """As if the state held only what we have seen of it."""
    findings = (finding for rule in RULES.values() for finding in rule.check(survey))
    return ordered(list(dict.fromkeys(findings)))


def ordered(findings: list[Finding]) -> list[Finding]:
    return sorted(
        findings,
        key=lambda f: (SEVERITIES.index(f.severity), _RANK.get(f.rule, len(_RANK)), f.primary.span),
    )


def in_production(finding: Finding) -> Finding:
    """A root whose remote state we have not seen has most likely been applied."""
    if not finding.first_apply_only:
        return finding
    severity = "warning" if finding.severity == "error" else finding.severity
    message = f"{finding.message} This holds only on a first apply or a rebuild."
    return replace(finding, severity=severity, message=message)
