"""All the rules, and the one way to run them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from importlib import import_module

from tfk8s_doctor.analysis.preparation import prepare
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.findings import SEVERITIES, Finding
from tfk8s_doctor.plan.world import World
from tfk8s_doctor.rules.rule import GVK_ERROR, Rule

# Reports follow this order within a severity, so causes come before their effects.
_MODULES = (
    "provider_source_missing",
    "provider_syntax_mismatch",
    "provider_argument_invalid",
    "provider_setting_invalid",
    "credentials_refused",
    "provider_unknown_at_plan",
    "provider_unconfigured",
    "permission_missing",
    "crd_created_in_same_plan",
    "crd_not_awaited",
    "crd_from_another_root",
    "roots_need_each_other",
    "kind_not_served",
    "api_version_deprecated",
    "manifest_unknown_at_plan",
    "field_unknown_at_plan",
    "instances_unknown_at_plan",
    "namespace_needed_at_plan",
    "namespace_race",
    "namespace_missing",
    "namespace_scope",
    "object_exists",
    "object_declared_twice",
    "create_if_absent",
    "rename_destroys_object",
    "state_version_not_served",
    "state_unreadable",
    "destroy_prevented",
    "crd_destroyed_first",
    "operator_destroyed_first",
    "credentials_destroyed_first",
    "deletion_blocked",
    "destroys_in_use",
    "destroys_data",
    "stored_version_dropped",
    "crd_upgrade_breaks_object",
    "crds_folder_not_upgraded",
    "replacement_collides",
    "release_stuck_pending",
    "immutable_field",
    "update_inconsistent",
    "import_target_missing",
    "import_of_another_object",
    "import_unworkable",
    "field_manager_conflict",
    "manifest_malformed",
    "multi_document_yaml",
    "schema_mismatch",
    "object_invalid",
    "object_too_large",
    "admission_denied",
    "value_rewritten",
    "output_missing",
    "helm_chart_missing",
    "helm_chart_invalid",
    "helm_version_not_exact",
    "helm_argument_dropped",
    "helm_release_name_invalid",
    "helm_values_invalid",
    "helm_value_misspelt",
    "helm_set_syntax",
    "helm_set_conflict",
    "helm_render_fails",
    "helm_kube_version",
    "helm_crd_in_templates",
    "write_only_not_sent",
    "object_not_awaited",
    "object_missing",
    "default_secret_name_empty",
    "load_balancer_not_awaited",
    "dependency_cycle",
    "instance_key_missing",
    "webhook_not_ready",
    "wait_deadlock",
    "needed_object_missing",
    "wait_never_met",
    "never_ready",
    "invalid_configuration",
    "undeclared_reference",
    "unused_ignore",
)
_RANK = {name.replace("_", "-"): position for position, name in enumerate(_MODULES)}
# Importing the rules is slow, so these wait for a root that has what they are about.
_ABOUT: dict[Callable[[Inventory], object], set[str]] = {
    lambda inventory: any(obj.applier.is_release for obj in inventory.declared): {
        "release-stuck-pending",
        *(rule_id for rule_id in _RANK if rule_id.startswith("helm-")),
    },
    lambda inventory: inventory.plan.prior.entries: {
        "state-version-not-served",
        "state-unreadable",
        "destroys-in-use",
        "destroys-data",
        "stored-version-dropped",
        "replacement-collides",
        "update-inconsistent",
    },
    lambda inventory: inventory.plan.prior.entries or inventory.plan.world.destroying: {
        "destroy-prevented"
    },
    lambda inventory: inventory.plan.prior.entries or inventory.plan.imports: {"import-unworkable"},
    lambda inventory: inventory.plan.imports: {"import-target-missing", "import-of-another-object"},
    lambda inventory: inventory.targets: {"object-not-awaited", "object-missing"},
    lambda inventory: inventory.contents.lookups: {"create-if-absent"},
    lambda inventory: inventory.repeated: {"instances-unknown-at-plan"},
    lambda inventory: inventory.index.me: {"crd-from-another-root"},
    lambda inventory: inventory.plan.world.destroying: {
        "crd-destroyed-first",
        "operator-destroyed-first",
        "credentials-destroyed-first",
        "deletion-blocked",
    },
}


@cache
def _imported(rule_id: str) -> Rule:
    rule: Rule = import_module(f"{__package__}.{_MODULES[_RANK[rule_id]]}").RULE
    return rule


class _Rules(Mapping[str, Rule]):
    """By id. Each is imported when it is asked for."""

    def __getitem__(self, rule_id: str) -> Rule:
        return _imported(rule_id)

    def __iter__(self) -> Iterator[str]:
        return iter(_RANK)

    def __len__(self) -> int:
        return len(_RANK)


RULES: Mapping[str, Rule] = _Rules()


def idle_rules(inventory: Inventory) -> set[str]:
    """Those that can find nothing in this root."""
    return {rule_id for has, rules in _ABOUT.items() if not has(inventory) for rule_id in rules}


def import_rules() -> None:
    """Before workers start, or each would import them again."""
    for rule_id in RULES:
        _imported(rule_id)


def run_rules(inventory: Inventory) -> list[Finding]:
    """As if the state held only what we have seen of it."""
    prepare(inventory)
    run = "destroy" if inventory.plan.world.destroying else "apply"
    idle = idle_rules(inventory)
    rules = (RULES[one] for one in RULES if one not in idle and run in RULES[one].runs)
    findings = dict.fromkeys(f for rule in rules for f in rule.check(inventory))
    if inventory.plan.root.is_component:
        findings = dict.fromkeys(_in_a_stack(f) for f in findings if not _is_deferred(f))
    return ordered(f for f in findings if not _is_disproved(f, inventory.plan.world))


def _is_deferred(finding: Finding) -> bool:
    """A Stack plans again once the cluster, the instances or the CRD are there."""
    lacks_crd = finding.prerequisite == "crd" and finding.terraform_says == GVK_ERROR
    return bool(finding.apply_first) and (
        lacks_crd or finding.prerequisite in ("cluster", "instances")
    )


def _in_a_stack(finding: Finding) -> Finding:
    """A Stack has no -target."""
    if finding.apply_first and finding.phase == "plan":
        finding = finding.doubted("a Stack may defer it to a later plan")
    return replace(finding, apply_first=())


def _is_disproved(finding: Finding, world: World) -> bool:
    """By a saved plan: Terraform has made it, so whatever we thought would stop it did not."""
    has_passed = world.saved and not world.saved.failed
    stops_it = finding.terraform_says or finding.severity == "error"
    return bool(has_passed and finding.phase == "plan" and stops_it)


def ordered(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(
        findings,
        key=lambda f: (SEVERITIES.index(f.severity), _RANK.get(f.rule, len(_RANK)), f.primary.span),
    )
