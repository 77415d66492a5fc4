"""Credential plugins: whether one may run, and running it."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tfk8s_doctor.kube.live.errors import ClusterUnreachable, NotContacted
from tfk8s_doctor.kube.live.kubeconfig import Endpoint

PLUGIN_SECONDS = 120  # time enough to log in through a browser


def require_trust(endpoint: Endpoint, untrusted: Sequence[Path]) -> None:
    """Raises NotContacted if the checked files chose the plugin."""
    if endpoint.plugin is None:
        return
    if endpoint.plugin_file is None:
        raise NotContacted("its exec block runs a program, which needs --allow-exec")
    if _is_inside(endpoint.plugin_file, untrusted):
        raise NotContacted(
            "its kubeconfig is among the checked files and runs a program, which needs --allow-exec"
        )


def _is_inside(file: Path, folders: Sequence[Path]) -> bool:
    # A link counts both where it lies, since its paths start there, and where it leads.
    places = (file.resolve(), file.parent.resolve())
    return any(place.is_relative_to(folder.resolve()) for place in places for folder in folders)


def log_in(endpoint: Endpoint) -> Endpoint:
    """The endpoint with the credentials that its plugin prints, if it has one."""
    plugin = endpoint.plugin
    if plugin is None:
        return endpoint
    label = f'the credential plugin "{Path(plugin.command).name}" for {endpoint.name}'
    interactive = all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr))
    spec: dict[str, object] = {"interactive": interactive}
    if endpoint.plugin_cluster is not None:
        spec["cluster"] = endpoint.plugin_cluster
    request = {"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": spec}
    try:
        done = subprocess.run(
            [plugin.command, *plugin.arguments],
            cwd=plugin.folder,
            env={
                **os.environ,
                **dict(plugin.environment),
                "KUBERNETES_EXEC_INFO": json.dumps(request, default=str),
            },
            stdin=None if interactive else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            # What it prints may be secret, so it stays out of logs.
            stderr=None if interactive else subprocess.DEVNULL,
            timeout=PLUGIN_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise ClusterUnreachable(f"{label} did not finish in {PLUGIN_SECONDS} s") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", "its settings are malformed")
        raise ClusterUnreachable(f"cannot run {label}: {cause}") from None
    if done.returncode:
        raise ClusterUnreachable(f"{label} exited {done.returncode}; run it yourself to see why")
    token, certificate, key = _credentials(done.stdout)
    if not token and not (certificate and key):
        raise ClusterUnreachable(f"{label} printed no credentials")
    authorization = f"Bearer {token}" if token else ""
    return replace(
        endpoint, authorization=authorization, client_certificate=certificate, client_key=key
    )


def _credentials(output: bytes) -> list[str]:
    keys = ("token", "clientCertificateData", "clientKeyData")
    try:
        status = json.loads(output)["status"]
        return [str(status.get(key) or "").strip() for key in keys]
    except (ValueError, LookupError, TypeError, AttributeError):
        return ["" for _ in keys]
