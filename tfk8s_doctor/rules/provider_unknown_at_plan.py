"""The provider cannot reach its cluster while Terraform plans, since the same run makes it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tfk8s_doctor.inventory.clusters.provider import (
    CREDENTIALS,
    KUBECONFIG_SETTINGS,
    AwaitedFile,
    Provider,
)
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.lang.values import FALSE, String, Unknown
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.plan.instance import Instance, switch
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.unknowns import caused_by, unknown_origins
from tfk8s_doctor.rules.symptom import NO_CLUSTER, NO_CONFIG, Symptom

ID = "provider-unknown-at-plan"
NO_CLIENT = "Failed to construct REST client: cannot create REST client: no client config"
_NO_SERVER = "Provider configuration: cannot load Kubernetes client config"
LOCALHOST_REFUSED = "dial tcp 127.0.0.1:80: connection refused"
_REFUSED = "Invalid configuration for API client"
_TLS_SETTINGS = ("insecure", "cluster_ca_certificate", "tls_server_name")
_ADVICE = (
    "To fix it permanently, create the cluster in an earlier root (`tfk8s-doctor split` writes"
    " the layers). kubectl_manifest can be planned beside a new cluster; from alekc/kubectl 2.3"
    " that needs lazy_load = true."
)
_REFRESH_ADVICE = (
    "Apply that change alone first. To fix it permanently, log in with an exec block, and take the"
    " host from the cluster's own resource, not from a data source that waits for it."
)


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in inventory.declared:
        provider, resource = obj.provider, obj.resource
        if provider.unknown_settings and not provider.kubeconfig_suffices:
            if obj.applier.plans_with_cluster:
                yield _for_unknown(provider, resource, NO_CLIENT)
            elif says := _fails_to_configure(provider):
                yield _for_unknown(provider, resource, says, ["host"])
            elif _refresh_matters(obj):
                findings = [_for_refresh(obj, *failure) for failure in _refresh_failures(provider)]
                yield from sorted(findings, key=lambda finding: bool(finding.doubts))[:1]
        elif obj.applier.plans_with_cluster and provider.awaited_kubeconfig:
            yield _for_kubeconfig(provider, resource, provider.awaited_kubeconfig)
    for source in inventory.read_at_plan:
        reader = inventory.providers.of(source)
        if reader and "host" in reader.unknown_settings:
            yield _for_unknown(reader, source, LOCALHOST_REFUSED, ["host"])


def _refresh_matters(obj: KubeObject) -> bool:
    """A plan that has been made shows what came of the refresh."""
    saved = obj.resource.plan.world.saved
    if saved and not saved.failed:
        return obj.address in saved.vanished
    return obj.resource.recorded is not None


def _fails_to_configure(provider: Provider) -> str | None:
    """Terraform's words, where even a resource that needs no cluster to plan is stopped."""
    settings = provider.connection
    if "host" not in provider.unknown_settings or settings.keys() & KUBECONFIG_SETTINGS:
        return None
    if provider.family == "kubernetes":
        given = (settings[name] for name in _TLS_SETTINGS if name in settings)
        known = [v for v in given if not isinstance(v, Unknown) and v not in (FALSE, String(""))]
        return _NO_SERVER if known else None
    # With neither a lock file nor a constraint, nothing speaks for any version.
    if (
        provider.config.source == "alekc/kubectl"
        and provider.constraint
        and provider.at_least((2, 3, 0))
    ):
        eager = "lazy_load" not in settings or switch(settings["lazy_load"]) is False
        return "invalid provider configuration" if eager else None
    return None


def _refresh_failures(provider: Provider) -> Iterator[tuple[str, list[str]]]:
    """Terraform's words, and the settings at fault. A refresh leaves out each unknown setting."""
    unknown = provider.unknown_settings.keys()
    if "host" in unknown:
        yield LOCALHOST_REFUSED, ["host"]
    if "cluster_ca_certificate" in unknown:
        yield "x509: certificate signed by unknown authority", ["cluster_ca_certificate"]
    credentials = provider.connection.keys() & CREDENTIALS
    if credentials and credentials <= unknown:
        yield 'is forbidden: User "system:anonymous" cannot get resource', sorted(credentials)


def if_cluster_changes(obj: KubeObject, says: str) -> Finding | None:
    """For a run that did fail so, with a state or a change that we have not seen."""
    provider = obj.provider
    if not provider.unknown_settings or provider.kubeconfig_suffices:
        return None
    finding = _for_unknown(provider, obj.resource, says)
    why = "If the cluster exists, this run changes or replaces it."
    message = f"{finding.message} {why}"
    return replace(finding, message=message, terraform_says=says, advice=_REFRESH_ADVICE)


