"""Depends on the `cel` extra wherever it installs without a compiler.

Its google-re2 has no wheel for musl, and no environment marker tells musl from glibc. pre-commit,
pipx and the action all build this package where it will run, so the choice is made here.
"""

from collections.abc import Iterable
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.tags import Tag, sys_tags


def dependencies(config: dict[str, Any], cel: list[str], tags: Iterable[Tag]) -> list[str]:
    supported = {(tag.abi, tag.platform) for tag in tags}
    for release in config["re2-wheels"]:
        if any(abi in release["abis"] and name in release["platforms"] for abi, name in supported):
            # pip takes the newest release, even one that it has to compile.
            return [*config["always"], *cel, f"google-re2<={release['version']}"]
    return list(config["always"])


class Dependencies(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        cel = metadata["optional-dependencies"]["cel"]
        metadata["dependencies"] = dependencies(self.config, cel, sys_tags())
