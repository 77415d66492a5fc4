"""An empty control plane on loopback, by default with no node, controller or webhook call."""

from __future__ import annotations

import json
import secrets
import socket
import ssl
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPException, HTTPSConnection
from pathlib import Path
from typing import Any

from tests.e2e.harness.network import add_pod_addresses
from tests.e2e.harness.programs import HarnessError, program

ADMIN = "admin"
_START_SECONDS = 120
_NODE = Path(__file__).with_name("node.py")
_AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [{"level": "None", "users": ["system:apiserver"]}, {"level": "Metadata"}],
}


@dataclass(frozen=True)
class Cluster:
    port: int
    folder: Path
    tokens: Mapping[str, str]  # by user. Only "admin" has any rights until RBAC grants them.

    @property
    def url(self) -> str:
        return f"https://127.0.0.1:{self.port}"

    @property
    def authority(self) -> Path:
        """The PEM file that the server's certificate is checked against."""
        return self.folder / "certs" / "apiserver.crt"

    @property
    def admin_certificate(self) -> tuple[Path, Path]:
        """A client certificate with all rights, and its key."""
        return self.folder / "client.crt", self.folder / "client.key"

    def request(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        user: str = ADMIN,
        content_type: str = "application/json",
    ) -> tuple[int, Any]:
        """The status and the decoded answer. Much quicker than kubectl."""
        context = ssl.create_default_context(cafile=self.authority)
        connection = HTTPSConnection("127.0.0.1", self.port, context=context, timeout=30)
        headers = {"Authorization": f"Bearer {self.tokens[user]}", "Content-Type": content_type}
        try:
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            response = connection.getresponse()
            text = response.read().decode()
        finally:
            connection.close()
        is_json = "json" in response.getheader("Content-Type", "")
        return response.status, json.loads(text) if is_json else text

    def audit_events(self, user: str | None = None) -> list[dict[str, Any]]:
        """What the audit log holds so far. Needs `start_cluster(audit=True)`."""
        lines = (self.folder / "audit.log").read_text().split("\n")[:-1]
        events = [json.loads(line) for line in lines]
        return [event for event in events if user in (None, event["user"].get("username"))]


def kubeconfig_for(clusters: Mapping[str, Cluster], user: str = ADMIN) -> dict[str, Any]:
    """A kubeconfig with a context per cluster. The first is the current one."""
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": next(iter(clusters)),
        "clusters": [
            {"name": name, "cluster": {"server": c.url, "certificate-authority": str(c.authority)}}
            for name, c in clusters.items()
        ],
        "users": [
            {"name": name, "user": {"token": c.tokens[user]}} for name, c in clusters.items()
        ],
        "contexts": [
            {"name": name, "context": {"cluster": name, "user": name}} for name in clusters
        ],
    }


@contextmanager
def start_cluster(
    *, users: Iterable[str] = (), audit: bool = False, controllers: bool = False
) -> Iterator[Cluster]:
    """With `controllers`, pods run on a stand-in node, and webhooks are called."""
    if controllers:
        add_pod_addresses()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tfk8s-cluster-")))
        port, client_port, peer_port = free_ports(3)
        cluster = Cluster(port, folder, {user: secrets.token_hex(16) for user in (ADMIN, *users)})
        _write_credentials(cluster)
        store = f"http://127.0.0.1:{client_port}"
        flags = _server_flags(port, store)
        if audit:
            (folder / "audit.json").write_text(json.dumps(_AUDIT_POLICY))
            flags |= {"audit-policy-file": "audit.json", "audit-log-path": "audit.log"}
        if controllers:
            del flags["disable-admission-plugins"]
            flags["enable-aggregator-routing"] = "true"  # to an endpoint, with no kube-proxy
        etcd_flags = _etcd_flags(store, f"http://127.0.0.1:{peer_port}")
        stack.enter_context(_running("etcd", etcd_flags, folder))
        server = stack.enter_context(_running("kube-apiserver", flags, folder))
        _wait_until_ready(cluster, server)
        if controllers:
            _start_controllers(cluster, stack)
        yield cluster


