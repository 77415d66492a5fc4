"""The template functions that decide what a chart holds. Any other gives an undecided result."""

from __future__ import annotations

import math
import operator
import posixpath
import re
from collections.abc import Callable
from typing import Any

from tfk8s_doctor.kube.charts.doubt import END, HOLE, MAYBE
from tfk8s_doctor.kube.charts.template_data import (
    LONGEST_TEXT,
    MOST_ITEMS,
    UNDECIDED,
    field,
    forget,
    is_undecided,
    parts,
    to_json,
    to_text,
    to_yaml,
    truth,
)
from tfk8s_doctor.kube.charts.template_syntax import TemplateError
from tfk8s_doctor.kube.charts.values import parse_values
from tfk8s_doctor.lang.values import Opaque, String, to_python

_VERB = re.compile(r"%[-+#0-9.]*([a-zA-Z%])")
_WALKING = ("deepCopy", "merge", "mergeOverwrite", "toJson", "toYaml")
_KINDS = {bool: "bool", str: "string", dict: "map", list: "slice", type(None): "invalid"}


def call(name: str, arguments: list[Any], charge: Callable[[int], None]) -> Any:
    """Undecided too where Helm would stop at an argument of the wrong type.

    `charge` is told how many steps the call is worth, before it is made.
    """
    function = _TOLERANT.get(name)
    if name in _STRICT or name in _WALKING:
        inside = parts(arguments)
        charge(len(inside) // 8)
        if name in _STRICT and not any(map(is_undecided, inside)):
            function = _STRICT[name]
    size = sum(len(item) for item in arguments if isinstance(item, (str, list, dict)))
    _within(size, MOST_ITEMS if name == "concat" else LONGEST_TEXT)
    charge(size // (64 if name in ("fromYaml", "fromJson") else 4096))
    try:
        return UNDECIDED if function is None else function(*arguments)
    except (TypeError, ValueError, AttributeError, LookupError, ArithmeticError):
        return UNDECIDED


def _within(size: int, limit: int = LONGEST_TEXT) -> None:
    if size > limit:
        raise TemplateError("a value is too large")


def _not(value: Any) -> Any:
    return UNDECIDED if (known := truth(value)) is None else not known


def _ternary(yes: Any, no: Any, condition: Any) -> Any:
    return UNDECIDED if (known := truth(condition)) is None else yes if known else no


def _default(fallback: Any, value: Any = None) -> Any:
    # An opaque map that is empty has the same members as one that is replaced by nothing.
    return value if not fallback and isinstance(value, Opaque) else _ternary(value, fallback, value)


def _coalesce(*values: Any) -> Any:
    found = next((value for value in values if truth(value) is not False), None)
    return UNDECIDED if truth(found) is None else found


def _index(value: Any, *keys: Any) -> Any:
    for key in keys:
        value = value[key] if isinstance(value, list) else field(value, key)
    return value


def _has_key(mapping: Any, key: Any) -> Any:
    if isinstance(mapping, Opaque) or is_undecided(key):
        found = field(mapping, key)
        return UNDECIDED if found is None or is_undecided(found) else True
    return UNDECIDED if field(mapping, key) is UNDECIDED else key in (mapping or {})


def _length(value: Any) -> Any:
    unsure = isinstance(value, dict) and any(item is UNDECIDED for item in value.values())
    return UNDECIDED if unsure or is_undecided(value) else len(value)


def _dig(*arguments: Any) -> Any:
    *keys, fallback, value = arguments
    for key in keys:
        if _has_key(value, key) is False:
            return fallback
        value = field(value, key)
    return value


def _dict(*items: Any) -> Any:
    if any(map(is_undecided, items[::2])):
        return UNDECIDED
    return dict(zip(map(to_text, items[::2]), [*items[1::2], ""], strict=False))


def _indent(width: int, value: Any) -> str:
    text = to_text(value)
    _within(width * (text.count("\n") + 1))
    return " " * width + text.replace("\n", "\n" + " " * width)


def _trim(value: Any) -> str:
    text = to_text(value)
    core = text.strip(f" \t\r\n{MAYBE}{END}")
    before, _, after = text.partition(core) if core else (text, "", "")
    return "".join([*before.split(), core, *after.split()])


def _printf(pattern: str, *arguments: Any) -> str:
    pending = list(arguments)

    def written(verb: re.Match[str]) -> str:
        if verb[0] == "%%":
            return "%"
        text = to_text(pending.pop(0))
        return {"%q": f'"{text}"'}.get(verb[0], text if verb[0][1] in "svdt" else HOLE)

    return _VERB.sub(written, pattern)


def _quoter(mark: str) -> Callable[..., str]:
    def quoted(value: Any) -> str:
        text = to_text(value)
        if mark == '"':
            text = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        return mark + text + mark

    return lambda *values: " ".join(quoted(value) for value in values if value is not None)


def _replace(old: str, new: str, text: str) -> str:
    _within(text.count(old) * len(new))
    return text.replace(old, new)


def _join(separator: str, items: Any) -> str:
    if not isinstance(items, list):
        return to_text(items)
    _within(len(separator) * len(items))
    return separator.join(map(to_text, items))


def _until(count: int) -> list[int]:
    _within(count, MOST_ITEMS)
    return list(range(count))


def _integer(value: Any) -> int:
    """Sprig's conversion, which gives 0 for anything else, and wraps at 64 bits."""
    if isinstance(value, str) and not re.fullmatch(r"[-+]?[0-9]{1,19}", value):
        return 0
    return (int(value or 0) + 2**63) % 2**64 - 2**63


def _kind_of(value: Any) -> Any:
    return UNDECIDED if isinstance(value, Opaque) else _KINDS.get(type(value), UNDECIDED)


def _kind_is(kind: str, value: Any) -> Any:
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        # A number is a float64 from a values file, and an int64 from --set.
        return False if kind in _KINDS.values() else UNDECIDED
    return UNDECIDED if (found := _kind_of(value)) is UNDECIDED else found == kind


def _type_is(name: str, value: Any) -> Any:
    kinds = {"map[string]interface {}": "map", "[]interface {}": "slice"}
    return _kind_is(kinds.get(name, name), value)


def _copied(value: Any) -> Any:
    """Lists are shared, since no function changes one."""
    return {k: _copied(item) for k, item in value.items()} if isinstance(value, dict) else value


def _merger(overwrite: bool) -> Callable[..., Any]:
    def merge(target: Any, *sources: Any) -> Any:
        for source in sources:
            if isinstance(source, Opaque) or isinstance(target, Opaque) or HOLE in (source or ()):
                if isinstance(target, dict):
                    forget(target)
                return UNDECIDED
            for key, item in list((source or {}).items()):
                present = target.get(key)
                if isinstance(present, dict) and isinstance(item, (dict, Opaque)):
                    target[key] = merge(present, item)
                else:
                    kept = field(target, key)
                    target[key] = item if overwrite else _ternary(kept, item, kept)
        return target

    return merge


# These take undecided arguments.
_TOLERANT: dict[str, Any] = {
    "append": lambda items, item: [*items, item],
    "coalesce": _coalesce,
    "concat": lambda *lists: [item for items in lists for item in items or ()],
    "deepCopy": _copied,
    "default": _default,
    "dict": _dict,
    "dig": _dig,
    "empty": _not,
    "fail": lambda _: "",
    "get": lambda mapping, key: "" if _has_key(mapping, key) is False else field(mapping, key),
    "hasKey": _has_key,
    "indent": _indent,
    "index": _index,
    "kindIs": _kind_is,
    "kindOf": _kind_of,
    "len": _length,
    "list": lambda *items: list(items),
    "merge": _merger(overwrite=False),
    "mergeOverwrite": _merger(overwrite=True),
    "nindent": lambda width, value: "\n" + _indent(width, value),
    "not": _not,
    "omit": lambda mapping, *keys: {k: v for k, v in mapping.items() if k not in keys},
    "pick": lambda mapping, *keys: {k: field(mapping, k) for k in keys if _has_key(mapping, k)},
    "prepend": lambda items, item: [item, *items],
    "print": lambda *values: "".join(map(to_text, values)),
    "printf": _printf,
    "println": lambda *values: " ".join(map(to_text, values)) + "\n",
    "quote": _quoter('"'),
    "required": lambda _, value: value,
    "squote": _quoter("'"),
    "ternary": _ternary,
    "toJson": to_json,
    "toString": lambda value: "<nil>" if value is None else to_text(value),
    "toYaml": to_yaml,
    "trim": _trim,
    "tuple": lambda *items: list(items),
    "typeIs": _type_is,
}
_STRICT: dict[str, Any] = {
    "add": lambda *values: _integer(sum(map(_integer, values))),
    "add1": lambda value: _integer(value) + 1,
    "base": posixpath.basename,
    "compact": lambda items: [item for item in items if item],
    "contains": lambda part, text: part in text,
    "dir": lambda path: posixpath.dirname(path) or ".",
    "eq": lambda value, *others: value in others,
    "ext": lambda path: posixpath.splitext(path)[1],
    "first": lambda items: items[0] if items else None,
    "fromJson": lambda text: to_python(parse_values(String(text))),
    "fromYaml": lambda text: to_python(parse_values(String(text))),
    "ge": operator.ge,
    "gt": operator.gt,
    "has": lambda item, items: item in (items or ()),
    "hasPrefix": lambda prefix, text: text.startswith(prefix),
    "hasSuffix": lambda suffix, text: text.endswith(suffix),
    "int": _integer,
    "int64": _integer,
    "join": _join,
    "keys": lambda *mappings: [key for mapping in mappings for key in mapping],
    "last": lambda items: items[-1] if items else None,
    "le": operator.le,
    "lower": str.lower,
    "lt": operator.lt,
    "mul": lambda *values: _integer(math.prod(map(_integer, values))),
    "ne": operator.ne,
    "replace": _replace,
    "sortAlpha": lambda items: sorted(map(to_text, items)),
    "split": lambda mark, text: {f"_{at}": part for at, part in enumerate(text.split(mark))},
    "splitList": lambda mark, text: text.split(mark),
    "sub": lambda left, right: _integer(_integer(left) - _integer(right)),
    "trimAll": lambda marks, text: text.strip(marks),
    "trimPrefix": lambda prefix, text: text.removeprefix(prefix),
    "trimSuffix": lambda suffix, text: text.removesuffix(suffix),
    "trunc": lambda size, text: text[:size] if size >= 0 else text[size:],
    "uniq": lambda items: list(dict.fromkeys(items)),
    "until": _until,
    "upper": str.upper,
    "without": lambda items, *dropped: [item for item in items if item not in dropped],
}
