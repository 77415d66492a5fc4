"""API servers of many releases, one at a time, on loopback."""

from __future__ import annotations

import json
import secrets
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPException
from pathlib import Path

from tests.e2e.harness import Cluster, HarnessError, program
from tests.e2e.harness.cluster import ADMIN, free_ports
from tests.e2e.harness.programs import cache

# The newest build of each release that conda-forge has.
BUILDS = (
    *("1.17.5", "1.18.8", "1.20.3", "1.21.2", "1.22.4", "1.23.6", "1.24.3", "1.25.3"),
    *("1.29.4", "1.30.3", "1.31.4", "1.32.3", "1.33.4", "1.34.3"),
)
_START_SECONDS = 120
_LAST_WITH_INSECURE_PORT = 23
_AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [{"level": "Request", "users": [ADMIN], "verbs": ["create"]}, {"level": "None"}],
}


def minor(build: str) -> int:
    return int(build.split(".")[1])


@contextmanager
def api_server(build: str, extra_flags: Mapping[str, str]) -> Iterator[Cluster]:
    """A server whose audit log holds each object that it is asked to create, as it decoded it."""
    binary = _installed(build)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tfk8s-schemas-")))
        port, client_port, peer_port = free_ports(3)
        cluster = Cluster(port, folder, {ADMIN: secrets.token_hex(16)})
        (folder / "tokens.csv").write_text(f"{cluster.tokens[ADMIN]},{ADMIN},1,system:masters\n")
        (folder / "audit.json").write_text(json.dumps(_AUDIT_POLICY))
        make_key = [program("openssl"), "genrsa", "-traditional", "-out", "accounts.key", "2048"]
        subprocess.run(make_key, cwd=folder, check=True, capture_output=True)
        store, peers = f"http://127.0.0.1:{client_port}", f"http://127.0.0.1:{peer_port}"
        etcd_flags = {
            "unsafe-no-fsync": "true",
            "listen-client-urls": store,
            "advertise-client-urls": store,
            "listen-peer-urls": peers,
            "initial-advertise-peer-urls": peers,
            "initial-cluster": f"default={peers}",
        }
        flags = {
            "etcd-servers": store,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": str(port),
            "endpoint-reconciler-type": "none",
            "cert-dir": "certs",
            "token-auth-file": "tokens.csv",
            "authorization-mode": "RBAC",
            "service-account-key-file": "accounts.key",
            "service-account-signing-key-file": "accounts.key",
            "service-account-issuer": "https://localhost",
            "service-cluster-ip-range": "127.10.0.0/24",
            "audit-policy-file": "audit.json",
            "audit-log-path": "audit.log",
            **({"insecure-port": "0"} if minor(build) <= _LAST_WITH_INSECURE_PORT else {}),
            **extra_flags,
        }
        stack.enter_context(_running(program("etcd"), etcd_flags, folder))
        _wait(cluster, stack.enter_context(_running(binary, flags, folder)))
        yield cluster


def _installed(build: str) -> Path:
    prefix = cache() / "servers" / build
    binary = prefix / "bin" / "kube-apiserver"
    if not binary.exists():
        options = ["--yes", "--quiet", "--no-deps", "--override-channels", "-c", "conda-forge"]
        command = ["micromamba", "create", *options, "-p", prefix, f"kubernetes-server={build}"]
        subprocess.run(command, check=True)
    return binary


@contextmanager
def _running(
    binary: Path, flags: Mapping[str, str], folder: Path
) -> Iterator[subprocess.Popen[bytes]]:
    command = [str(binary), *(f"--{flag}={value}" for flag, value in flags.items())]
    with (folder / f"{binary.name}.log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, env={}, stdout=log, stderr=log)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def _wait(cluster: Cluster, server: subprocess.Popen[bytes]) -> None:
    paths = ("/healthz", "/openapi/v2", "/api/v1/namespaces/default")
    deadline = time.monotonic() + _START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError, HTTPException):
            if all(cluster.request("GET", path)[0] == 200 for path in paths):
                return
        time.sleep(0.3)
    log = (cluster.folder / "kube-apiserver.log").read_text()
    raise HarnessError(f"kube-apiserver did not start:\n{log[-2000:]}")
