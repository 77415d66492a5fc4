"""Kubeconfig files and provider settings, merged as client-go merges them.

The Python client's loader is not used. It takes the current context from the last file instead
of the first, runs plugins by itself and hides their failure, and leaves keys in temporary files.
"""

from __future__ import annotations

import base64
import os
import stat
from collections.abc import Mapping
from dataclasses import field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tfk8s_doctor.kube.live.errors import ClusterUnreachable
from tfk8s_doctor.kube.views.connection import Connection, ExecPlugin
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple

MAX_FILE_BYTES = 32 << 20
_HIDDEN = "(sensitive)"


@fast_dataclass(repr=False)
class Endpoint:
    """One API server, and how to log in to it."""

    name: str
    url: str
    insecure: bool = False
    tls_server_name: str = ""
    proxy_url: str = ""
    authority: str = ""
    client_certificate: str = ""
    client_key: str = ""
    authorization: str = ""
    impersonation: tuple[tuple[str, str], ...] = ()  # headers
    plugin: ExecPlugin | None = None
    plugin_file: Path | None = None  # the kubeconfig that names it; None for an exec block
    plugin_cluster: Mapping[str, Any] | None = None  # for a plugin with provideClusterInfo


class _Entry(NamedTuple):
    """A cluster, user or context of a kubeconfig."""

    values: Mapping[str, Any]
    file: Path

    def text(self, key: str) -> str:
        value = self.values.get(key)
        return value if isinstance(value, str) else ""

    def file_text(self, key: str) -> str:
        name = self.text(key)
        return _read(self.file.parent / name, f"the kubeconfig's {key} file") if name else ""

    def pem(self, key: str) -> str:
        if not (encoded := self.text(f"{key}-data")):
            return self.file_text(key)
        try:
            return base64.b64decode(encoded).decode()
        except ValueError:
            raise ClusterUnreachable(f"the kubeconfig's {key}-data is not base64 of PEM") from None


_NO_ENTRY = _Entry({}, Path())


@fast_dataclass(frozen=False)
class _Kubeconfig:
    current: str = ""
    entries: dict[tuple[str, str], _Entry] = field(default_factory=dict)


def find_endpoint(connection: Connection) -> Endpoint:
    context, cluster, user = _select(connection)
    authority = connection.authority or (
        "" if connection.insecure else cluster.pem("certificate-authority")
    )
    certificate = connection.client_certificate or user.pem("client-certificate")
    authorization = _authorization(connection, user)
    if (account := connection.service_account) is not None:
        authority = _read(account / "ca.crt", "the service account's certificate")
        authorization = "Bearer " + _read(account / "token", "the service account's token").strip()
    insecure = connection.insecure or (
        cluster.values.get("insecure-skip-tls-verify") is True and not connection.authority
    )
    url = _url(
        connection.host or cluster.text("server"), secure=bool(authority or certificate or insecure)
    )
    # As in client-go, credentials that are at hand win over a plugin.
    plugin = (
        None
        if authorization or certificate
        else connection.plugin or _plugin(user, connection.folder)
    )
    name = f'context "{context}" at {url}' if context else url
    return Endpoint(
        name="a cluster whose address is sensitive" if connection.sensitive else name,
        url=url,
        insecure=insecure,
        tls_server_name=connection.tls_server_name
        or ("" if connection.host else cluster.text("tls-server-name")),
        proxy_url=cluster.text("proxy-url") or connection.proxy_url,
        authority=authority,
        client_certificate=certificate,
        client_key=connection.client_key or user.pem("client-key"),
        authorization=authorization,
        impersonation=_impersonation(user),
        plugin=plugin,
        plugin_file=user.file if plugin and not connection.plugin else None,
        plugin_cluster=_cluster_info(cluster, user, url, authority),
    )


def _select(connection: Connection) -> tuple[str, _Entry, _Entry]:
    """The name of the context, with its cluster and user."""
    merged = _merge(connection)
    files = ", ".join(_shown(connection, path) for path in connection.kubeconfigs)

    def entry(section: str, name: str, *, required: bool) -> _Entry:
        if required and (section, name) not in merged.entries:
            raise ClusterUnreachable(
                f'the kubeconfig {files} has no {section} "{_shown(connection, name)}"'
            )
        return merged.entries.get((section, name), _NO_ENTRY)

    name = connection.context or merged.current
    context = entry("context", name, required=bool(name))
    cluster_name = connection.context_cluster or context.text("cluster")
    if not cluster_name and not connection.host:
        raise ClusterUnreachable(f"the kubeconfig {files} selects no cluster; use --context")
    user_name = connection.context_user or context.text("user")
    return (
        name,
        entry("cluster", cluster_name, required=not connection.host),
        entry("user", user_name, required=bool(connection.context_user)),
    )


