"""The user's tokens for registries, from where Terraform and OpenTofu look for them."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from tfk8s_doctor.config.inputs import constant
from tfk8s_doctor.hcl.native import parse_file
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import String, Value, from_python
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.system.download import DownloadError
from tfk8s_doctor.system.reader import Reader


class Logins:
    def __init__(self, environment: Mapping[str, str]) -> None:
        """Raises DownloadError."""
        self.tokens: dict[str, str] = {}  # by host, with its port
        self.services: dict[str, str] = {}  # where a `host` block says that its modules are
        for path in _files(environment):
            try:
                for host, token in _settings(path, "credentials", "token"):
                    if isinstance(token, String):
                        self.tokens[_plain(host)] = token.text
                for host, services in _settings(path, "host", "services"):
                    if isinstance(address := dig(services, "modules.v1"), String):
                        self.services[_plain(host)] = address.text
            except (InputError, ValueError, AttributeError):
                raise DownloadError(f"your {path.name} cannot be read") from None
        for name, text in environment.items():
            if name.startswith("TF_TOKEN_"):
                self.tokens[_plain(name[9:].replace("__", "-").replace("_", "."))] = text


def _plain(host: str) -> str:
    return host.lower().removesuffix(":443")


def _files(environment: Mapping[str, str]) -> list[Path]:
    """Weakest first."""
    reader, paths = Reader(), []
    if chosen := environment.get("TF_CLI_CONFIG_FILE"):
        paths.append(Path(chosen))
    elif home := environment.get("APPDATA") or environment.get("HOME"):
        own = Path(environment.get("XDG_CONFIG_HOME") or Path(home, ".config"), "opentofu")
        paths += (Path(home, name) for name in (".terraformrc", "terraform.rc", ".tofurc"))
        paths.append(own / "tofurc")
        for folder in (own, Path(home, ".terraform.d"), Path(home, "terraform.d")):
            with suppress(InputError):
                names = sorted(reader.listing(folder))
                paths += (folder / name for name in names if name.endswith((".tfrc", ".tfrc.json")))
    return list(filter(reader.is_file, paths))


def _settings(path: Path, block_type: str, name: str) -> Iterator[tuple[str, Value]]:
    """One argument of each block of a type, with the block's host."""
    reader = Reader()
    text = reader.read_text(path)
    if text.lstrip().startswith("{"):
        blocks: dict[str, Any] = json.loads(text).get(block_type, {})
        yield from ((host, from_python(body.get(name))) for host, body in blocks.items())
        return
    for block in parse_file(text, str(path)).body.blocks_of(block_type):
        if block.labels and (expression := block.body.expression(name)):
            yield block.labels[0], constant(expression)
