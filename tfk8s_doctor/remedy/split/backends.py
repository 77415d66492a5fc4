"""A state of its own for each layer, and the settings with which later layers read it."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tfk8s_doctor.config.module import literal_text
from tfk8s_doctor.config.root import Root
from tfk8s_doctor.hcl.editor import Editor, aligned, block_text
from tfk8s_doctor.hcl.syntax import Block
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.secrecy import looks_secret
from tfk8s_doctor.remedy.split.refusal import CannotSplit

_PASSWORD_IN_TEXT = re.compile(r"://[^/\s:@]+:[^/\s@]+@|password\s*=", re.IGNORECASE)
_OTHER_SECRETS = ("encryption_key", "sse_customer_key", "http_auth", "secret_id", "headers")
_LOCAL_PLACES = ("path", "workspace_dir")


def _in_folder(key: str, layer: str) -> str:
    return posixpath.join(posixpath.dirname(key), layer, posixpath.basename(key))


def _suffixed(name: str, layer: str) -> str:
    base, mark, query = name.partition("?")
    return f"{base.rstrip('/')}-{layer}{mark}{query}"


@dataclass(frozen=True)
class _Kind:
    key: str  # the setting that tells one state from another
    renamed: Callable[[str, str], str]
    required: tuple[str, ...] = ()
    default: str | None = None


_KINDS = {
    "s3": _Kind("key", _in_folder, ("bucket",)),
    "oci": _Kind("key", _in_folder, ("bucket",), "terraform.tfstate"),
    "azurerm": _Kind("key", _in_folder, ("storage_account_name", "container_name")),
    "gcs": _Kind("prefix", posixpath.join, ("bucket",), ""),
    "oss": _Kind("prefix", _suffixed, ("bucket",), "env:"),
    "cos": _Kind("prefix", _suffixed, ("bucket",), "layer"),
    # Its suffix may not end in a number.
    "kubernetes": _Kind("secret_suffix", _suffixed),
    "consul": _Kind("path", _suffixed),
    "http": _Kind("address", _suffixed),
    "pg": _Kind(
        "schema_name",
        lambda schema, layer: f"{schema}_{layer.replace('-', '_')}",
        default="terraform_remote_state",
    ),
}


class Backend:
    """Raises CannotSplit where we cannot tell the layers' states apart."""

    def __init__(self, root: Root) -> None:
        self._root = root
        self.block = root.tree.module.backend
        self.type = root.backend or "local"
        self.withheld: list[str] = []  # credentials, which are not copied
        self._recorded: dict[str, Any] = {}  # what -backend-config added
        if self.type == "local":
            return
        if self.block is None:
            raise CannotSplit(
                f"The backend comes from {self.type}, so we cannot give each layer its own state."
            )
        editor = self._editor(self.block)
        self._written = {
            name: editor.source(attribute.expression.span)
            for name, attribute in self.block.body.attributes.items()
        }
        for name, value in _initialised_with(root, self.type).items():
            if name not in self._written and not self.block.body.blocks_of(name):
                self._recorded[name] = value
                self._written[name] = _literal(value)
        self.withheld = [name for name, text in self._written.items() if _is_secret(name, text)]
        self._own("check")

    def place(self, layer: str) -> str:
        """For people."""
        if self.type == "local":
            return f"{layer}/terraform.tfstate"
        name, value = next(iter(self._own(layer).items()))
        return f"{self.type} {name} {re.sub(r'//[^/@]*@|[?].*', '', value)}"

    def rewrite(self, editor: Editor, layer: str) -> None:
        """Given the editor of the file that holds the block."""
        assert self.block is not None
        written = self.block.body.attributes
        for name in _LOCAL_PLACES if self.type == "local" else self.withheld:
            if name in written:
                editor.remove(written[name].span)
        if self.type == "local":
            return
        own = {name: quote(value) for name, value in self._own(layer).items()}
        holder = self._workspaces() if self.type in ("cloud", "remote") else self.block
        for name in own.keys() & holder.body.attributes.keys():
            editor.replace(holder.body.attributes[name].expression.span, own.pop(name))
        added = {name: self._written[name] for name in self._recorded} | own
        if kept := [(name, text) for name, text in added.items() if name not in self.withheld]:
            editor.append(self.block, aligned(kept))

    def reader(self, name: str, layer: str, repoint: Callable[[str], str]) -> str:
        """The data block that reads the state of a layer."""
        backend = "remote" if self.type == "cloud" else self.type
        settings = self._reader_settings(layer, repoint)
        pairs = [("backend", quote(backend))]
        if self.type != "http" and (backend != "remote" or "prefix" in self._own(layer)):
            pairs.append(("workspace", "terraform.workspace"))
        config = "".join(f"    {line}\n" for line in aligned(list(settings.items())))
        pairs.append(("config", f"{{\n{config}  }}"))
        return block_text(f'data "terraform_remote_state" {quote(name)}', pairs)

    def _reader_settings(self, layer: str, repoint: Callable[[str], str]) -> dict[str, str]:
        if self.type == "local" or self.block is None:
            return {
                "path": quote(f"../{layer}/terraform.tfstate"),
                "workspace_dir": quote(f"../{layer}/terraform.tfstate.d"),
            }
        settings = {n: repoint(t) for n, t in self._written.items() if n not in self.withheld}
        editor = self._editor(self.block)
        for inner in self.block.body.blocks:
            pairs = inner.body.attributes.items()
            texts = (f"{name} = {editor.source(item.expression.span)}" for name, item in pairs)
            settings[inner.type] = f"{{ {', '.join(texts)} }}"
        if self.type in ("cloud", "remote"):
            return settings | {"workspaces": _literal(self._own(layer))}
        return settings | {name: quote(value) for name, value in self._own(layer).items()}

    def _own(self, layer: str) -> dict[str, str]:
        """The settings that differ in a layer."""
        assert self.block is not None
        if self.type in ("cloud", "remote"):
            return self._own_workspace(layer)
        kind = _KINDS.get(self.type)
        if kind is None:
            message = (
                f"We do not know how to give each layer its own state in a {self.type} backend."
            )
            raise CannotSplit(message, self.block.header)
        key = self._text(kind.key) if kind.key in self._written else kind.default
        missing = [name for name in kind.required if name not in self._written]
        if key is None or missing or kind.key in self.withheld:
            raise CannotSplit(
                f"Each layer needs a state of its own, but the backend does not give its"
                f" {(missing or [kind.key])[0]} as plain text without a password. Write it in the"
                f" block, or run `{self._root.engine} init` with your -backend-config first.",
                self.block.header,
            )
        own = {kind.key: kind.renamed(key, layer)}
        for name in ("lock_address", "unlock_address") if self.type == "http" else ():
            if address := self._text(name):
                base = key.partition("?")[0].rstrip("/")
                is_below = address.startswith(base)
                moved = _suffixed(base, layer) + address.removeprefix(base)
                own[name] = moved if is_below else _suffixed(address, layer)
        return own

    def _own_workspace(self, layer: str) -> dict[str, str]:
        block = self._workspaces()
        if name := literal_text(block.body.expression("name")):
            return {"name": f"{name}-{layer}"}
        if prefix := literal_text(block.body.expression("prefix")):
            return {"prefix": f"{layer}-{prefix}"}  # or the old prefix would match these too
        message = "Each layer needs a workspace of its own: choose this one by name, not by tags."
        raise CannotSplit(message, block.header)

    def _workspaces(self) -> Block:
        assert self.block is not None
        if not (blocks := self.block.body.blocks_of("workspaces")):
            message = (
                "Each layer needs a workspace of its own: name this one in a workspaces block."
            )
            raise CannotSplit(message, self.block.header)
        return blocks[0]

    def _text(self, name: str) -> str | None:
        assert self.block is not None
        given = self._recorded.get(name) or literal_text(self.block.body.expression(name))
        return given if isinstance(given, str) else None

    def _editor(self, block: Block) -> Editor:
        files = self._root.tree.module.files
        return Editor(
            next(file for file in files if file.path == block.span.path), self._root.reader
        )


def _is_secret(name: str, text: str) -> bool:
    is_constant = text.startswith(('"', "<<", "{")) and "${" not in text
    is_path = name == "credentials" and "{" not in text
    named = (looks_secret(name) or name in _OTHER_SECRETS) and not is_path
    return is_constant and (named or bool(_PASSWORD_IN_TEXT.search(text)))


def _initialised_with(root: Root, backend_type: str) -> dict[str, Any]:
    path = root.data_dir / "terraform.tfstate"
    try:
        recorded = (
            json.loads(root.reader.read_text(path))["backend"] if root.boundary.holds(path) else {}
        )
        settings = recorded["config"] if recorded["type"] == backend_type else {}
        return {n: v for n, v in settings.items() if v not in (None, [], {}) and n.isidentifier()}
    except (InputError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return {}


def _literal(value: Any) -> str:
    if isinstance(value, dict):
        pairs = ((key if key.isidentifier() else quote(key), item) for key, item in value.items())
        return (
            f"{{ {', '.join(f'{k} = {_literal(item)}' for k, item in pairs if item is not None)} }}"
        )
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    return quote(value) if isinstance(value, str) else json.dumps(value)