def _merge(connection: Connection) -> _Kubeconfig:
    """The first file to define a name wins. Of several files, some may be missing."""
    merged = _Kubeconfig()
    present = [path for path in connection.kubeconfigs if _exists(path)]
    for path in present or connection.kubeconfigs:
        label = f"the kubeconfig {_shown(connection, path)}"
        document = _parse(_read(path, label, pipe=not connection.kubeconfigs_from_block), label)
        merged.current = merged.current or _Entry(document, path).text("current-context")
        for section in ("cluster", "context", "user"):
            for item in _mappings(document.get(f"{section}s")):
                entry = _Entry(_mapping(item.get(section)), path)
                merged.entries.setdefault((section, _Entry(item, path).text("name")), entry)
    return merged


def _exists(path: Path) -> bool:
    return "\0" not in str(path) and os.access(path, os.F_OK)


def _parse(text: str, label: str) -> Mapping[str, Any]:
    import yaml

    try:
        # JSON may be indented with tabs, which PyYAML refuses.
        document = yaml.safe_load(text.expandtabs(1) if text.startswith("{") else text)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        # The parser's own message quotes the file, which holds credentials.
        mark = getattr(error, "problem_mark", None)
        where = f" (line {mark.line + 1})" if mark else ""
        raise ClusterUnreachable(f"{label} is not valid YAML{where}") from None
    if not isinstance(document, dict | None):
        raise ClusterUnreachable(f"{label} is not a kubeconfig")
    return document or {}


def _read(path: Path, label: str, *, pipe: bool = False) -> str:
    """Only the user may name a pipe or a device, since reading one can block for ever."""
    try:
        if not pipe and not stat.S_ISREG(path.stat().st_mode):
            raise ClusterUnreachable(f"{label} is not a regular file")
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise ClusterUnreachable(f"{label} is larger than {MAX_FILE_BYTES >> 20} MB")
        return content.decode()
    except OSError as error:
        raise ClusterUnreachable(f"cannot read {label}: {error.strerror}") from None
    except ValueError:
        raise ClusterUnreachable(f"{label} is not UTF-8 text") from None


def _url(host: str, *, secure: bool) -> str:
    """Without any credentials, query or trailing slash."""
    try:
        parts = urlsplit(host if "://" in host else f"{'https' if secure else 'http'}://{host}")
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not host.isprintable():
        raise ClusterUnreachable("the cluster's host is not an HTTP or HTTPS address")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"


def _authorization(connection: Connection, user: _Entry) -> str:
    # An OIDC token is never refreshed: that would spend the refresh token in the user's file.
    cached = _Entry(_mapping(_mapping(user.values.get("auth-provider")).get("config")), user.file)
    token = (
        connection.token
        or _own_token(user)
        or cached.text("id-token")
        or cached.text("access-token")
    ).strip()
    if not (token.isascii() and token.isprintable()):
        raise ClusterUnreachable("the token holds characters that HTTP cannot carry")
    if token:
        return f"Bearer {token}"
    if username := connection.username or user.text("username"):
        pair = f"{username}:{connection.password or user.text('password')}"
        return "Basic " + base64.b64encode(pair.encode()).decode()
    return ""


def _own_token(user: _Entry) -> str:
    """As in client-go, `token` serves only where `tokenFile` gives nothing."""
    try:
        return user.file_text("tokenFile").strip() or user.text("token")
    except ClusterUnreachable:
        if not user.text("token"):
            raise
        return user.text("token")


def _impersonation(user: _Entry) -> tuple[tuple[str, str], ...]:
    headers = [("Impersonate-User", user.text("as")), ("Impersonate-Uid", user.text("as-uid"))]
    headers += [("Impersonate-Group", group) for group in _scalars(user.values.get("as-groups"))]
    return tuple((name, value) for name, value in headers if value)


def _plugin(user: _Entry, folder: Path) -> ExecPlugin | None:
    written = _Entry(_mapping(user.values.get("exec")), user.file)
    if not written.values:
        return None
    command = written.text("command")  # a path starts at the kubeconfig, and a name on the PATH
    variables = [_Entry(item, user.file) for item in _mappings(written.values.get("env"))]
    return ExecPlugin(
        written.text("apiVersion"),
        str(user.file.parent / command) if os.sep in command else command,
        tuple(_scalars(written.values.get("args"))),
        tuple((variable.text("name"), variable.text("value")) for variable in variables),
        folder,
    )


def _cluster_info(
    cluster: _Entry, user: _Entry, url: str, authority: str
) -> Mapping[str, Any] | None:
    if _mapping(user.values.get("exec")).get("provideClusterInfo") is not True:
        return None
    info: dict[str, Any] = {
        "server": url,
        "certificate-authority-data": base64.b64encode(authority.encode()).decode(),
    }
    for extension in _mappings(cluster.values.get("extensions")):
        if extension.get("name") == "client.authentication.k8s.io/exec":
            info["config"] = extension.get("extension")
    return info


def _shown(connection: Connection, text: str | Path) -> str:
    return _HIDDEN if connection.sensitive else str(text)


def _mapping(data: object) -> Mapping[str, Any]:
    return data if isinstance(data, dict) else {}


def _mappings(data: object) -> list[Mapping[str, Any]]:
    return [_mapping(item) for item in data] if isinstance(data, list) else []


def _scalars(data: object) -> list[str]:
    items = data if isinstance(data, list) else []
    return [str(item) for item in items if isinstance(item, str | int | float)]
