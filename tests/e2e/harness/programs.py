"""The real programs, installed from conda-forge."""

from __future__ import annotations

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

CACHE_VARIABLE = "TFK8S_E2E_CACHE"
SERVER_VERSION = "1.34.3"

# Two versions of one package cannot share a conda environment.
_ENVIRONMENTS = {
    "current": (
        "etcd=3.4.16",
        "kubernetes-client=1.34.3",
        "kubernetes-helm=4.2.0",
        f"kubernetes-server={SERVER_VERSION}",
        "nvim=0.12.2",
        "openssl",
        "opentofu=1.11.5",
        "terraform=1.15.5",
        "terraform-provider-helm=3.1.2",
        "terraform-provider-kubectl=2.1.3",
        "terraform-provider-kubernetes=3.1.0",
        "terraform-provider-random=3.9.0",
        "tflint=0.62.1",
    ),
    "older": ("terraform-provider-kubernetes=2.38.0",),
}
_MIRRORS = {"mirror": ("current",), "mirror-older": ("current", "older")}
_REGISTRIES = ("registry.terraform.io", "registry.opentofu.org")
_PUBLISHERS = {"kubectl": "alekc"}


class HarnessError(Exception):
    """The test bench itself is at fault, not the product."""


def cache() -> Path:
    chosen = os.environ.get(CACHE_VARIABLE)
    return Path(chosen).resolve() if chosen else Path.home() / ".cache" / "tfk8s-doctor-e2e"


def bin_folder() -> Path:
    return _installed() / "current" / "bin"


def program(name: str) -> Path:
    return bin_folder() / name


def provider_mirror(*, older_provider: bool = False) -> Path:
    """A filesystem mirror with hashicorp/kubernetes 3.x, or 2.x if `older_provider`."""
    return _installed() / ("mirror-older" if older_provider else "mirror")


def install() -> None:
    """Does nothing if the pinned versions are there already."""
    root = cache()
    root.mkdir(parents=True, exist_ok=True)
    with (root / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if _is_complete(root):
            return
        micromamba = shutil.which("micromamba")
        if micromamba is None:
            raise HarnessError(
                "the end-to-end tests install Terraform and kube-apiserver with micromamba, which"
                " is not on PATH. Install it, or run `make test`, which needs only Python."
            )
        (root / "installed").unlink(missing_ok=True)
        for name, packages in _ENVIRONMENTS.items():
            _create_environment(micromamba, root / name, packages)
        for name, layers in _MIRRORS.items():
            _fill_mirror(root / name, [root / layer for layer in layers])
        (root / "installed").write_text(repr(_ENVIRONMENTS))


def _is_complete(root: Path) -> bool:
    stamp = root / "installed"
    return stamp.is_file() and stamp.read_text() == repr(_ENVIRONMENTS)


def _installed() -> Path:
    if not _is_complete(root := cache()):
        raise HarnessError(
            f"the end-to-end programs are not in {root}: run `python -m tests.e2e.harness install`"
        )
    return root


def _create_environment(micromamba: str, prefix: Path, packages: tuple[str, ...]) -> None:
    shutil.rmtree(prefix, ignore_errors=True)
    options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
    if subprocess.run([micromamba, "create", *options, "--prefix", prefix, *packages]).returncode:
        raise HarnessError(f"micromamba could not install {' '.join(packages)}")


def _fill_mirror(mirror: Path, environments: list[Path]) -> None:
    """conda-forge files every provider under hashicorp/, and only in Terraform's registry."""
    shutil.rmtree(mirror, ignore_errors=True)
    providers: dict[str, Path] = {}
    for environment in environments:
        providers |= {path.name: path for path in environment.glob("plugins/*/hashicorp/*")}
    for registry in _REGISTRIES:
        for name, source in providers.items():
            target = mirror / registry / _PUBLISHERS.get(name, "hashicorp") / name
            shutil.copytree(source, target, copy_function=os.link)
