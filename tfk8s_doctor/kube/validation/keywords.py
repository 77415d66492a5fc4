"""The keywords of a schema that limit one value: required, enum, pattern, bounds and list keys."""

from __future__ import annotations

import json
from functools import lru_cache
from typing import Any

from tfk8s_doctor.kube.schema import (
    ALTERNATIVES,
    KEY_SYNTAX,
    LIST_KEYS,
    LIST_TYPE,
    NO_ZERO,
    SINCE,
    SYNTAX,
    Node,
)
from tfk8s_doctor.kube.validation import cel_extra
from tfk8s_doctor.kube.validation.field import Field, Verdict, has_gaps
from tfk8s_doctor.kube.validation.formats import FORMATS
from tfk8s_doctor.kube.validation.names import SYNTAXES

DUPLICATE_KEY = "duplicate entries for key"
_COUNTED: dict[type, tuple[str, str]] = {
    str: ("Length", "character"),
    list: ("Items", "item"),
    dict: ("Properties", "key"),
}
_LONGEST_PATTERN_SHOWN = 120


def check_builtin(field: Field, node: Node, since: int | None) -> None:
    """In a built-in kind, "" and 0 stand for an unset field."""
    if field.data in ("", 0):
        if NO_ZERO in node and field.data == 0:
            field.refuse(
                "is 0, which the server does not take", "Raise it.", since=since, alone=True
            )
        elif NO_ZERO in node:
            field.refuse("is empty", "Give it a value.", "Required value", since=since)
    elif isinstance(field.data, str):
        if "enum" in node and field.data not in node["enum"]:
            field.unsupported(node["enum"], since=since)
        elif SYNTAX in node:
            field.expect(SYNTAXES[node[SYNTAX]], since=since)
    elif isinstance(field.data, dict):
        for name in node.get("required", ()):
            inner = node["properties"].get(name)
            if inner is not None and field.data.get(name) in (None, []):
                field[name].lacks(since=inner.get(SINCE))
        for entry in field.entries.values() if KEY_SYNTAX in node else ():
            entry.expect_key(SYNTAXES[node[KEY_SYNTAX]], since=since)
    else:
        _bounds(field, node, since)


def check_custom(field: Field, node: Node) -> None:
    data = field.data
    if "enum" in node and not has_gaps(data) and data not in node["enum"]:
        field.unsupported(node["enum"])
    if isinstance(data, dict):
        for name in node.get("required", ()):
            # The server removes the status before it looks, or takes it as it is.
            if name not in data and (field.path or name != "status"):
                field[name].lacks(when="its CRD")
    elif isinstance(data, str):
        _text(field, node)
    _bounds(field, node, None)
    _size(field, node)
    _alternatives(field, node)


def check_list_keys(field: Field, node: Node) -> None:
    if node.get(LIST_TYPE) not in ("map", "set"):
        return
    keys = node.get(LIST_KEYS, ()) if node[LIST_TYPE] == "map" else ()
    first: dict[str, Field] = {}
    for item in field:
        identity = [item[key].data for key in keys] if keys else [item.data]
        if has_gaps(identity) or all(part is None for part in identity):
            continue
        if (other := first.setdefault(json.dumps(identity, sort_keys=True), item)) is not item:
            same = f"has the same {' and '.join(keys)} as" if keys else "repeats"
            item.refuse(f"{same} {other.name}", "Keep one of them.", DUPLICATE_KEY)


def _bounds(field: Field, node: Node, since: int | None) -> None:
    if (number := field.number) is None:
        return
    for key, sign, word in (("minimum", -1, "above"), ("maximum", 1, "below")):
        if key in node:
            exclusive = node.get(f"exclusive{key.title()}", False)
            if sign * number > sign * node[key] or (exclusive and number == node[key]):
                limit = f"{word} {node[key]}" if exclusive else f"at {_extreme(sign)} {node[key]}"
                problem = f"is {field.shown}, and must be {limit}"
                field.refuse(problem, "Change it to fit.", since=since, alone=True)
    step = node.get("multipleOf")
    if isinstance(step, int) and isinstance(number, int) and step > 0 and number % step:
        field.refuse(f"is {field.shown}, and must be a multiple of {step}", "Change it to fit.")


