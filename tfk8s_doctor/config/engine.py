"""Terraform or OpenTofu, and which files of a folder each of them reads."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, TypeAlias

from tfk8s_doctor.config.lockfile import read_lock_file
from tfk8s_doctor.system.reader import Reader

Engine: TypeAlias = Literal["terraform", "tofu"]
CONFIGURATION_SUFFIXES = (".tf", ".tf.json", ".tofu", ".tofu.json")
STACK_SUFFIXES = (".tfcomponent.hcl", ".tfdeploy.hcl", ".tfstack.hcl")


def detect_engine(directory: Path, environment: Mapping[str, str], reader: Reader) -> Engine:
    if program := Path(environment.get("TERRAFORM", "")).name.lower():
        if "tofu" in program:
            return "tofu"
        if "terraform" in program:
            return "terraform"
    if any("opentofu" in lock.registry for lock in read_lock_file(directory, reader).values()):
        return "tofu"
    names = configuration_names(directory)
    return "tofu" if any(name.endswith((".tofu", ".tofu.json")) for name in names) else "terraform"


def is_configuration(name: str) -> bool:
    """Hidden files, such as an editor's lock `.#main.tf`, are not read."""
    return name.endswith(CONFIGURATION_SUFFIXES) and not name.startswith(".")


def configuration_names(directory: Path) -> list[str]:
    try:
        with os.scandir(directory) as entries:
            named = [entry for entry in entries if is_configuration(entry.name)]
            # Only a link can fail to say what it is. Reading it will tell the user why.
            return sorted(e.name for e in named if not e.is_dir(follow_symlinks=False))
    except (OSError, ValueError):  # ValueError: a NUL in the path
        return []


def stack_files(directory: Path) -> list[str]:
    return sorted(f.name for f in directory.glob("*.hcl") if f.name.endswith(STACK_SUFFIXES))


def configuration_files(directory: Path, engine: Engine) -> list[Path]:
    names = configuration_names(directory)
    for_tofu = [name for name in names if name.endswith((".tofu", ".tofu.json"))]
    if engine == "tofu":
        hidden = {".tf".join(name.rsplit(".tofu", 1)) for name in for_tofu}
    else:
        hidden = set(for_tofu)
    return [directory / name for name in names if name not in hidden]
