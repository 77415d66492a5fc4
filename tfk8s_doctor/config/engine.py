"""Terraform or OpenTofu, and which files of a folder each of them reads."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, TypeAlias

from tfk8s_doctor.config.lockfile import read_lock_file
from tfk8s_doctor.system.reader import Reader

Engine: TypeAlias = Literal["terraform", "tofu"]
CONFIGURATION_SUFFIXES = (".tf", ".tf.json", ".tofu", ".tofu.json")
VARIABLE_FILES = (".tfvars", ".tfvars.json")
STACK_SUFFIXES = (".tfcomponent.hcl", ".tfdeploy.hcl", ".tfstack.hcl")


def detect_engine(directory: Path, environment: Mapping[str, str], reader: Reader) -> Engine:
    if program := Path(environment.get("TERRAFORM", "")).name.lower():
        if "tofu" in program:
            return "tofu"
        if "terraform" in program:
            return "terraform"
    if any("opentofu" in lock.registry for lock in read_lock_file(directory, reader).values()):
        return "tofu"
    names = configuration_names(directory, reader)
    return "tofu" if any(name.endswith((".tofu", ".tofu.json")) for name in names) else "terraform"


def is_configuration(name: str) -> bool:
    """Hidden files, such as an editor's lock `.#main.tf`, are not read."""
    return name.endswith(CONFIGURATION_SUFFIXES) and not name.startswith(".")


def configuration_names(directory: Path, reader: Reader) -> list[str]:
    entries = reader.listing(directory)
    return [name for name in entries if is_configuration(name) and not entries[name]]


def stack_files(directory: Path, reader: Reader) -> list[str]:
    return [name for name in reader.listing(directory) if name.endswith(STACK_SUFFIXES)]


def configuration_files(directory: Path, engine: Engine, reader: Reader) -> list[Path]:
    names = configuration_names(directory, reader)
    for_tofu = [name for name in names if name.endswith((".tofu", ".tofu.json"))]
    if engine == "tofu":
        hidden = {".tf".join(name.rsplit(".tofu", 1)) for name in for_tofu}
    else:
        hidden = set(for_tofu)
    return [directory / name for name in names if name not in hidden]