def _start_controllers(cluster: Cluster, stack: ExitStack) -> None:
    folder = cluster.folder
    (folder / "kubeconfig").write_text(json.dumps(kubeconfig_for({"own": cluster})))
    common = {"kubeconfig": "kubeconfig", "leader-elect": "false", "secure-port": "0"}
    manager = {
        "flex-volume-plugin-dir": "flex",
        "service-account-private-key-file": "accounts.key",
        "root-ca-file": str(cluster.authority),
        "kube-api-qps": "200",
        "kube-api-burst": "400",
        "pvclaimbinder-sync-period": "2s",
    }
    node = [sys.executable, "-I", str(_NODE), cluster.url, cluster.tokens[ADMIN]]
    stack.enter_context(_process("node", [*node, str(cluster.authority)], folder))
    stack.enter_context(_running("kube-controller-manager", common | manager, folder))
    stack.enter_context(_running("kube-scheduler", common, folder))
    deadline = time.monotonic() + _START_SECONDS
    while time.monotonic() < deadline:
        nodes = cluster.request("GET", "/api/v1/nodes")[1]["items"]
        account = cluster.request("GET", "/api/v1/namespaces/default/serviceaccounts/default")
        if account[0] == 200 and any(not node["spec"].get("taints") for node in nodes):
            return
        time.sleep(0.3)
    logs = [(folder / f"{n}.log").read_text()[-1000:] for n in ("kube-controller-manager", "node")]
    raise HarnessError("\n".join(["the node did not become schedulable:", *logs]))


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in held]


def _write_credentials(cluster: Cluster) -> None:
    rows = [
        f"{token},{user},{user}" + (",system:masters" if user == ADMIN else "")
        for user, token in cluster.tokens.items()
    ]
    (cluster.folder / "tokens.csv").write_text("\n".join(rows) + "\n")
    # The client certificate is its own authority.
    for arguments in (
        "genrsa -out accounts.key 2048",
        "req -x509 -newkey rsa:2048 -nodes -days 2 -keyout client.key -out client.crt"
        " -subj /O=system:masters/CN=certified",
    ):
        command = [program("openssl"), *arguments.split()]
        subprocess.run(command, cwd=cluster.folder, check=True, capture_output=True)


def _etcd_flags(clients: str, peers: str) -> dict[str, str]:
    return {
        "data-dir": "etcd",
        "unsafe-no-fsync": "true",
        "listen-client-urls": clients,
        "advertise-client-urls": clients,
        "listen-peer-urls": peers,
        "initial-advertise-peer-urls": peers,
        "initial-cluster": f"default={peers}",
    }


def _server_flags(port: int, store: str) -> dict[str, str]:
    return {
        "etcd-servers": store,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "secure-port": str(port),
        "endpoint-reconciler-type": "none",
        "cert-dir": "certs",
        "token-auth-file": "tokens.csv",
        "client-ca-file": "client.crt",
        "authorization-mode": "RBAC",
        # As on managed clusters. Otherwise validation refuses such a pod before admission sees it.
        "allow-privileged": "true",
        "service-account-key-file": "accounts.key",
        "service-account-signing-key-file": "accounts.key",
        "service-account-issuer": "https://localhost",
        # With these two, nothing that a test creates makes the server dial beyond loopback.
        "service-cluster-ip-range": "127.10.0.0/24",
        "disable-admission-plugins": (
            "ServiceAccount,MutatingAdmissionWebhook,ValidatingAdmissionWebhook"
        ),
    }


def _running(
    name: str, flags: Mapping[str, str], folder: Path
) -> AbstractContextManager[subprocess.Popen[bytes]]:
    command = [str(program(name)), *(f"--{flag}={value}" for flag, value in flags.items())]
    return _process(name, command, folder)


@contextmanager
def _process(name: str, command: list[str], folder: Path) -> Iterator[subprocess.Popen[bytes]]:
    with (folder / f"{name}.log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, env={}, stdout=log, stderr=log)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def _wait_until_ready(cluster: Cluster, server: subprocess.Popen[bytes]) -> None:
    paths = ["/readyz", *(f"/api/v1/namespaces/{name}" for name in ("default", "kube-system"))]
    deadline = time.monotonic() + _START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError, HTTPException):
            if all(cluster.request("GET", path)[0] == 200 for path in paths):
                return
        time.sleep(0.1)
    log = (cluster.folder / "kube-apiserver.log").read_text()
    raise HarnessError(f"kube-apiserver did not start:\n{log[-2000:]}")