def _for_refresh(obj: KubeObject, says: str, at_fault: list[str]) -> Finding:
    provider = obj.provider
    finding = _for_unknown(provider, obj.resource, says, at_fault)
    finding = replace(finding, terraform_says=says, advice=_REFRESH_ADVICE)
    if at_fault == ["exec"]:
        return finding.doubted("the login may work without that value")
    if not obj.applier.is_release:
        return finding
    if not provider.at_least((3, 0, 0)):
        return replace(finding, terraform_says="Kubernetes cluster unreachable").doubted(
            "this was observed with Helm provider 3 only"
        )
    message = f"{finding.message} It takes the release to be gone, and installs it again."
    finding = replace(finding, phase="apply", message=message, cause=f"{finding.cause} release")
    if obj.takes_over:
        return replace(finding, terraform_says="").doubted("upgrade_install lets that pass")
    return replace(finding, terraform_says=obj.applier.already_exists)


def _for_unknown(
    provider: Provider, user: Instance, says: str, at_fault: Sequence[str] = ()
) -> Finding:
    """Where only the settings `at_fault` stop it, the finding is as sure as they are unknown."""
    unknown = provider.unknown_settings
    names = sorted(unknown, key=lambda name: (name != "host", name))
    finding = _finding(
        provider,
        user,
        f"The provider {provider.label} cannot reach its cluster while Terraform plans, as it"
        f" lacks its {listed(names)}",
    )
    decisive = unknown_origins(*(unknown[name] for name in at_fault))
    origins = [*decisive, *unknown_origins(*(unknown[name] for name in names))]
    reaches_server = "host" in provider.connection.keys() - unknown.keys()
    finding = replace(finding, terraform_says=_REFUSED if reaches_server else says)
    finding = caused_by(finding, origins, user.plan.graph, provider.config.node, user.conditions)
    kubeconfig = provider.connection.keys() & KUBECONFIG_SETTINGS - unknown.keys()
    doubts = []
    if kubeconfig or provider.supplied_by_environment:
        source = "the kubeconfig" if kubeconfig else "a KUBE_* variable"
        doubts.append(f"{source} may lead the plan to some cluster all the same")
    elif not unknown.keys() & {
        "host",
        "cluster_ca_certificate",
        *KUBECONFIG_SETTINGS,
        *CREDENTIALS,
    }:
        doubts.append("the provider may connect without it")
    return finding.doubted(*doubts)


def _for_kubeconfig(provider: Provider, user: Instance, awaited: AwaitedFile) -> Finding:
    writer = awaited.writers[0]
    finding = _finding(
        provider,
        user,
        f"The provider {provider.label} reads a kubeconfig that is not there until"
        f" {writer.address} is applied.",
    )
    where = provider.span_of("config_path") or provider.span_of("config_paths")
    read = [Label(where, "read while Terraform plans")] if where else []
    finding = replace(
        finding,
        related=(*read, Label(writer.block.header, "comes only with the apply")),
        apply_first=tuple(sorted({other.target for other in awaited.writers}, key=str)),
        first_apply_only=True,
    )
    return finding.doubted(
        *user.conditions, *([] if awaited.certain else ["the file may be there"])
    )


def _finding(provider: Provider, user: Instance, message: str) -> Finding:
    primary = Label(user.block.header, "needs the cluster to plan")
    return Finding(
        rule=ID,
        severity="error",
        phase="plan",
        address=user.address,
        message=message,
        primary=primary,
        related=(),
        terraform_says=NO_CLIENT,
        advice=_ADVICE,
        prerequisite="cluster",
        cause=provider.label,
    )


RULE = Rule(
    id=ID,
    summary="The provider's cluster or kubeconfig comes with the same apply",
    check=check,
    symptoms=(
        Symptom(
            "plan",
            "the cluster or the kubeconfig comes with the same apply",
            NO_CONFIG,
            *NO_CLUSTER,
            if_so="Apply the cluster first, with -target.",
        ),
        Symptom(
            "plan",
            "an unknown host stands beside a known TLS setting",
            "cannot load Kubernetes client config",
            if_so="Apply the cluster first, with -target.",
        ),
        Symptom(
            "plan",
            "a change to the cluster makes the token or the authority unknown",
            'User "system:anonymous" cannot',
            "Invalid configuration for API client",
            if_so="Apply that change first, with -target.",
        ),
        Symptom(
            "plan",
            "a change to the cluster makes the token or the authority unknown",
            "certificate signed by unknown authority",
            "Kubernetes cluster unreachable",
            if_so="Apply that change first, with -target.",
            is_general=True,
        ),
    ),
)
