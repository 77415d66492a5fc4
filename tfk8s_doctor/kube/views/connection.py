"""Which cluster a provider block means, by that provider's own order of precedence."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import field, replace
from pathlib import Path

from tfk8s_doctor.kube.providers import ProviderFamily
from tfk8s_doctor.lang.values import (
    NULL,
    Bool,
    Map,
    Null,
    Number,
    Opaque,
    Seq,
    String,
    Unknown,
    Value,
    gaps,
    holds_sensitive,
    marked,
)
from tfk8s_doctor.model.fast_dataclass import fast_dataclass

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_DEFAULT_KUBECONFIG = "~/.kube/config"
_VARIABLES = {
    "client_certificate": "KUBE_CLIENT_CERT_DATA",
    "client_key": "KUBE_CLIENT_KEY_DATA",
    "cluster_ca_certificate": "KUBE_CLUSTER_CA_CERT_DATA",
    "config_context": "KUBE_CTX",
    "config_context_auth_info": "KUBE_CTX_AUTH_INFO",
    "config_context_cluster": "KUBE_CTX_CLUSTER",
    "config_path": "KUBE_CONFIG_PATH",
    "config_paths": "KUBE_CONFIG_PATHS",
    "helm_driver": "HELM_DRIVER",
    "host": "KUBE_HOST",
    "insecure": "KUBE_INSECURE",
    "load_config_file": "KUBE_LOAD_CONFIG_FILE",
    "password": "KUBE_PASSWORD",
    "proxy_url": "KUBE_PROXY_URL",
    "tls_server_name": "KUBE_TLS_SERVER_NAME",
    "token": "KUBE_TOKEN",
    "username": "KUBE_USER",
}
_SHOWN = ("host", "config_context", "config_context_cluster", "config_path", "config_paths")


@fast_dataclass
class Override:
    """What --kubeconfig and --context say."""

    kubeconfig: str | None = None
    context: str | None = None


@fast_dataclass
class ExecPlugin:
    """A program that prints credentials."""

    api_version: str
    command: str = field(repr=False)
    arguments: tuple[str, ...] = field(repr=False)
    environment: tuple[tuple[str, str], ...] = field(repr=False)
    folder: Path


@fast_dataclass
class Connection:
    """Kubeconfig files, and the settings laid over them. An empty string is unset."""

    kubeconfigs: tuple[Path, ...] = field(default=(), repr=False)
    kubeconfigs_from_block: bool = False  # the checked configuration chose them, not the user
    context: str = field(default="", repr=False)
    context_cluster: str = field(default="", repr=False)
    context_user: str = field(default="", repr=False)
    host: str = field(default="", repr=False)
    insecure: bool = False
    tls_server_name: str = field(default="", repr=False)
    authority: str = field(default="", repr=False)
    client_certificate: str = field(default="", repr=False)
    client_key: str = field(default="", repr=False)
    token: str = field(default="", repr=False)
    username: str = field(default="", repr=False)
    password: str = field(default="", repr=False)
    proxy_url: str = field(default="", repr=False)
    plugin: ExecPlugin | None = None
    service_account: Path | None = None  # the folder of a pod's own credentials
    helm_driver: str = "secret"  # where Helm keeps its releases; empty if we cannot see it
    # Where a kubeconfig's plugin runs. Roots still share one login to a cluster.
    folder: Path = field(default=Path(), repr=False, compare=False)
    overridden: bool = False  # by --kubeconfig or a context, so the user may not be Terraform's
    sensitive: bool = False  # its host, context or path is marked sensitive, so is never shown


@fast_dataclass
class Unconfigured:
    """Neither the block nor the environment names a cluster."""


@fast_dataclass
class Unresolved:
    reason: str
    unknown: bool = False  # Terraform cannot tell either, until apply


def resolve_connection(
    provider: ProviderFamily,
    settings: Map,
    *,
    base: Path,
    environment: Mapping[str, str],
    version: str | None = None,
    override: Override | None = None,
    manifests: bool = True,
) -> Connection | Unconfigured | Unresolved:
    """`manifests=False` asks for the typed resources of hashicorp/kubernetes: before 3.0, KUBE_*
    variables beat the block for `kubernetes_manifest` alone."""
    major = _major(provider, settings, version)
    variables_win = provider == "kubernetes" and major == 2 and manifests
    block = _Block(settings, environment, base, variables_win)
    driver = "secret"
    if provider == "helm":
        driver = block.text("helm_driver").lower().removesuffix("s") or driver
        driver = "" if block.missing else driver
        block.missing.clear()
        block.settings = block.nested("kubernetes") or Map({})
    connection = _read(block, provider, major)
    if unknown := [name for name, value in block.missing.items() if _is_unknown(value)]:
        return Unresolved(f"its {_listed(unknown)} known only after apply", unknown=True)
    if override is not None and (override.kubeconfig or override.context):
        connection = replace(_overridden(block, connection, override), overridden=True)
    elif block.missing:
        return Unresolved(
            f"its {_listed(list(block.missing))} not in the files;"
            " name the cluster with --kubeconfig or --context"
        )
    elif not connection.kubeconfigs and not connection.host:
        if (own := _own_cluster(environment)) is None:
            return Unconfigured()
        connection = own
    return replace(connection, helm_driver=driver, folder=base.absolute())


@fast_dataclass(frozen=False)
class _Block:
    """Reads settings, and notes those that matter and are missing."""

    settings: Map
    environment: Mapping[str, str]
    base: Path
    variables_win: bool
    missing: dict[str, Value] = field(default_factory=dict)

    def written(self, name: str) -> Value:
        return self.settings.entries.get(name, NULL)

    def variable(self, name: str) -> str:
        return self.environment.get(_VARIABLES[name], "")

    def from_block(self, name: str) -> bool:
        overruled = self.variables_win and self.variable(name)
        return not isinstance(self.written(name), Null) and not overruled

    def value(self, name: str) -> Value:
        return self.seen(name, self.written(name)) if self.from_block(name) else NULL

    def seen(self, name: str, value: Value) -> Value:
        if gaps(value):
            self.missing[name] = value
            return NULL
        return value

    def text(self, name: str) -> str:
        return _text(self.value(name)) if self.from_block(name) else self.variable(name)

    def flag(self, name: str, default: bool = False) -> bool:
        return text.lower() in ("1", "t", "true") if (text := self.text(name)) else default

    def path_list(self) -> list[str]:
        written = _texts(self.value("config_paths"))
        return written or self.variable("config_paths").split(os.pathsep)

    def nested(self, name: str) -> Map | None:
        outer = value = self.written(name)
        if isinstance(value, Seq) and value.items:
            value = value.items[0]
        if isinstance(value, (Unknown, Opaque)):
            self.missing[name] = value
        return marked(value, outer.sensitive) if isinstance(value, Map) else None

    def paths(self, *names: str, base: Path | None = None) -> tuple[Path, ...]:
        home = self.environment.get("HOME") or self.environment.get("USERPROFILE")
        return tuple(
            Path(home or Path.home(), name[2:])
            if name.startswith(("~/", "~\\"))
            else ((base or self.base) / name).absolute()
            for name in names
            if name
        )


def _major(provider: ProviderFamily, settings: Map, version: str | None) -> int:
    if version and (match := re.match(r"v?(\d{1,4})\.", version)):
        return int(match[1])
    if provider != "kubectl" and "load_config_file" in settings.entries:
        return 1
    return 2 if isinstance(settings.entries.get("kubernetes"), Seq) else 3


def _read(block: _Block, provider: ProviderFamily, major: int) -> Connection:
    kubeconfigs = _kubeconfigs(block, provider, major)
    has_files = bool(kubeconfigs) or "config_path" in block.missing
    shown = [block.written(name) for name in _SHOWN]
    return Connection(
        kubeconfigs=kubeconfigs,
        kubeconfigs_from_block=bool(kubeconfigs)
        and (block.from_block("config_path") or block.from_block("config_paths")),
        context=block.text("config_context") if has_files else "",
        context_cluster=block.text("config_context_cluster") if has_files else "",
        context_user=block.text("config_context_auth_info") if has_files else "",
        host=block.text("host"),
        insecure=block.flag("insecure"),
        tls_server_name=block.text("tls_server_name"),
        authority=block.text("cluster_ca_certificate"),
        client_certificate=block.text("client_certificate"),
        client_key=block.text("client_key"),
        token=block.text("token"),
        username=block.text("username"),
        password=block.text("password"),
        proxy_url=block.text("proxy_url"),
        plugin=_plugin(block),
        sensitive=block.settings.sensitive or holds_sensitive(*shown),
    )


def _kubeconfigs(block: _Block, provider: ProviderFamily, major: int) -> tuple[Path, ...]:
    if provider == "kubectl" or major < 2:
        return _kubeconfigs_with_default(block, exec_skips=provider == "kubectl" and major >= 2)
    if provider == "helm" and major >= 3:
        if listed := block.variable("config_paths"):
            return block.paths(*listed.split(os.pathsep))
        return block.paths(block.text("config_path"), *block.path_list())
    return block.paths(block.text("config_path")) or block.paths(*block.path_list())


def _kubeconfigs_with_default(block: _Block, *, exec_skips: bool) -> tuple[Path, ...]:
    """The kubectl provider, and the others before 2.0, look where kubectl does."""
    if (exec_skips and block.nested("exec")) or not block.flag("load_config_file", default=True):
        return ()
    if block.from_block("config_path"):
        return block.paths(block.text("config_path")) or block.paths(*block.path_list())
    for variable in ("KUBE_CONFIG", "KUBECONFIG", "KUBE_CONFIG_PATH"):
        if path := block.environment.get(variable):
            return block.paths(path)
    return tuple(path for path in block.paths(_DEFAULT_KUBECONFIG) if _is_file(path))


def _plugin(block: _Block) -> ExecPlugin | None:
    written = block.nested("exec")
    if written is None or isinstance(block.seen("exec", written), Null):
        return None
    variables = written.entries.get("env")
    pairs = variables.entries.items() if isinstance(variables, Map) else ()
    return ExecPlugin(
        _text(written.entries.get("api_version", NULL)),
        _text(written.entries.get("command", NULL)),
        tuple(_texts(written.entries.get("args", NULL))),
        tuple(sorted((name, _text(value)) for name, value in pairs)),
        block.base.absolute(),
    )


def _overridden(block: _Block, written: Connection, override: Override) -> Connection:
    """The block's host and credentials are dropped: they belong to another way in."""
    listed = block.environment.get("KUBECONFIG") or _DEFAULT_KUBECONFIG
    if override.kubeconfig:
        files = block.paths(*override.kubeconfig.split(os.pathsep), base=Path.cwd())
    elif written.kubeconfigs not in ((), block.paths(listed)):  # kubectl's provider splits no list
        files = written.kubeconfigs
    else:
        files = block.paths(*listed.split(os.pathsep), base=Path.cwd())
    from_block = not override.kubeconfig and written.kubeconfigs_from_block
    context = override.context or block.text("config_context")
    kept = from_block or (not override.context and bool(context))
    return Connection(files, from_block, context, sensitive=written.sensitive and kept)


def _own_cluster(environment: Mapping[str, str]) -> Connection | None:
    """In a pod, a provider with no settings talks to the cluster that it runs in."""
    host, port = (environment.get(f"KUBERNETES_SERVICE_{part}") for part in ("HOST", "PORT"))
    if not host or not port or not _is_file(SERVICE_ACCOUNT / "token"):
        return None
    address = f"[{host}]" if ":" in host else host
    return Connection(host=f"https://{address}:{port}", service_account=SERVICE_ACCOUNT)


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False


def _is_unknown(value: Value) -> bool:
    return any(
        isinstance(gap, Unknown) and all(origin.certain for origin in gap.origins)
        for gap in gaps(value)
    )


def _listed(names: list[str]) -> str:
    return f"{names[0]} is" if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]} are"


def _text(value: Value) -> str:
    match value:
        case String():
            return value.text
        case Bool():
            return "true" if value.truth else "false"
        case Number():
            return str(value.number)
    return ""


def _texts(value: Value) -> list[str]:
    return [_text(item) for item in value.items] if isinstance(value, Seq) else []
