"""The `show -json` of a saved plan. It holds secrets, so no message here quotes a value."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from dataclasses import field
from functools import cached_property
from pathlib import Path
from typing import Any

from tfk8s_doctor.config.engine import Engine
from tfk8s_doctor.config.state import (
    LARGEST_STATE,
    State,
    StateEntry,
    load_json,
    marked_paths,
    read_limited,
    shown_entries,
)
from tfk8s_doctor.lang.values import ValuePath
from tfk8s_doctor.model.address import Address, Key, parse_address
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.system.reader import Reader

_GOING = (("delete",), ("forget",))
_HOW = "write it with `terraform show -json PLAN > plan.json`"


@fast_dataclass
class SavedChange:
    actions: tuple[str, ...]
    after: StateEntry  # with nothing, or null, where a value is unknown
    unknown_paths: frozenset[ValuePath]
    replace_paths: tuple[ValuePath, ...]
    imports: bool


@fast_dataclass(repr=False)
class SavedPlan:
    name: str
    state: State
    data: Mapping[Address, StateEntry]  # the data sources that it has read
    changes: Mapping[Address, SavedChange]
    variables: StateEntry
    configuration: Mapping[str, Any] = field(default_factory=dict)  # of the root module
    failed: bool = False
    is_teardown: bool = False  # it was made with -destroy
    engine: Engine | None = None  # None where nothing in it tells
    vanished: frozenset[Address] = frozenset()  # what its refresh took out of the state

    @property
    def may_be_teardown(self) -> bool:
        """Whether it may come from `plan -destroy`. A plan with no changes always may."""
        return self.is_teardown or not self.changes

    def keys_of(self, address: Address) -> list[Key]:
        """The instances that a block has once the plan is applied."""
        return list(self._keys.get(address, ()))

    @cached_property
    def _keys(self) -> dict[Address, dict[Key, None]]:
        gone = () if self.is_teardown else _GOING
        staying = (address for address, one in self.changes.items() if one.actions not in gone)
        keys: dict[Address, dict[Key, None]] = {}
        for address in (*staying, *self.data):
            for length in range(1, len(address.steps) + 1):
                part = Address(address.steps[:length])
                keys.setdefault(part.with_key(None), {})[part.key] = None
        return keys


def read_saved_plan(name: str, reader: Reader) -> SavedPlan:
    if name == "-":
        return parse_saved_plan(sys.stdin.buffer.read(LARGEST_STATE + 1), "standard input")
    return parse_saved_plan(read_limited(Path(name), name, "plan", reader), name)


def parse_saved_plan(content: bytes, name: str) -> SavedPlan:
    document = _document(content, name)
    try:
        if str(document["format_version"]).partition(".")[0] not in ("0", "1"):
            raise InputError(f"{name}: this format of plan is too new; upgrade tfk8s-doctor")
        return _saved_plan(document, name)
    except (KeyError, TypeError, ValueError, AttributeError, RecursionError):
        raise InputError(f"{name}: the plan is damaged; {_HOW}") from None


def _document(content: bytes, name: str) -> dict[str, Any]:
    if len(content) > LARGEST_STATE:
        raise InputError(f"{name}: the plan is larger than {LARGEST_STATE >> 20} MiB")
    if content.startswith(b"PK"):
        raise InputError(f"{name}: this is the binary plan, and --plan takes its JSON; {_HOW}")
    if b'"@level"' in content[:200]:
        raise InputError(f"{name}: this is the log that `plan -json` prints, not the plan; {_HOW}")
    if content.startswith(b"[command]"):
        raise InputError(
            f"{name}: setup-terraform's wrapper has written into it; set terraform_wrapper: false"
        )
    try:
        document = load_json(content)
    except (ValueError, RecursionError):
        is_cut = not content.strip() or b'"format_version"' in content[:200]
        problem = "is cut short" if is_cut else "is not JSON"
        raise InputError(f"{name}: the plan {problem}; {_HOW}") from None
    keys = document.keys() if isinstance(document, dict) else set()
    if "encrypted_data" in keys:
        raise InputError(f"{name}: this is an encrypted plan; {_HOW.replace('terraform', 'tofu')}")
    if "planned_values" not in keys and keys & {"lineage", "values"}:
        raise InputError(f"{name}: this is a state, not a plan; give it to --state")
    if not isinstance(document, dict) or "planned_values" not in keys:
        raise InputError(f"{name}: this is not a plan; {_HOW}")
    return document


def _saved_plan(document: dict[str, Any], name: str) -> SavedPlan:
    prior = document.get("prior_state", {}).get("values", {}).get("root_module", {})
    try:
        changes = dict(_changes(document.get("resource_changes") or []))
        state, data = dict(shown_entries(prior)), dict(shown_entries(prior, "data"))
        drift = dict(_changes(document.get("resource_drift") or []))
    except InputError:  # of an address, whose key may be a secret
        raise ValueError from None
    given = {key: one.get("value") for key, one in (document.get("variables") or {}).items()}
    # Any other plan gives a reason for each instance that it deletes.
    reasons = {
        (tuple(item["change"]["actions"]), item.get("action_reason"))
        for item in document.get("resource_changes") or []
        if item["mode"] == "managed"
    }
    providers = document["configuration"].get("provider_config", {})
    return SavedPlan(
        name,
        # Terraform puts what it is about to import into the prior state.
        {a: entry for a, entry in state.items() if not (a in changes and changes[a].imports)},
        data,
        changes,
        StateEntry(given, (), False, None),
        dict(document["configuration"]["root_module"]),
        document.get("errored") is True,
        (("delete",), None) in reasons and all(actions in _GOING for actions, _ in reasons),
        "tofu" if any(map(_is_of_tofu, providers.values())) else None,
        frozenset(address for address, one in drift.items() if one.actions == ("delete",)),
    )


def _is_of_tofu(provider: dict[str, Any]) -> bool:
    return str(provider.get("full_name")).startswith("registry.opentofu.org/")


def _changes(listed: list[Any]) -> Iterator[tuple[Address, SavedChange]]:
    for item in listed:
        change = item["change"]
        if "deposed" not in item and item.get("mode") != "ephemeral":  # OpenTofu lists those too
            secret = tuple(marked_paths(change.get("after_sensitive"), ()))
            saved = SavedChange(
                tuple(map(str, change["actions"])),
                StateEntry(dict(change.get("after") or {}), secret, False, None),
                frozenset(marked_paths(change.get("after_unknown"), ())),
                tuple(tuple(path) for path in change.get("replace_paths") or () if path),
                "importing" in change,
            )
            yield parse_address(item["address"]), saved
