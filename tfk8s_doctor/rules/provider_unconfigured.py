"""Nothing in the files tells the Kubernetes provider which cluster to use."""

from collections.abc import Iterator

from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.survey import Survey
from tfk8s_doctor.rules.provider_unknown_at_plan import LOCALHOST_REFUSED, NO_CLIENT
from tfk8s_doctor.rules.rule import Rule

ID = "provider-unconfigured"


def check(survey: Survey) -> Iterator[Finding]:
    plan = survey.plan
    for found in plan.objects:
        provider, config = found.provider, found.provider.config
        # A module that is checked alone gets its providers from a caller.
        if not provider.unconfigured or not plan.root.is_root or provider.is_alpha:
            continue
        local_name = config.name.partition(".")[0]
        blocks = config.owner.module.providers
        aliased = {
            n: b for n, b in blocks.items() if n.startswith(f"{local_name}.") and n != config.name
        }
        related = [
            Label(block.header, f"configures only {name}") for name, block in aliased.items()
        ]
        if config.block:
            related.insert(0, Label(config.block.header, "names no cluster"))
        advice = "Set config_path or host in the provider block, or set KUBE_CONFIG_PATH."
        at_plan = found.flavour == "manifest"
        yield Finding(
            ID,
            "warning",
            "plan" if at_plan else "apply",
            found.address,
            f"The provider {provider.label} is given no cluster. It reads neither KUBECONFIG nor"
            " ~/.kube/config unasked, so it fails unless KUBE_* variables name one.",
            Label(found.resource.block.header, f"uses the provider {provider.label}"),
            tuple(related[:3]),
            NO_CLIENT if at_plan else LOCALHOST_REFUSED,
            f"Choose a configured one with `provider = {next(iter(aliased))}`."
            if aliased
            else advice,
            cause=provider.label,
        )


RULE = Rule(ID, "Nothing tells the Kubernetes provider which cluster to use", check)
