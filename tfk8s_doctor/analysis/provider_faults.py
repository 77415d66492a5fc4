"""Settings with which a provider cannot connect, whatever the cluster."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from tfk8s_doctor.hcl.walk import as_traversal
from tfk8s_doctor.inventory.clusters.provider import Provider
from tfk8s_doctor.inventory.inventory import Inventory, per_inventory
from tfk8s_doctor.lang.values import FALSE, Seq, String
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.model.versions import Version
from tfk8s_doctor.plan.instance import step_into

_PEM_SETTINGS = ("cluster_ca_certificate", "client_certificate", "client_key")
_PEM_IN_BASE64 = "LS0tLS1CRUdJTi"
_FILE_NAME = lazy_pattern(r"[^\n]+\.(?:pem|crt|key|cert)")
# Go takes "name:6443" for a scheme and something after it, so that passes for a URL.
_URL = lazy_pattern(r"[A-Za-z][A-Za-z0-9+.-]*:|/")
_PLAIN_HTTP = lazy_pattern(r"(?:localhost|127\.0\.0\.1):(?!\d*443\b)\d+")  # kubectl proxy
# What the clouds document these attributes to hold.
_BASE64_ATTRIBUTE = lazy_pattern(
    r"(?:data\.)?(?:aws_eks_cluster\..+\.certificate_authority\.0\.data"
    r"|google_container_cluster\..+\.master_auth\.0\.cluster_ca_certificate"
    r"|azurerm_kubernetes_cluster\..+\.kube_(?:admin_)?config\.0\.\w+)"
)
_BARE_ADDRESS = lazy_pattern(r"(?:data\.)?google_container_cluster\.[^.]+(?:\.\d+)?\.endpoint")
_EXEC_VERSIONS = ("client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1")
# From these releases on, client-go lacks v1alpha1.
_WITHOUT_ALPHA: dict[str, Version] = {
    "hashicorp/kubernetes": (2, 17, 0),
    "hashicorp/helm": (2, 6, 0),
    "alekc/kubectl": (2, 1, 3),
}


class SettingFault(NamedTuple):
    kind: Literal["no-scheme", "plain-http", "base64", "file-name", "exec-version", "no-kubeconfig"]
    setting: str
    doubt: str | None = None


@per_inventory
def provider_faults(inventory: Inventory) -> dict[Provider, list[SettingFault]]:
    """Those of the base revision's providers too."""
    providers = [*inventory.providers.in_use, *(target.provider for target in inventory.targets)]
    providers += inventory.previous.providers.in_use if inventory.previous else ()
    return {provider: list(setting_faults(provider)) for provider in dict.fromkeys(providers)}


def setting_faults(provider: Provider) -> Iterator[SettingFault]:
    yield from _of_host(provider)
    for name in filter(provider.connection.__contains__, _PEM_SETTINGS):
        value = provider.connection[name]
        if isinstance(value, String) and value.text.startswith(_PEM_IN_BASE64):
            yield SettingFault("base64", name)
        elif isinstance(value, String) and _FILE_NAME.fullmatch(value.text):
            yield SettingFault("file-name", name)
        elif not isinstance(value, String) and _BASE64_ATTRIBUTE.fullmatch(_source(provider, name)):
            yield SettingFault("base64", name, "we cannot see the value itself")
    plugin = provider.connection.get("exec")
    version = step_into(plugin, "api_version") if plugin else None
    floor = _WITHOUT_ALPHA.get(provider.config.source)
    is_wrong = isinstance(version, String) and version.text not in _EXEC_VERSIONS
    if is_wrong and floor and provider.at_least(floor):
        is_sure = provider.surely_at_least(floor) or not provider.constraint
        doubt = None if is_sure else "an older release of the provider may be installed"
        yield SettingFault("exec-version", "exec", doubt)
    yield from _of_kubeconfig(provider)


def _of_host(provider: Provider) -> Iterator[SettingFault]:
    host, settings = provider.connection.get("host"), provider.connection
    if isinstance(host, String) and host.text and "://" not in host.text:
        doubt, is_url = None, _URL.match(host.text)
    elif host and _BARE_ADDRESS.fullmatch(_source(provider, "host")):
        doubt, is_url = "we cannot see the value itself", None
    else:
        return
    # The other resources choose https where there is a certificate.
    signs = [*_PEM_SETTINGS, "config_path", "config_paths"]
    signs += [] if provider.family == "kubernetes" else ["insecure"]
    is_proxy = isinstance(host, String) and _PLAIN_HTTP.fullmatch(host.text)
    uses_tls = any(settings.get(name, FALSE) not in (FALSE, String("")) for name in signs)
    if not is_url and provider.family == "kubernetes" and provider.has_manifests:
        yield SettingFault("no-scheme", "host", doubt)
    elif not uses_tls and provider.family != "kubectl" and not is_proxy:
        yield SettingFault("plain-http", "host", "the server may speak plain HTTP")


def _of_kubeconfig(provider: Provider) -> Iterator[SettingFault]:
    """One in the user's home, or anywhere else outside the tree, is the machine's business."""
    name = next(filter(provider.connection.__contains__, ("config_path", "config_paths")), "")
    if not name or provider.awaited_kubeconfig or provider.supplied_by_environment:
        return
    if provider.connection.get("load_config_file") == FALSE:
        return
    if provider.family == "kubectl" and provider.connection.keys() & {"host", "exec"}:
        return
    files, given = provider.scope.plan.root.files, provider.connection[name]
    paths = given.items if isinstance(given, Seq) else (given,)
    texts = [path.text if isinstance(path, String) else "" for path in paths]
    ours = [text for text in texts if text and text[0] != "~" and files.locate(text)]
    if ours and ours == texts and not any(map(files.exists, ours)):
        # One that git ignores is absent from every clone on purpose.
        from tfk8s_doctor.config.git import is_ignored  # slow to import

        files.reader.spoil_trace()  # we cannot tell which files git reads for that
        if not any(is_ignored(path) for path in map(files.locate, ours) if path):
            yield SettingFault("no-kubeconfig", name, "it may be put there before Terraform runs")


def _source(provider: Provider, name: str) -> str:
    """The attribute that a setting is, with nothing done to it."""
    expression = provider.written(name)
    return ".".join(map(str, (expression and as_traversal(expression)) or ()))
