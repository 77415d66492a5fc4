"""Depends on the `cel` extra wherever it installs without a compiler.

Its google-re2 has no wheel for musl, and no environment marker tells musl from glibc. So the choice
is made where a wheel is built, and the wheel's tags say where it holds. The sdist leaves it open.
"""

from collections.abc import Iterable
from itertools import product
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.tags import Tag, sys_tags

_LEFT_OPEN = ("dependencies", "optional-dependencies")


def re2_release(config: dict[str, Any], tags: Iterable[Tag]) -> dict[str, Any] | None:
    """The first with a wheel for these tags, and the platform of that wheel."""
    supported = {(tag.abi, tag.platform) for tag in tags}
    for release in config["re2-wheels"]:
        for abi, name in product(release["abis"], release["platforms"]):
            if (abi, name) in supported:
                return {**release, "platform": name}
    return None


def dependencies(config: dict[str, Any], cel: list[str], tags: Iterable[Tag]) -> list[str]:
    if release := re2_release(config, tags):
        # pip takes the newest release, even one that it has to compile.
        return [*config["always"], *cel, f"google-re2<={release['version']}"]
    return list(config["always"])


class Dependencies(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        cel = metadata["optional-dependencies"]["cel"]
        metadata["dependencies"] = dependencies(self.config, cel, sys_tags())


class Portability(BuildHookInterface):  # type: ignore[type-arg, unused-ignore]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if self.target_name == "sdist":
            # Given any Requires-Dist in PKG-INFO, even an extra's, hatchling would skip the choice.
            core = self.metadata.core
            self._chosen = list(core.dependencies), dict(core.optional_dependencies)
            core.dependencies.clear()
            core.optional_dependencies.clear()
            core.dynamic.extend(_LEFT_OPEN)
        elif release := re2_release(self.metadata.hatch.metadata.hook_config["custom"], sys_tags()):
            build_data["tag"] = f"{'.'.join(release['abis'])}-none-{release['platform']}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        """A wheel that the same process builds next shares the metadata."""
        if self.target_name == "sdist":
            core = self.metadata.core
            core.dependencies.extend(self._chosen[0])
            core.optional_dependencies.update(self._chosen[1])
            for name in _LEFT_OPEN:
                core.dynamic.remove(name)
