"""State files. They hold secrets, so no message here quotes their contents."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from tfk8s_doctor.config.module import literal_text
from tfk8s_doctor.config.root import Root
from tfk8s_doctor.lang.values import Map, Seq, String, Value, from_python, marked
from tfk8s_doctor.model.address import Address, parse_address
from tfk8s_doctor.model.conflicts import CONFLICT, conflict_marker
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.model.secrecy import looks_secret
from tfk8s_doctor.system.reader import Reader

LARGEST_STATE = 512 * 1024 * 1024
_PIECE = 1024 * 1024
_PROVIDER_ALIAS = lazy_pattern(r"\]\.([\w-]+(?:\[.+\])?)")


class EncryptedStateError(InputError):
    """The state is encrypted: Terraform can read it, and we cannot."""


class Recorded(Protocol):
    """One resource instance as it was last applied."""

    @property
    def tainted(self) -> bool: ...

    @property
    def provider_alias(self) -> str | None:
        """Empty for the default configuration, and None where that is not recorded."""

    @property
    def skips_destroy(self) -> bool:
        """OpenTofu records `lifecycle { destroy = false }`, so that it outlives the block."""

    def attribute(self, name: str) -> Value | None:
        """None where it is not recorded."""


State: TypeAlias = Mapping[Address, Recorded]


class StateOfPlan(dict[Address, Recorded]):
    """The prior state of a saved plan."""


@fast_dataclass
class StateEntry:
    attributes: Mapping[str, Any] = field(repr=False)
    secret_paths: tuple[tuple[str | int, ...], ...]
    tainted: bool
    provider_alias: str | None
    skips_destroy: bool = False
    is_raw: bool = False  # from a state file, not from `show -json`
    schema_version: int | None = None
    has_null_identity: bool = False

    def typed(self, name: str) -> tuple[Any, Any] | None:
        """The JSON of an attribute of dynamic type, and of that type. Only a state file has it."""
        data = self.attributes.get(name)
        is_wrapped = self.is_raw and isinstance(data, dict) and data.keys() == {"value", "type"}
        return (data["value"], data["type"]) if is_wrapped and data else None

    def attribute(self, name: str) -> Value | None:
        if name not in self.attributes:
            return None
        return self._value(self.attributes[name], (name,))

    def _value(self, data: Any, path: tuple[str | int, ...]) -> Value:
        if len(path) == 1 and (typed := self.typed(str(path[0]))):
            data = typed[0]
        value: Value
        if isinstance(data, dict):
            value = Map({key: self._value(item, (*path, key)) for key, item in data.items()})
        elif isinstance(data, list):
            items = tuple(self._value(item, (*path, at)) for at, item in enumerate(data))
            value = Seq(items, kind_certain=False)
        else:
            value = from_python(data)
        if isinstance(value, String) and looks_secret(str(path[-1])):
            return replace(value, sensitive=True)
        return marked(value, path in self.secret_paths)


def local_state_path(root: Root) -> Path | None:
    if root.backend:
        return None
    backend = root.tree.module.backend

    initialised = initialised_backend(root) if backend else None

    def setting(name: str, default: str) -> str:
        if initialised and isinstance(given := initialised.settings.get(name), str) and given:
            return given
        return (backend and literal_text(backend.body.expression(name))) or default

    if root.workspace in (None, "default"):
        path = root.directory / setting("path", "terraform.tfstate")
    else:
        folder = root.directory / setting("workspace_dir", "terraform.tfstate.d")
        path = folder / str(root.workspace) / "terraform.tfstate"
    return path if root.reader.holds(root.boundary, path) and root.reader.is_file(path) else None


def read_limited(path: Path, name: str, what: str, reader: Reader) -> bytes:
    try:
        with reader.open(path) as file:
            _refuse_too_large(reader.status(path).st_size, name, what)
            # In pieces, since one read would set aside the whole limit for the smallest file.
            pieces = iter(partial(file.read, _PIECE), b"")
            return b"".join(islice(pieces, LARGEST_STATE // _PIECE + 1))
    except OSError as error:
        raise InputError(f"{name}: the {what} cannot be read ({error.strerror})") from None


def _refuse_too_large(size: int, name: str, what: str = "state") -> None:
    if size > LARGEST_STATE:
        raise InputError(f"{name}: the {what} is larger than {LARGEST_STATE >> 20} MiB")


def load_json(content: bytes) -> Any:
    return json.loads(content, parse_constant=lambda _: None, parse_float=_finite)


def parse_state(content: bytes, name: str) -> State:
    """A raw state, or the output of `terraform show -json`."""
    _refuse_too_large(len(content), name)
    if not content.strip():
        return {}
    foreign = f"{name}: this is not a Terraform state, or the output of `terraform show -json`"
    if content.startswith(b"PK"):
        raise InputError(f"{name}: this is a saved plan, not a state; give it to --plan")
    if content.startswith((b"\0GITCRYPT", b"$ANSIBLE_VAULT", b"age-encryption.org/")):
        raise EncryptedStateError(f"{name}: the state is encrypted; decrypt it to `--state -`")
    try:
        document = load_json(content)
    except (ValueError, RecursionError):
        if conflict_marker(content.decode(errors="replace")):
            raise InputError(f"{name}: {CONFLICT}") from None
        raise InputError(
            f"{foreign}: it is not JSON, so it may be encrypted or cut short"
        ) from None
    if not isinstance(document, dict):
        raise InputError(foreign)
    if document.keys() & {"encrypted_data", "encryption_version", "sops"}:
        raise EncryptedStateError(
            f"{name}: the state is encrypted; pipe `tofu state pull` to `--state -`"
        )
    try:
        if "format_version" in document:
            shown = document.get("prior_state", {}) if "planned_values" in document else document
            entries = shown_entries(shown.get("values", {}).get("root_module", {}))
            return dict(entries) if shown is document else StateOfPlan(entries)
        if document.get("version") == 4:
            return dict(_raw_entries(document.get("resources", [])))
    except (KeyError, TypeError, ValueError, AttributeError, InputError, RecursionError):
        raise InputError(foreign) from None
    if "lineage" in document and isinstance(document.get("version"), int):
        raise InputError(f"{name}: state format {document['version']} is not supported, only 4")
    raise InputError(foreign)


def _finite(text: str) -> float | None:
    return amount if math.isfinite(amount := float(text)) else None


def _raw_entries(resources: list[Any]) -> Iterator[tuple[Address, StateEntry]]:
    for resource in resources:
        if resource["mode"] != "managed":
            continue
        steps = (resource.get("module"), resource["type"], resource["name"])
        block = parse_address(".".join(filter(None, steps)))
        for instance in resource["instances"]:
            if "deposed" in instance:
                continue
            if not isinstance(key := instance.get("index_key"), str | int | None):
                raise TypeError
            address = block.with_key(key)
            paths = tuple(map(_raw_path, instance.get("sensitive_attributes") or []))
            tainted = instance.get("status") == "tainted"
            attributes = dict(instance.get("attributes") or {})
            provider = instance.get("provider") or resource.get("provider", "")
            alias = _PROVIDER_ALIAS.search(provider.rpartition("provider[")[2])
            kept = instance.get("skip_destroy") is True
            name = alias[1] if alias else ""
            entry = StateEntry(attributes, paths, tainted, name, kept, is_raw=True)
            yield address, _with_bookkeeping(entry, instance)


def _with_bookkeeping(entry: StateEntry, instance: dict[str, Any]) -> StateEntry:
    identity, version = instance.get("identity"), instance.get("schema_version")
    is_null = isinstance(identity, dict) and bool(identity) and not any(identity.values())
    known = version if isinstance(version, int) else None
    return replace(entry, schema_version=known, has_null_identity=is_null)


def _raw_path(steps: list[Any]) -> tuple[str | int, ...]:
    keys = (step["value"] for step in steps)
    return tuple(key["value"] if isinstance(key, dict) else key for key in keys)


def shown_entries(
    module: dict[str, Any], mode: str = "managed"
) -> Iterator[tuple[Address, StateEntry]]:
    for resource in module.get("resources", []):
        if resource["mode"] == mode and "deposed_key" not in resource:
            paths = tuple(marked_paths(resource.get("sensitive_values"), ()))
            attributes = dict(resource.get("values") or {})
            entry = StateEntry(attributes, paths, bool(resource.get("tainted")), None)
            yield parse_address(resource["address"]), _with_bookkeeping(entry, resource)
    for child in module.get("child_modules", []):
        yield from shown_entries(child, mode)


def marked_paths(marks: object, path: tuple[str | int, ...]) -> Iterator[tuple[str | int, ...]]:
    if marks is True:
        yield path
    elif isinstance(marks, (dict, list)):
        for key, inner in marks.items() if isinstance(marks, dict) else enumerate(marks):
            yield from marked_paths(inner, (*path, key))


class InitialisedBackend(NamedTuple):
    type: str
    settings: dict[str, Any]  # may hold credentials


def initialised_backend(root: Root) -> InitialisedBackend | None:
    """As `init` recorded it. None before `init`, or if the files now name another backend."""
    block = root.tree.module.backend
    try:
        text = root.reader.read_text(root.data_dir / "terraform.tfstate")
        recorded = json.loads(text)["backend"]
        backend = InitialisedBackend(recorded["type"], dict(recorded["config"]))
    except (InputError, ValueError, KeyError, TypeError, RecursionError):
        return None
    return backend if block and backend.type == (block.labels or (block.type,))[0] else None
