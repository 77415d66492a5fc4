"""A module uses the kubectl provider without saying whose it is."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.address import parse_address, quote
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.provider_configs import source_of
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.symptom import Symptom

ID = "provider-source-missing"
_ASSUMED = "hashicorp/kubectl"


def check(inventory: Inventory) -> Iterator[Finding]:
    root = inventory.plan.root
    if _ASSUMED in root.locks:  # a mirror serves it under that name
        return
    modules = list({id(node.module): node for node in root.tree.walk()}.values())
    sources = (source_of(node, name) for node in modules for name in node.module.requirements)
    named = next((s for s in sources if s.endswith("/kubectl") and s != _ASSUMED), None)
    for node in modules:
        module = node.module
        # With no requirements anywhere in sight it may be a fragment, or get them generated.
        if source_of(node, "kubectl") != _ASSUMED or not (named or module.requirements):
            continue
        users = (
            (name, block)
            for name, block in module.resources.items()
            if block.labels[0].startswith("kubectl_") and "provider" not in block.body.attributes
        )
        if (first := next(users, None)) is None:
            continue
        finding = Finding(
            rule=ID,
            severity="error",
            phase="plan",
            address=parse_address(node.prefix + first[0]),
            message="This module does not name the source of the kubectl provider, so Terraform"
            f" looks for {_ASSUMED}, which does not exist. A module inherits no source.",
            primary=Label(first[1].header, f"needs {_ASSUMED}"),
            terraform_says="Failed to query available provider packages",
            advice="Add it to this module's required_providers:",
            replacement=f"kubectl = {{\n  source = {quote(named or 'alekc/kubectl')}\n}}",
            cause=str(module.directory),
        )
        is_alone = node.parent is None and not root.is_root
        yield finding.doubted(*(["its caller may generate the requirement"] if is_alone else []))


RULE = Rule(
    id=ID,
    summary="A module does not name the source of the kubectl provider",
    check=check,
    needs_all_files=True,
    symptoms=(
        Symptom(
            "plan",
            "a module does not name the source",
            "Failed to query available provider packages ... hashicorp/kubectl",
            cure="Name the source of kubectl in required_providers, in each module that uses it.",
        ),
    ),
)
