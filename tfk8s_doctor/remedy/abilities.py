"""Which blocks and options the user's Terraform or OpenTofu has."""

from __future__ import annotations

import json
from collections.abc import Mapping

from tfk8s_doctor.config.root import Root
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.versions import Version, allows_from, lowest_allowed, parse_version

SECONDS_FOR_VERSION = 30
MOVED: Version = (1, 1, 0)
MOVED_IN_REMOTE_MODULE: Version = (1, 3, 0)
IMPORT: Version = (1, 5, 0)
IMPORT_FOR_EACH: Version = (1, 7, 0)
REMOVED: Version = (1, 7, 0)
TOFU_EXCLUDE: Version = (1, 9, 0)
TOFU_REMOVED_LIFECYCLE: Version = (1, 10, 0)
_FIRST_TOFU: Version = (1, 6, 0)


@fast_dataclass
class Abilities:
    engine: str
    constraint: str  # every module's required_version
    version: Version | None = None  # that of the program, where it was asked

    def may_have(self, floor: Version) -> bool:
        return allows_from(self.constraint, floor) and (self.version or floor) >= floor

    def surely_has(self, floor: Version) -> bool:
        oldest = _FIRST_TOFU if self.engine == "tofu" else (0, 0, 0)
        known = self.version or max(lowest_allowed(self.constraint), oldest)
        return self.may_have(floor) and known >= floor

    @property
    def product(self) -> str:
        return "OpenTofu" if self.engine == "tofu" else "Terraform"

    @property
    def exclude(self) -> bool:
        return self.engine == "tofu" and self.surely_has(TOFU_EXCLUDE)

    @property
    def removed_takes_lifecycle(self) -> bool:
        """In doubt it does: an old OpenTofu then stops, where Terraform would have destroyed."""
        return self.engine != "tofu" or self.may_have(TOFU_REMOVED_LIFECYCLE)


def abilities_of(root: Root, version: Version | None = None) -> Abilities:
    constraints = (text for node in root.tree.walk() for text in node.module.required_versions)
    return Abilities(root.engine, ",".join(dict.fromkeys(constraints)), version)


def program_version(root: Root, environment: Mapping[str, str]) -> Version | None:
    """None where the program does not say. It runs in the root, where version managers look."""
    import subprocess

    plain = {k: v for k, v in environment.items() if not k.startswith(("TF_LOG", "TF_CLI_ARGS"))}
    try:
        done = subprocess.run(
            [environment.get("TERRAFORM") or root.engine, "version", "-json"],
            cwd=root.directory,
            env=plain | {"CHECKPOINT_DISABLE": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=SECONDS_FOR_VERSION,
        )
        return parse_version(json.loads(done.stdout)["terraform_version"])
    except (OSError, subprocess.TimeoutExpired, ValueError, KeyError, TypeError):
        return None
