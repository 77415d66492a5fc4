"""A scratch folder with its own HOME, in which the real programs and tfk8s-doctor run."""

from __future__ import annotations

import base64
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from tests.e2e.harness.cluster import Cluster, kubeconfig_for
from tests.e2e.harness.programs import HarnessError, bin_folder, provider_mirror

Completed = subprocess.CompletedProcess[str]
CONTEXT = "e2e"
_DOCTOR = (sys.executable, "-c", "from tfk8s_doctor.cli.main import main; main()")
_PROJECT = Path(__file__).resolve().parents[3]


@dataclass(frozen=True)
class Workspace:
    home: Path
    root: Path  # where commands run, and the configuration goes
    environment: dict[str, str]
    engine: str  # terraform or tofu

    @property
    def kubeconfig(self) -> Path:
        return self.home / ".kube" / "config"

    def write(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def copy(self, source: Path, into: str = ".") -> None:
        """Copies a folder's files, which become writable whatever their mode was."""
        for file in source.rglob("*"):
            if file.is_file():
                target = self.root / into / file.relative_to(source)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, target)

    def run(
        self,
        *command: str | Path,
        check: bool = True,
        cwd: str | Path = ".",
        env: Mapping[str, str] | None = None,
        stdin: str = "",
    ) -> Completed:
        """`cwd` is relative to the root, and `env` adds to the environment."""
        done = subprocess.run(
            command,
            cwd=self.root / cwd,
            env={**self.environment, **(env or {})},
            input=stdin,
            text=True,
            capture_output=True,
            timeout=300,
        )
        if check and done.returncode:
            words = " ".join(map(str, command))
            raise HarnessError(f"{words} exited {done.returncode}:\n{done.stdout}{done.stderr}")
        return done

    def terraform(self, *arguments: str | Path, **options: Any) -> Completed:
        """Runs the workspace's engine, which never prompts."""
        return self.run(self.engine, *arguments, **options)

    def kubectl(self, *arguments: str | Path, **options: Any) -> Completed:
        return self.run("kubectl", "--kubeconfig", self.kubeconfig, *arguments, **options)

    def apply_objects(self, text: str) -> None:
        """Puts YAML documents in the cluster, and waits until the CRDs among them are served."""
        self.kubectl("apply", "-f", "-", stdin=text)
        crds = [
            f"crd/{document['metadata']['name']}"
            for document in yaml.safe_load_all(text)
            if document and document["kind"] == "CustomResourceDefinition"
        ]
        if crds:
            self.kubectl("wait", "--for=condition=Established", "--timeout=60s", *crds)

    def doctor(self, *arguments: str | Path, check: bool = False, **options: Any) -> Completed:
        return self.run(*_DOCTOR, *arguments, check=check, **options)

    def report(self, *arguments: str | Path, **options: Any) -> tuple[int, dict[str, Any]]:
        """The exit status and the JSON report of `tfk8s-doctor check ARGUMENTS`."""
        done = self.doctor("check", *arguments, "--format", "json", **options)
        try:
            return done.returncode, json.loads(done.stdout)
        except ValueError:
            raise AssertionError(f"no report (exit {done.returncode}):\n{done.stderr}") from None


def cluster_variables(url: str, token: str, authority: str) -> dict[str, str]:
    """Each under two names, since the recorded cases use the second."""
    values = {"host": url, "token": token, "ca": base64.b64encode(authority.encode()).decode()}
    return {
        f"TF_VAR_{prefix}_{name}": value
        for prefix in ("cluster", "lab")
        for name, value in values.items()
    }


@contextmanager
def open_workspace(
    cluster: Cluster | None = None, *, engine: str = "terraform", older_provider: bool = False
) -> Iterator[Workspace]:
    """With a cluster, ~/.kube/config points at it, as do the variables `cluster_host`,
    `cluster_token` and `cluster_ca` (base64) of a configuration that declares them."""
    mirror = provider_mirror(older_provider=older_provider)
    with tempfile.TemporaryDirectory(prefix="tfk8s-workspace-") as name:
        home = Path(name).resolve()
        settings = home / "cli.tfrc"
        settings.write_text(
            f"provider_installation {{\n  filesystem_mirror {{\n"
            f"    path = {json.dumps(str(mirror))}\n  }}\n}}\n"
        )
        # Built from nothing, so that no KUBECONFIG, proxy or cloud credential leaks in.
        environment = {
            "HOME": str(home),
            "PATH": os.pathsep.join(
                [str(bin_folder()), str(Path(sys.executable).parent), os.environ["PATH"]]
            ),
            "LANG": "C.UTF-8",
            "PYTHONPATH": str(_PROJECT),
            "CHECKPOINT_DISABLE": "1",
            "TERRAFORM": engine,
            "TF_CLI_CONFIG_FILE": str(settings),
            "TF_INPUT": "0",
        }
        workspace = Workspace(home, home / "root", environment, engine)
        workspace.root.mkdir()
        if cluster is not None:
            workspace.kubeconfig.parent.mkdir()
            workspace.kubeconfig.touch(mode=0o600)
            workspace.kubeconfig.write_text(json.dumps(kubeconfig_for({CONTEXT: cluster})))
            authority = cluster.authority.read_text()
            environment |= cluster_variables(cluster.url, cluster.tokens["admin"], authority)
        yield workspace
