"""A setting of the provider keeps it from connecting."""

from collections.abc import Iterator

from tfk8s_doctor.analysis.provider_faults import SettingFault, provider_faults
from tfk8s_doctor.config.module import literal_text
from tfk8s_doctor.hcl.syntax import Expression
from tfk8s_doctor.inventory.clusters.provider import Provider
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.kube.builtin.kinds import builtin_kinds
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.edits import Edit, Kept
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.rules.provider_unknown_at_plan import NO_CLIENT
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.charts import is_editable
from tfk8s_doctor.rules.symptom import NO_CLUSTER, NO_CONFIG, NOT_VALID_FOR_CLUSTER, Symptom

ID = "provider-setting-invalid"
_NOT_PEM = "unable to load root certificates: unable to parse bytes as PEM block"
# What is wrong with the setting, what Terraform prints, and what to do.
_WORDS = {
    "no-scheme": (
        "has no https:// before it, which kubernetes_manifest needs",
        NO_CLIENT,
        "Add the scheme.",
    ),
    "plain-http": (
        "has no https:// before it, and with no certificate the provider speaks plain HTTP",
        "the server rejected our request for an unknown reason",
        "Add the scheme.",
    ),
    "base64": ("is still in base64", _NOT_PEM, "Decode it."),
    "file-name": ("is the name of a file, and not its text", _NOT_PEM, "Read it with file()."),
    "exec-version": (
        "names an API version that the provider does not have",
        "exec plugin: invalid apiVersion",
        "Use client.authentication.k8s.io/v1beta1. The plugin must be able to answer in it.",
    ),
    "no-kubeconfig": (
        "names a kubeconfig that is not there",
        f"{NO_CLIENT}; or connection refused, from localhost",
        "Correct the path, which starts at the root module, or write the file before the plan.",
    ),
}
_WRAPPERS = {
    "base64": ("base64decode(", ")"),
    "file-name": ("file(", ")"),
    "no-scheme": ('"https://${', '}"'),
    "plain-http": ('"https://${', '}"'),
}


def check(inventory: Inventory) -> Iterator[Finding]:
    users: list[tuple[Provider, Instance]] = [
        (obj.provider, obj.resource) for obj in inventory.declared
    ]
    users += [(target.provider, target.instance) for target in inventory.targets]
    warned = set()
    # Manifests first, since they fail soonest.
    for provider, user in sorted(users, key=lambda pair: pair[1].type != "kubernetes_manifest"):
        for fault in provider_faults(inventory)[provider]:
            if fault.kind == "no-scheme" and user.type != "kubernetes_manifest":
                continue
            if fault.kind == "no-kubeconfig" and (
                _is_supplied(inventory, provider, fault) or _awaits_unread_module(user)
            ):
                continue
            if fault.doubt is None or (provider, fault) not in warned:
                warned.add((provider, fault))
                yield _finding(provider, user, fault)


def _is_supplied(inventory: Inventory, provider: Provider, fault: SettingFault) -> bool:
    """A root that is in use gets its kubeconfig from somewhere, and keeps it out of git."""
    earlier = inventory.previous.providers.in_use if inventory.previous else []
    faults = provider_faults(inventory)
    was_absent = any(one.label == provider.label and fault in faults[one] for one in earlier)
    return was_absent or inventory.plan.world.state_unseen or inventory.plan.root.may_be_library


def _awaits_unread_module(user: Instance) -> bool:
    """That module may write the kubeconfig, which is soon enough for all but a manifest."""
    plan = user.plan
    return user.type != "kubernetes_manifest" and any(
        plan.graph.needs(user.node, module.node) for module in plan.absent_modules()
    )


