"""`state pull`, in a way that creates no workspace, takes no lock and writes nothing."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from typing import Any

from tfk8s_doctor.config.root import Root
from tfk8s_doctor.config.state import State, parse_state
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.patterns import lazy_pattern

SECONDS_TO_PULL = 120
# The details may hold a credential.
_SUMMARY = lazy_pattern(r"^Error: ([A-Za-z ,]{3,80})", re.MULTILINE)


class StateUnavailable(Exception):
    """The message completes "the state could not be pulled: ..."."""


def pull_state(root: Root, environment: Mapping[str, str], *, allow_exec: bool) -> State:
    try:
        backend = json.loads(root.reader.read_text(root.data_dir / "terraform.tfstate"))["backend"]
        runs_program = bool(backend["config"].get("exec"))
        if backend.get("type") == "kubernetes" and not runs_program:
            runs_program = _own_kubeconfig_runs_one(root, backend["config"], environment)
    except (InputError, ValueError, KeyError, TypeError, AttributeError):
        raise StateUnavailable(
            f"the backend is not initialised; run `{root.engine} init`"
        ) from None
    if runs_program and not allow_exec:
        raise StateUnavailable("the backend logs in with a program; pass --allow-exec")
    quiet = {"CHECKPOINT_DISABLE": "1", "TF_INPUT": "0", "TF_IN_AUTOMATION": "1"}
    plain = {k: v for k, v in environment.items() if not k.startswith(("TF_LOG", "TF_CLI_ARGS"))}
    plain |= quiet
    if root.workspace not in (None, "default"):
        # Pulling a workspace that does not exist can create it.
        unselected = {name: value for name, value in plain.items() if name != "TF_WORKSPACE"}
        listing = _run(root, unselected, "workspace", "list").decode(errors="replace")
        if root.workspace not in (line.lstrip("* ").strip() for line in listing.splitlines()):
            raise StateUnavailable(f'the backend has no workspace "{root.workspace}"')
    if root.workspace:
        plain["TF_WORKSPACE"] = root.workspace
    try:
        return parse_state(_run(root, plain, "state", "pull"), "the remote state")
    except InputError as error:
        raise StateUnavailable(error.message) from None


def _own_kubeconfig_runs_one(
    root: Root, settings: Mapping[str, Any], environment: Mapping[str, str]
) -> bool:
    """Whether the backend may read a kubeconfig among the checked files that has a plugin."""
    names = [settings.get("config_path"), *(settings.get("config_paths") or ())]
    for variable in ("KUBE_CONFIG_PATH", "KUBE_CONFIG_PATHS"):
        names += environment.get(variable, "").split(os.pathsep)
    paths = (root.directory / os.path.expanduser(name) for name in names if name)  # noqa: PTH111
    own = (p for p in paths if root.boundary.holds(p) or root.boundary.holds(p.parent))
    return any(_has_plugin(root.reader.read_text(p)) for p in own if root.reader.is_file(p))


def _has_plugin(kubeconfig: str) -> bool:
    import yaml

    try:
        users = yaml.safe_load(kubeconfig).get("users") or ()
        return any(entry["user"].get("exec") for entry in users)
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, RecursionError):
        return True  # client-go may make more of it than we do


def _run(root: Root, environment: Mapping[str, str], *words: str) -> bytes:
    import subprocess

    program = environment.get("TERRAFORM") or root.engine
    name = f"`{root.engine} {' '.join(words)}`"
    try:
        done = subprocess.run(
            [program, *words, "-no-color"],
            cwd=root.directory,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=SECONDS_TO_PULL,
        )
    except subprocess.TimeoutExpired:
        raise StateUnavailable(f"{name} took more than {SECONDS_TO_PULL} s") from None
    except OSError as error:
        raise StateUnavailable(f"{program} cannot be run ({error.strerror})") from None
    if done.returncode:
        summary = _SUMMARY.search(done.stderr.decode(errors="replace"))
        raise StateUnavailable(f"{name} failed" + (f" ({summary[1].strip()})" if summary else ""))
    return done.stdout
