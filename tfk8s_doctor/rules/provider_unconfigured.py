"""Nothing in the files tells a provider which cluster to use."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.clusters.provider import KUBECONFIG_SETTINGS, Provider
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.lang.values import String
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.rules.provider_unknown_at_plan import LOCALHOST_REFUSED, NO_CLIENT
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.symptom import NO_CLUSTER, NO_CONFIG, Symptom

ID = "provider-unconfigured"
_UNREACHABLE = "Kubernetes cluster unreachable: no configuration has been provided"
_NO_CONTEXT = "cannot load Kubernetes client config: context does not exist"


def check(inventory: Inventory) -> Iterator[Finding]:
    if inventory.plan.root.may_be_library:  # which gets its providers from a caller
        return
    # Each provider's first manifest, since that fails soonest, or else its first object.
    users = {target.provider: target.instance for target in inventory.targets[::-1]}
    users |= {
        o.provider: o.resource for o in [*inventory.declared[::-1], *inventory.manifests[::-1]]
    }
    for provider, user in users.items():
        config = provider.config
        if provider.family == "kubectl":
            yield from _for_kubectl(inventory, provider, user)
            continue
        if provider.is_alpha or not _needs_settings(provider):
            continue
        if _has_context_alone(provider):
            yield _for_context(provider, user)
            continue
        if not provider.names_no_cluster:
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
        is_manifest = user.type == "kubernetes_manifest"
        at_plan = is_manifest or (user.block.type == "data" and user.pending is False)
        says = NO_CLIENT if is_manifest else LOCALHOST_REFUSED
        yield Finding(
            rule=ID,
            severity="warning",
            phase="plan" if at_plan else "apply",
            address=user.address,
            message=(
                f"The provider {provider.label} is given no cluster. It reads neither"
                " KUBECONFIG nor ~/.kube/config by default, so it fails unless KUBE_* variables"
                " name one."
            ),
            primary=Label(user.block.header, f"uses the provider {provider.label}"),
            related=tuple(related[:3]),
            terraform_says=_UNREACHABLE if provider.family == "helm" else says,
            advice=(
                f"Choose a configured one with `provider = {next(iter(aliased))}`."
                if aliased
                else advice
            ),
            cause=provider.label,
        )


def _for_kubectl(inventory: Inventory, provider: Provider, user: Instance) -> Iterator[Finding]:
    """It does read ~/.kube/config, which is suspect only where the others do without one."""
    others = [one for one in inventory.providers.declared if one.family != "kubectl"]
    if provider.config.block or not provider.names_no_cluster:
        return
    if any(one.connection.keys() & KUBECONFIG_SETTINGS for one in others):
        return
    if other := next((one for one in others if "host" in one.connection), None):
        yield Finding(
            rule=ID,
            severity="warning",
            phase="apply" if user.is_new else "plan",
            address=user.address,
            message=f"The provider {other.label} is given a host, and {provider.label} is given"
            " nothing. It uses whichever cluster ~/.kube/config names, and fails without one.",
            primary=Label(user.block.header, f"uses the provider {provider.label}"),
            terraform_says=LOCALHOST_REFUSED,
            advice="Name its source in the root's required_providers, and add a provider block"
            " with the same host and credentials, and load_config_file = false.",
            cause=provider.label,
        )


def _needs_settings(provider: Provider) -> bool:
    """Before 2.0, Helm's provider read ~/.kube/config by default."""
    return provider.family != "helm" or provider.at_least((2, 0, 0))


def _has_context_alone(provider: Provider) -> bool:
    """Beside a host, Helm's provider ignores the context, and Kubernetes's fails on it."""
    settings = provider.connection
    if settings.keys() & KUBECONFIG_SETTINGS or provider.supplied_by_environment:
        return False
    context = settings.get("config_context")
    is_named = isinstance(context, String) and bool(context.text)
    fails = provider.names_no_cluster or provider.family == "kubernetes"
    return is_named and fails and provider.at_least((2, 0, 0))


def _for_context(provider: Provider, user: Instance) -> Finding:
    at_plan = provider.family != "helm"
    written = provider.written("config_context")
    return Finding(
        rule=ID,
        severity="warning",
        phase="plan" if at_plan else "apply",
        address=user.address,
        message=f"The provider {provider.label} is given a context, and no kubeconfig to find it"
        " in. It reads neither KUBECONFIG nor ~/.kube/config by default, so it fails unless"
        " KUBE_CONFIG_PATH is set.",
        primary=Label(user.block.header, f"uses the provider {provider.label}"),
        related=(Label(written.span, "is looked for in no file"),) if written else (),
        terraform_says=_NO_CONTEXT if at_plan else _UNREACHABLE,
        advice="Add this beside config_context:",
        replacement='config_path = "~/.kube/config"',
        cause=provider.label,
    )


RULE = Rule(
    id=ID,
    summary="Nothing tells a provider which cluster to use",
    check=check,
    needs_all_files=True,
    symptoms=(
        Symptom(
            "plan",
            "the provider is given no cluster",
            NO_CONFIG,
            if_so="Set config_path or host in its block, or set KUBE_CONFIG_PATH.",
        ),
        Symptom(
            "plan",
            "the kubeconfig lacks the context",
            'context "..." does not exist',
            if_so="Correct config_context.",
        ),
        Symptom(
            "apply",
            "the provider is given no cluster",
            *NO_CLUSTER,
            if_so="Set config_path or host in its block, or set KUBE_CONFIG_PATH.",
        ),
    ),
)
