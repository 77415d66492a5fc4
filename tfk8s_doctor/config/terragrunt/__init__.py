"""Terragrunt units. The rest of this package is loaded only where there is one."""

from pathlib import Path

from tfk8s_doctor.system.reader import Reader

SOURCE = "terraform.source"  # how a report names the module of a unit
CACHE_FOLDER = ".terragrunt-cache"
UNIT_FILE = "terragrunt.hcl"
AUTOINCLUDE_FILE = "terragrunt.autoinclude.hcl"  # what a stack lays over a unit
# Their folders are listed as unchecked.
UNREAD_FILES = ("terragrunt.hcl.json", "terragrunt.stack.hcl")
MARKERS = (UNIT_FILE, *UNREAD_FILES)


def has_terragrunt(directory: Path, reader: Reader) -> bool:
    return any(reader.exists(f"{directory}/{name}") for name in MARKERS)
