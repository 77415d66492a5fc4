"""Predicts the conflicts of a server-side apply from an object's managedFields.

An apply conflicts where it would change a field that another manager owns. A manager's fields
form a tree: "f:NAME" is a field, "k:{...}" the list item with those keys, and a leaf is owned
as a whole.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field
from typing import Any

from tfk8s_doctor.kube.live.api import Document, mapping_at, mappings_at, text_at
from tfk8s_doctor.kube.live.owners import printable
from tfk8s_doctor.kube.objects import SECRET
from tfk8s_doctor.kube.views.cluster import Applying, FieldConflict, ManagedField
from tfk8s_doctor.lang.values import Opaque, Unknown, ValuePath
from tfk8s_doctor.model.fast_dataclass import fast_dataclass

_UNSEEN = object()  # a part of the object that was not fetched
_KEY_DEFAULTS = {"protocol": "TCP"}
_ATOMIC_MAPS = ("selector", "Selector", "Ref")  # how the names of built-in ones end
# The server gives this manager every field of an object that has no managedFields.
_IMPLIED_MANAGER = "before-first-apply"


@fast_dataclass(frozen=False)
class Prediction:
    conflicts: list[FieldConflict] = field(default_factory=list)
    needs_values: bool = False  # a contested field lies outside what was fetched
    undecided: bool = False  # the manifest's value of a contested field is unknown or opaque


def predict(applying: Applying, metadata: Document, whole: Document | None) -> Prediction:
    # The type of a Secret cannot change, so it need not be seen.
    skipped = ("apiVersion", "kind", "status", *(["type"] if applying.ref.gvk == SECRET else []))
    wanted = {key: value for key, value in applying.manifest.items() if key not in skipped}
    current = whole or {**dict.fromkeys(wanted, _UNSEEN), "metadata": metadata}
    entries = mappings_at(mapping_at(current, "metadata"), "managedFields") or [
        {"manager": _IMPLIED_MANAGER, "fieldsV1": _implied_fields(wanted)}
    ]
    trees = [mapping_at(entry, "fieldsV1") for entry in entries]
    prediction = Prediction()
    for entry, tree in zip(entries, trees, strict=True):
        if tree and not _yields_to(entry, applying.manager):
            _OwnerComparison(entry, prediction).visit(tree, trees, wanted, current, ())
    prediction.conflicts = list(dict.fromkeys(prediction.conflicts))
    return prediction


def added_fields(metadata: Document) -> tuple[ManagedField, ...]:
    """What others have set in an object that is applied on the server's side, by an update."""
    entries = [one for one in mappings_at(metadata, "managedFields") if not one.get("subresource")]
    if not any(entry.get("operation") == "Apply" for entry in entries):
        return ()
    return tuple(
        ManagedField(path, printable(text_at(entry, "manager")))
        for entry in entries
        if entry.get("operation") != "Apply"
        for path in _leaves(mapping_at(entry, "fieldsV1"), ())
    )


def _leaves(tree: Document, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if path and not tree:
        yield path
    for key in tree:
        if key.startswith("f:") and (path or key != "f:status"):
            yield from _leaves(mapping_at(tree, key), (*path, key[2:]))


def _yields_to(entry: Document, manager: str) -> bool:
    """A manager's own updates count as another's. Only kubectl inherits from its former self."""
    name = text_at(entry, "manager")
    if (manager, name) == ("kubectl", "kubectl-client-side-apply"):
        return True
    return name == manager and entry.get("operation") == "Apply" and not entry.get("subresource")


def _implied_fields(wanted: Mapping[str, Any]) -> Document:
    """Lists are left out: without a tree, we cannot tell how their items merge."""
    return {
        f"f:{key}": _implied_fields(value) if isinstance(value, dict) else {}
        for key, value in wanted.items()
        if not isinstance(value, list)
    }


@fast_dataclass
class _OwnerComparison:
    entry: Document
    prediction: Prediction

    def visit(
        self, owned: Document, trees: Sequence[Document], wanted: Any, current: Any, path: ValuePath
    ) -> None:
        """`owned` is this manager's tree at `path`, and `trees` are those of all managers."""
        if wanted is None:  # the provider leaves nulls out
            return
        if isinstance(wanted, Unknown | Opaque):
            self.prediction.undecided = True
        elif not owned:
            if not any(trees):  # else it is a container, whose parts have their own owners
                self._compare(wanted, current, path)
        else:
            for key in owned:
                below = [mapping_at(tree, key) for tree in trees]
                for step, item, present in self._follow(key, wanted, current):
                    self.visit(mapping_at(owned, key), below, item, present, (*path, step))

    def _follow(self, key: str, wanted: Any, current: Any) -> Iterator[tuple[str | int, Any, Any]]:
        if key.startswith("f:") and isinstance(wanted, dict):
            name = key[2:]
            present = _UNSEEN if current is _UNSEEN else mapping_at(current).get(name)
            yield name, wanted.get(name), present
        elif key.startswith("k:") and isinstance(wanted, list) and (keys := _item_keys(key)):
            items = current if isinstance(current, list) else []
            present = next((item for item in items if _has_keys(item, keys)), None)
            for position, item in enumerate(wanted):
                if matches := _has_keys(item, keys):
                    yield position, item, _UNSEEN if current is _UNSEEN else present
                elif matches is None:
                    self.prediction.undecided = True

    def _compare(self, wanted: Any, current: Any, path: ValuePath) -> None:
        if current is _UNSEEN:
            self.prediction.needs_values = True
        elif current not in (None, {}, []) and not self._may_be_defaulted(current, path):
            same = _same(wanted, current)
            if same is None:
                self.prediction.undecided = True
            elif not same:
                manager = printable(text_at(self.entry, "manager"))
                self.prediction.conflicts.append(FieldConflict(path, manager))

    def _may_be_defaulted(self, current: Any, path: ValuePath) -> bool:
        """A map that was applied empty and filled by the server looks just like an atomic one."""
        applied = self.entry.get("operation") != "Update"
        return isinstance(current, dict) and applied and not str(path[-1]).endswith(_ATOMIC_MAPS)


def _item_keys(key: str) -> Document:
    try:
        return mapping_at(json.loads(key[2:]))
    except ValueError:
        return {}


def _has_keys(item: Any, keys: Document) -> bool | None:
    if not isinstance(item, dict):
        return None if isinstance(item, Unknown | Opaque) else False
    return _all(
        [
            _same(_KEY_DEFAULTS.get(name) if item.get(name) is None else item[name], value)
            for name, value in keys.items()
        ]
    )


def _same(wanted: Any, current: Any) -> bool | None:
    """None where it depends on an unknown or opaque value."""
    if isinstance(wanted, Unknown | Opaque):
        return None
    if isinstance(wanted, dict) and isinstance(current, dict):
        return _all([_same(wanted.get(key), current.get(key)) for key in {*wanted, *current}])
    if isinstance(wanted, list) and isinstance(current, list):
        return len(wanted) == len(current) and _all(list(map(_same, wanted, current)))
    if isinstance(wanted, dict | list) or isinstance(current, dict | list):
        return not wanted and not current
    return _spelling(wanted) == _spelling(current)


def _spelling(scalar: Any) -> str | None:
    """The provider converts a scalar to the type of its field, so 80 equals "80"."""
    if isinstance(scalar, float) and scalar.is_integer():
        scalar = int(scalar)
    return scalar if isinstance(scalar, str | None) else json.dumps(scalar)


def _all(verdicts: list[bool | None]) -> bool | None:
    return False if False in verdicts else None if None in verdicts else True
