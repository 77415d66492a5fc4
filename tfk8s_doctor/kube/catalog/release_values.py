"""The Helm values of a release that a module makes from its `values` and `set` inputs."""

from __future__ import annotations

from collections.abc import Callable

from tfk8s_doctor.kube.catalog.conditions import Path, Settings, value_at
from tfk8s_doctor.lang.values import Opaque, Seq, String, Unknown, Value, opaque_from


def release_values(given: Callable[[str], Value | None], defaults: Settings) -> Settings:
    """As in Helm, `set` wins over `values`, and a later item over an earlier one."""

    def read(path: Path) -> Value | None:
        for key, look_up in (("set", _assigned), ("values", _in_document)):
            items = given(key)
            if isinstance(items, (Opaque, Unknown)):
                return items
            for item in reversed(items.items if isinstance(items, Seq) else ()):
                if (found := look_up(item, path)) is not None:
                    return found
        return defaults(path)

    return read


def _assigned(item: Value, path: Path) -> Value | None:
    name = value_at(item, ("name",))
    if isinstance(name, (Opaque, Unknown)):
        return name
    return value_at(item, ("value",)) if name == String(".".join(path)) else None


def _in_document(document: Value, path: Path) -> Value | None:
    if isinstance(document, String) and not all(key in document.text for key in path):
        return None
    return opaque_from("yamldecode", document)