def _finding(provider: Provider, user: Instance, fault: SettingFault) -> Finding:
    what, says, advice = _WORDS[fault.kind]
    written = provider.written(*_path(fault))
    where = written.span if written else provider.span_of(fault.setting) or user.block.header
    is_read = user.block.type == "data" and user.pending is False
    at_plan = is_read or user.type == "kubernetes_manifest" or provider.family == "kubectl"
    finding = Finding(
        rule=ID,
        severity="error",
        phase="plan" if at_plan or not (user.is_new or user.block.type == "data") else "apply",
        address=user.address,
        message=f"The {fault.setting} of the provider {provider.label} {what}.",
        primary=Label(where, "the provider cannot connect with this"),
        related=(Label(user.block.header, f"uses the provider {provider.label}"),),
        terraform_says=says,
        advice=advice,
        edits=_edits(fault, written) if written and is_editable(where, written) else (),
        cause=f"{provider.label} {fault.setting}",
    )
    return finding.doubted(*user.conditions, *filter(None, [fault.doubt]))


def _path(fault: SettingFault) -> tuple[str, ...]:
    return (fault.setting, "api_version") if fault.kind == "exec-version" else (fault.setting,)


def _edits(fault: SettingFault, written: Expression) -> tuple[Edit, ...]:
    text = literal_text(written)
    if fault.kind == "exec-version" and text:
        return (Edit(written.span, (quote("client.authentication.k8s.io/v1beta1"),)),)
    if fault.kind not in _WRAPPERS:
        return ()
    if fault.setting == "host" and text:
        inside = written.span._replace(column=written.span.column + 1)
        return (Edit(written.span, ('"https://', Kept(inside, 'HOST"'))),)
    before, after = _WRAPPERS[fault.kind]
    return (Edit(written.span, (before, Kept(written.span, "VALUE"), after)),)


def _names_a_kind_of_every_cluster(text: str) -> bool:
    return any(
        f"resource [{gvk.api_version}/{gvk.kind.lower()}]" in text
        for gvk, known in builtin_kinds().items()
        if known.by_default and known.first is None and known.last is None
    )


RULE = Rule(
    id=ID,
    summary="A setting keeps the provider from connecting",
    check=check,
    symptoms=(
        Symptom(
            "plan",
            "the host has no scheme, or the kubeconfig is absent",
            NO_CONFIG,
            if_so="Start the host with https://, or correct config_path.",
        ),
        Symptom(
            "apply",
            "the provider could not log in or reach its cluster, since every cluster has that kind",
            NOT_VALID_FOR_CLUSTER,
            only_if=_names_a_kind_of_every_cluster,
            overrules=True,
            if_so="Check the provider's host and credentials: a token may have expired.",
        ),
        Symptom(
            "apply",
            "the kubeconfig is absent",
            *NO_CLUSTER,
            if_so="Correct config_path, or write that file before the run.",
        ),
        Symptom(
            "apply",
            "a certificate is in base64, or is the name of a file",
            "unable to parse bytes as PEM block",
            "is not a valid PEM encoded certificate",
            cure="Give the provider the PEM text, with base64decode() or file().",
        ),
        Symptom(
            "apply",
            "the exec block names an API version that the provider lacks",
            "exec plugin: invalid apiVersion",
            cure="Use client.authentication.k8s.io/v1beta1.",
        ),
        Symptom(
            "apply",
            "the program of the exec block is not installed, or cannot log in",
            "getting credentials: exec:",
            overrules=True,
            cure="Run that command by hand where Terraform runs, and install it or log in.",
        ),
        Symptom(
            "apply",
            "the cluster is gone, or cannot be reached from where Terraform runs",
            '"https:// ... /api ... dial tcp ... no such host',
            '"https:// ... /api ... dial tcp ... i/o timeout',
            if_so="Check the provider's host, and the network: a private cluster needs a VPN or a"
            " proxy.",
        ),
        Symptom(
            "apply",
            "the host has no scheme, so the provider speaks plain HTTP",
            "the server rejected our request for an unknown reason",
            if_so="Start the host with https://.",
            is_general=True,
        ),
    ),
)
