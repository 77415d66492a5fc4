"""A state of its own for each layer, and the settings with which later layers read it."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any

from tfk8s_doctor.config.module import literal_text
from tfk8s_doctor.config.root import Root
from tfk8s_doctor.config.state import initialised_backend
from tfk8s_doctor.config.static import StaticScope
from tfk8s_doctor.hcl.editor import Editor, arguments_text, block_text
from tfk8s_doctor.hcl.syntax import Block, Literal
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.secret_text import secrets_in_string
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.remedy.split.refusal import CannotSplit

_QUOTE = '"'
_LOCAL_PLACES = ("path", "workspace_dir")


_PLAIN = frozenset(
    """
    bucket key prefix path workspace_key_prefix region endpoint endpoints acl encrypt kms_key_id
    dynamodb_table dynamodb_endpoint iam_endpoint sts_endpoint use_lockfile profile max_retries
    retry_mode role_arn session_name assume_role assume_role_duration_seconds allowed_account_ids
    forbidden_account_ids shared_config_files shared_credentials_file shared_credentials_files
    custom_ca_bundle force_path_style no_proxy http_proxy https_proxy sts_region insecure
    state_tags lock_tags
    storage_account_name container_name resource_group_name subscription_id tenant_id client_id
    environment metadata_host snapshot lookup_blob_endpoint msi_endpoint client_certificate_path
    client_id_file_path client_secret_file_path oidc_token_file_path
    impersonate_service_account impersonate_service_account_delegates kms_encryption_key
    storage_custom_endpoint universe_domain
    secret_suffix namespace labels host config_path config_paths config_context
    config_context_auth_info config_context_cluster in_cluster_config load_config_file
    cluster_ca_certificate
    address scheme datacenter gzip lock ca_file cert_file key_file
    lock_address unlock_address lock_method unlock_method update_method username retry_max
    retry_wait_min retry_wait_max client_ca_certificate_pem
    conn_str schema_name table_name index_name
    hostname organization tablestore_endpoint tablestore_table ecs_role_name accelerate
    auth config_file_profile tenancy_ocid user_ocid private_key_path
    """.split()
)
_SWITCHES = ("use_", "skip_")


def _in_folder(key: str, layer: str) -> str:
    return posixpath.join(posixpath.dirname(key), layer, posixpath.basename(key))


def _suffixed(name: str, layer: str) -> str:
    base, mark, query = name.partition("?")
    return f"{base.rstrip('/')}-{layer}{mark}{query}"


@fast_dataclass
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
        self._scope = StaticScope.of_root(root.tree.module, root.inputs, root.files)
        initialised = initialised_backend(root) if root.boundary.holds(root.data_dir) else None
        for name, value in initialised.settings.items() if initialised else ():
            if value not in (None, [], {}) and name.isidentifier() and self._differs(name, value):
                self._recorded[name] = value
                self._written[name] = _literal(value)
        self.withheld = [name for name, text in self._written.items() if not may_copy(name, text)]
        self._own("check")

    def _differs(self, name: str, value: Any) -> bool:
        """Whether `init` was given it, which beats the block."""
        assert self.block is not None
        if (expression := self.block.body.expression(name)) is None:
            return not self.block.body.blocks_of(name)
        if isinstance(expression, Literal):
            return _literal(expression.value).strip('"') != _literal(value).strip('"')
        return isinstance(value, str) and self._scope.text(self.block, name) not in (None, value)

    @property
    def _lacking(self) -> list[str]:
        """What a partial block leaves to `-backend-config`, where `init` has not recorded it."""
        kind = _KINDS.get(self.type)
        needed = (*kind.required, *[kind.key] * (kind.default is None)) if kind else ()
        return [name for name in needed if name not in self._written]

    def notes(self, layers: list[str]) -> Iterator[str]:
        if self.type == "local":
            return
        if self.withheld:
            yield (
                f"The backend's {listed(self.withheld)} may be a credential, and is not copied:"
                " give it through the backend's environment variables, which terraform_remote_state"
                " reads too."
            )
        if copied := [name for name in self._recorded if name not in self.withheld]:
            yield f"The layers' backends hold the {listed(copied)} that `init` was last given."
        if self._lacking:
            key = _KINDS[self.type].key
            own = f", and a {key} of its own" if key in self._lacking else f", but no {key}"
            yield (
                f"The backend block is partial. Before anything else, run init in each layer with"
                f" your -backend-config{own}. A layer that reads an earlier one takes that one's"
                f" {listed(self._lacking)} in a variable, such as {_variable_for(layers[0])}."
            )

    def place(self, layer: str) -> str:
        """For people."""
        if self.type == "local":
            return f"{layer}/terraform.tfstate"
        for name, value in self._own(layer).items():
            return f"{self.type} {name} {re.sub(r'//[^/@]*@|[?].*', '', value.strip(_QUOTE))}"
        return f"{self.type}, as -backend-config says"

    def rewrite(self, editor: Editor, layer: str) -> None:
        """Given the editor of the file that holds the block."""
        assert self.block is not None
        written = self.block.body.attributes
        for name in _LOCAL_PLACES if self.type == "local" else self.withheld:
            if name in written:
                editor.remove(written[name].span)
        if self.type == "local":
            return
        own = {n: self._written[n] for n in self._recorded if n not in self.withheld}
        own |= self._own(layer)
        holder = self._workspaces() if self.type in ("cloud", "remote") else self.block
        for name, attribute in (written | holder.body.attributes).items():
            if name in own:
                editor.replace(attribute.expression.span, own.pop(name))
        if own:
            editor.append(self.block, own.items())

    def reader(self, name: str, layer: str, repoint: Callable[[str], str]) -> str:
        """The data block that reads the state of a layer."""
        backend = "remote" if self.type == "cloud" else self.type
        settings = self._reader_settings(layer, repoint)
        pairs = [("backend", quote(backend))]
        if self.type != "http" and (backend != "remote" or "prefix" in self._own(layer)):
            pairs.append(("workspace", "terraform.workspace"))
        config, declaration = f"{{\n{arguments_text(settings.items())}}}" if settings else "{}", ""
        if self._lacking:
            about = f"The {listed(self._lacking)} and other -backend-config settings of {layer}"
            facts = [("description", quote(about)), ("type", "any")]
            declaration = block_text(f"variable {quote(_variable_for(layer))}", facts) + "\n"
            config = f"merge(var.{_variable_for(layer)}, {config})"
        header = f'data "terraform_remote_state" {quote(name)}'
        return declaration + block_text(header, [*pairs, ("config", config)])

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
            text = f"{{ {', '.join(texts)} }}"
            # OpenTofu's schema has a list of these where Terraform's has one.
            is_list = inner.type == "exec" and self._root.engine == "tofu"
            settings[inner.type] = f"[{text}]" if is_list else text
        if self.type in ("cloud", "remote"):
            [(name, text)] = self._own(layer).items()
            return settings | {"workspaces": f"{{ {name} = {text} }}"}
        return settings | self._own(layer)

    def _own(self, layer: str) -> dict[str, str]:
        """The settings that differ in a layer, as HCL."""
        assert self.block is not None
        if self.type in ("cloud", "remote"):
            return self._own_workspace(layer)
        kind = _KINDS.get(self.type)
        if kind is None:
            message = (
                f"We do not know how to give each layer its own state in a {self.type} backend."
            )
            raise CannotSplit(message, self.block.header)
        if kind.key in self._lacking:
            return {}
        key = self._text(kind.key) if kind.key in self._written else kind.default
        if kind.key in self.withheld or (key is None and self.type == "http"):
            raise CannotSplit(
                f"Each layer needs a state of its own, but the backend does not give its"
                f" {kind.key} as plain text without a password.",
                self.block.header,
            )
        if key is None:  # OpenTofu lets it come from variables
            ending = kind.renamed("", layer) if self.type == "pg" else f"-{layer}"
            return {kind.key: f'format("%s{ending}", {self._written[kind.key]})'}
        own = {kind.key: kind.renamed(key, layer)}
        for name in ("lock_address", "unlock_address") if self.type == "http" else ():
            if address := self._text(name):
                base = key.partition("?")[0].rstrip("/")
                is_below = address.startswith(base)
                moved = _suffixed(base, layer) + address.removeprefix(base)
                own[name] = moved if is_below else _suffixed(address, layer)
        return {name: quote(text) for name, text in own.items()}

    def _own_workspace(self, layer: str) -> dict[str, str]:
        block = self._workspaces()
        if name := literal_text(block.body.expression("name")):
            return {"name": quote(f"{name}-{layer}")}
        if prefix := literal_text(block.body.expression("prefix")):
            return {"prefix": quote(f"{layer}-{prefix}")}  # or the old prefix would match these too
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


def _variable_for(layer: str) -> str:
    return f"backend_of_{layer.replace('-', '_')}"


def _literal(value: Any) -> str:
    if isinstance(value, dict):
        pairs = ((key if key.isidentifier() else quote(key), item) for key, item in value.items())
        return (
            f"{{ {', '.join(f'{k} = {_literal(item)}' for k, item in pairs if item is not None)} }}"
        )
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    return quote(value) if isinstance(value, str) else json.dumps(value)


def may_copy(name: str, text: str) -> bool:
    """`text` is the value as HCL. One that refers to a variable holds no value itself."""
    if any(secrets_in_string(text)):
        return False
    is_reference = re.fullmatch(r"(var|local)\.[\w.-]+", text)
    is_key_file = name == "credentials" and re.fullmatch(r'"[^{]+\.json"', text)
    return bool(name in _PLAIN or name.startswith(_SWITCHES) or is_reference or is_key_file)
