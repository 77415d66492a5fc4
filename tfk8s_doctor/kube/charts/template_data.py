"""What templates compute with: JSON-like data, in which an Opaque is something undecided."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from tfk8s_doctor.kube.charts.doubt import HOLE, is_plain
from tfk8s_doctor.kube.charts.template_syntax import TemplateError
from tfk8s_doctor.kube.charts.values import child
from tfk8s_doctor.lang.values import Opaque, Unknown, to_python

MOST_ITEMS = 200_000  # in data that is written out or copied; shared parts count each time
LONGEST_TEXT = 32 * 1024 * 1024

UNDECIDED = Opaque("undecided in a template", ())
_GAPS = (Opaque, Unknown)
_PLAIN_WORD = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)[A-Za-z/][\w./-]*")


def is_undecided(value: Any) -> bool:
    return isinstance(value, _GAPS) or (isinstance(value, str) and not is_plain(value))


def truth(value: Any) -> bool | None:
    if isinstance(value, Opaque) and (value.parts or (value.member and value.not_null)):
        return True if value.member or any(isinstance(p, str) for p in value.parts) else None
    if isinstance(value, dict) and value and all(item is UNDECIDED for item in value.values()):
        return None
    return None if is_undecided(value) else bool(value)


def forget(mapping: dict[str, Any]) -> None:
    """After a change that we cannot follow. A hole for a key stands for any other key."""
    mapping.update(dict.fromkeys([*mapping, HOLE], UNDECIDED))


def field(value: Any, name: Any) -> Any:
    if is_undecided(name):
        return UNDECIDED
    if isinstance(value, dict):
        return value.get(name, value.get(HOLE))
    if isinstance(value, _GAPS):
        found = child(value, str(name))
        return UNDECIDED if found is None else to_python(found)
    return None


def parts(value: Any) -> list[Any]:
    """The value and all that it holds. Refuses data that is too large, or that holds itself."""
    found, size = [value], 0
    for item in found:
        if isinstance(item, (dict, list)):
            found += [*item, *item.values()] if isinstance(item, dict) else item
        size += len(item) if isinstance(item, str) else 0
        if size > LONGEST_TEXT or len(found) > MOST_ITEMS:
            raise TemplateError("the data is too large")
    return found


def to_text(value: Any) -> str:
    """What `{{ value }}` writes."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, (int, float)):
        return str(value)
    if isinstance(value, Opaque) and value.parts:
        return "".join(part if isinstance(part, str) else HOLE for part in value.parts)
    if value in ([], {}):
        return "[]" if isinstance(value, list) else "map[]"
    return "" if value is None else HOLE


def to_json(value: Any) -> str:
    return json.dumps(
        value, default=lambda _: HOLE, ensure_ascii=False, separators=(",", ":"), sort_keys=True
    )


def to_yaml(value: Any) -> str:
    return "\n".join(_yaml_lines(value))


def _yaml_lines(value: Any) -> Iterator[str]:
    if not value or not isinstance(value, (dict, list)):
        yield from _yaml_scalar(value)
    elif isinstance(value, list):
        for item in value:
            head, *rest = _yaml_lines(item)
            yield f"- {head}"
            yield from (f"  {line}" for line in rest)
    else:
        for key in sorted(value):
            item, name = value[key], _yaml_scalar(key)[0]
            lines = list(_yaml_lines(item))
            if item and isinstance(item, (dict, list)):
                yield f"{name}:"
                yield from (f"  {line}" if isinstance(item, dict) else line for line in lines)
            else:
                yield f"{name}: {lines[0]}"
                yield from lines[1:]


def _yaml_scalar(value: Any) -> list[str]:
    if value is None or isinstance(value, (dict, list)):
        return [json.dumps(value)]
    text = to_text(value)
    if isinstance(value, (bool, int, float)) or text == HOLE or _PLAIN_WORD.fullmatch(text):
        return [text]
    if "\n" in text:
        return ["|" if text.endswith("\n") else "|-", *(f"  {line}" for line in text.splitlines())]
    return ["'" + text.replace("'", "''") + "'"]