def _size(field: Field, node: Node) -> None:
    if type(field.data) not in _COUNTED:
        return
    suffix, noun = _COUNTED[type(field.data)]
    most = least = len(field.data)
    if isinstance(field.data, dict):  # a field that we cannot see may be null
        least -= sum(entry.unseen for entry in field.entries.values())
    for sign, bound, count in ((-1, f"min{suffix}", most), (1, f"max{suffix}", least)):
        if bound in node and sign * count > sign * node[bound]:
            wanted = f"at {_extreme(sign)} {node[bound]} {noun}{'' if node[bound] == 1 else 's'}"
            advice = "Shorten it." if sign > 0 else "Add what is missing."
            field.refuse(f"must have {wanted}, and has {count}", advice)


def _extreme(sign: int) -> str:
    return "most" if sign > 0 else "least"


def _text(field: Field, node: Node) -> None:
    if "pattern" in node and not cel_extra.is_installed():
        field.verdict.unchecked.append(cel_extra.NOT_INSTALLED)
    elif "pattern" in node:
        pattern = node["pattern"]
        found = _is_match(pattern, field.data)
        if found is None:
            field.verdict.unchecked.append(f"the pattern of {field.name} cannot be evaluated")
        elif not found:
            short = len(pattern) <= _LONGEST_PATTERN_SHOWN
            field.refuse(
                f"is {field.shown}, which does not match the pattern in its CRD",
                f"Make it match {pattern}" if short else "Change it to fit.",
                "should match",
            )
    if (wanted := FORMATS.get(node.get("format", ""))) and not wanted.fits(field.data):
        says = f"must be of type {node['format']}"
        field.refuse(f"is not {wanted.noun}", f"Write {wanted.noun}.", says)


def _is_match(pattern: str, text: str) -> bool | None:
    if (compiled := _compiled(pattern)) is None:
        return None
    return compiled.search(text.encode(errors="replace")) is not None


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> Any:
    """RE2 has the syntax of Go's patterns, and never backtracks."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern.encode(errors="replace"), options)
    except re2.error:
        return None


def _alternatives(field: Field, node: Node) -> None:
    for part in node.get("allOf", ()):
        _check_all(field, part)
    if not node.keys() & {"anyOf", "oneOf", "not"} or has_gaps(field.data):
        return
    says = "must validate one and only one schema (oneOf)"
    if "anyOf" in node and all(_fits(field, part) is False for part in node["anyOf"]):
        says = "must validate at least one schema (anyOf)"
        field.refuse("fits none of the forms that its CRD allows", _hint(node["anyOf"]), says)
    fitting = [_fits(field, part) for part in node.get("oneOf", ())]
    if fitting and all(fits is False for fits in fitting):
        field.refuse("fits none of the forms that its CRD allows", _hint(node["oneOf"]), says)
    elif fitting.count(True) > 1:
        field.refuse("fits several forms, and its CRD allows one", _hint(node["oneOf"]), says)
    if "not" in node and _fits(field, node["not"]):
        says = "must not validate the schema (not)"
        field.refuse("has a form that its CRD rules out", "Compare it with the CRD.", says)


def _hint(parts: list[Node]) -> str:
    choices = [" with ".join(part["required"]) for part in parts if "required" in part]
    return f"Set one of {', '.join(choices)}." if len(choices) > 1 else "Compare it with the CRD."


def _fits(field: Field, node: Node) -> bool | None:
    """None where a test that we make only loosely decides."""
    trial = Verdict(field.verdict.written)
    exact = _check_all(Field(field.data, field.path, trial), node)
    return False if trial.refusals else (exact and not trial.unchecked) or None


def _check_all(field: Field, node: Node) -> bool:
    """Returns whether all that applies was tested exactly."""
    if not field.present:
        return False
    check_custom(field, node)
    exact = [not node.keys() & {"type", "format", "multipleOf", "not", *ALTERNATIVES}]
    fields = node.get("properties", {})
    exact += (_check_all(v, fields[k]) for k, v in field.entries.items() if k in fields)
    exact += (_check_all(item, node["items"]) for item in field if "items" in node)
    return all(exact)
