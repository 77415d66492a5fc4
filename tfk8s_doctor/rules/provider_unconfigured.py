"""Nothing in the files tells the Kubernetes provider which cluster to use."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.rules.provider_unknown_at_plan import LOCALHOST_REFUSED, NO_CLIENT
from tfk8s_doctor.rules.rule import Rule

ID = "provider-unconfigured"


def check(inventory: Inventory) -> Iterator[Finding]:
    if inventory.plan.root.may_be_library:  # which gets its providers from a caller
        return
    # Each provider's first manifest, since that fails soonest, or else its first object.
    users = {obj.provider: obj for obj in [*inventory.declared[::-1], *inventory.manifests[::-1]]}
    for provider, obj in users.items():
        config = provider.config
        if not provider.unconfigured or provider.is_alpha:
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
        at_plan = obj.style.plans_with_cluster
        yield Finding(
            rule=ID,
            severity="warning",
            phase="plan" if at_plan else "apply",
            address=obj.address,
            message=(
                f"The provider {provider.label} is given no cluster. It reads neither"
                " KUBECONFIG nor ~/.kube/config by default, so it fails unless KUBE_* variables"
                " name one."
            ),
            primary=Label(obj.resource.block.header, f"uses the provider {provider.label}"),
            related=tuple(related[:3]),
            terraform_says=NO_CLIENT if at_plan else LOCALHOST_REFUSED,
            advice=(
                f"Choose a configured one with `provider = {next(iter(aliased))}`."
                if aliased
                else advice
            ),
            cause=provider.label,
        )


RULE = Rule(
    id=ID,
    summary="Nothing tells the Kubernetes provider which cluster to use",
    check=check,
    needs_all_files=True,
)
