"""Helm reads a `set` entry in the syntax of --set, where commas, dots and braces mean something."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from tfk8s_doctor.config.module import literal_text, nested_type
from tfk8s_doctor.hcl.syntax import Expression, ObjectOf, TupleOf
from tfk8s_doctor.hcl.walk import entry_of
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject, shown
from tfk8s_doctor.inventory.releases.values import SET_ARGUMENTS, entries_of
from tfk8s_doctor.lang.values import Opaque, String
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.edits import Edit, Kept
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.charts import is_editable, releases_to_apply
from tfk8s_doctor.rules.symptom import Symptom

if TYPE_CHECKING:
    from tfk8s_doctor.kube.charts import SetValue

ID = "helm-set-syntax"
_FAILED = "Failed parsing key"
_USE_VALUES = "Pass it through `values = [yamlencode(...)]`, which has no such syntax."
_COMMA = lazy_pattern(r"(?<!\\),")
# A map of strings, and then a key whose prefix is a domain.
_DOTTED_KEY = lazy_pattern(
    r"((?:^|.*\.)(?:\w*[aA]nnotations|\w*[lL]abels|nodeSelector)\.)((?:[a-z0-9-]+\.)+[a-z0-9-]+/[\w.-]+)"
)


class _SetEntry(NamedTuple):
    given: SetValue
    span: Span
    name: Expression | None = None  # where the block spells this one entry out
    value: Expression | None = None


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in releases_to_apply(inventory):
        for entry in _entries(obj.resource):
            for finding in filter(None, [_of_value(obj, entry), _of_dots(inventory, obj, entry)]):
                yield finding.doubted(*obj.resource.conditions)


def explains_refusal(inventory: Inventory, obj: KubeObject) -> bool:
    """Whether the dots of a key are why Helm cannot render the chart."""
    refusal = inventory.releases.renderings.of_release(obj.resource).refusal
    is_nested = refusal is not None and "cannot unmarshal object" in refusal.words
    keys = (_dotted_key(entry) for entry in _entries(obj.resource)) if is_nested else ()
    return any(keys)


def _entries(resource: Instance) -> Iterator[_SetEntry]:
    for argument in SET_ARGUMENTS:
        if argument not in resource.argument_names:
            continue
        given = list(entries_of(resource.eventual_argument, argument))
        written = _written(resource, argument)
        for position, entry in enumerate(given):
            if entry.type == String("literal"):
                continue
            name, value = written[position] if len(written) == len(given) else (None, None)
            yield _SetEntry(entry, resource.span_of(argument), name, value)


def _written(
    resource: Instance, argument: str
) -> list[tuple[Expression | None, Expression | None]]:
    """Empty unless each entry is spelt out."""
    body = resource.block.body
    listed = body.expression(argument)
    if isinstance(listed, TupleOf) and all(isinstance(item, ObjectOf) for item in listed.items):
        return [(entry_of(item, "name"), entry_of(item, "value")) for item in listed.items]
    blocks = [block for block in body.blocks if nested_type(block) == argument]
    if any(block.type == "dynamic" for block in blocks):
        return []
    return [(block.body.expression("name"), block.body.expression("value")) for block in blocks]


def _of_value(obj: KubeObject, entry: _SetEntry) -> Finding | None:
    from tfk8s_doctor.kube.charts.values import assignments_of

    given, name = entry.given, shown(entry.given.name)
    if assignments_of(replace(given, value=String(""))) is None:
        message = f"Helm cannot read the name {name}: a comma ends it, and [ ] hold a number."
        advice = "Put two backslashes before each , . [ or = that is a part of a key."
        return replace(_finding(obj, entry.name, entry, message, advice), terraform_says=_FAILED)
    value, assignments = given.value, assignments_of(given)
    pieces = value.parts if isinstance(value, Opaque) else [getattr(value, "text", "")]
    text = "".join(piece if isinstance(piece, str) else "x" for piece in pieces)
    if text.startswith("{") and (assignments is None or text[1:].lstrip().startswith('"')):
        message = f"The value of {name} starts with a brace, so Helm takes it for a list."
        finding = _finding(obj, entry.value, entry, message, _USE_VALUES)
    elif assignments is None or (_COMMA.search(text) and not text.startswith("{")):
        outcome = "what follows is no key=value" if assignments is None else "reads on for keys"
        message = f"Helm ends the value of {name} at its first comma, and {outcome}."
        advice = "Escape the commas. For a list, use set_list instead."
        finding = _finding(obj, entry.value, entry, message, advice if text else _USE_VALUES)
        if entry.value and text and "\\" not in text and is_editable(entry.span, entry.value):
            escaped = ("replace(", Kept(entry.value.span, "VALUE"), ', ",", "\\\\,")')
            finding = replace(finding, edits=(Edit(entry.value.span, escaped),))
    else:
        return None
    if assignments is None:
        return replace(finding, terraform_says=_FAILED)
    return replace(finding, severity="warning")


def _dotted_key(entry: _SetEntry) -> re.Match[str] | None:
    name = entry.given.name
    is_plain = isinstance(name, String) and not name.sensitive and len(name.text) < 1000
    return _DOTTED_KEY.fullmatch(name.text) if is_plain and isinstance(name, String) else None


def _of_dots(inventory: Inventory, obj: KubeObject, entry: _SetEntry) -> Finding | None:
    if (found := _dotted_key(entry)) is None:
        return None
    message = f"Helm splits {quote(found[2])} at its dots, and makes nested maps of it."
    finding = _finding(obj, entry.name, entry, message, "Escape the dots of the key:")
    escaped = quote(found[1] + found[2].replace(".", "\\."))
    finding = replace(
        finding,
        terraform_says="cannot unmarshal object into Go struct field ... of type string",
        replacement=f"name = {escaped}",
    )
    if entry.name and literal_text(entry.name) and is_editable(entry.span):
        finding = replace(finding, edits=(Edit(entry.name.span, (escaped,)),))
    if explains_refusal(inventory, obj):
        return finding
    return finding.doubted("the chart may not use this value")


def _finding(
    obj: KubeObject, written: Expression | None, entry: _SetEntry, message: str, advice: str
) -> Finding:
    return Finding(
        rule=ID,
        severity="error",
        phase="apply",
        address=obj.address,
        message=message,
        primary=Label(written.span if written else entry.span, "is read as --set would read it"),
        advice=advice,
        cause=f"{obj.resource.node} {message}",
    )


RULE = Rule(
    id=ID,
    summary="A comma, a dot or a brace in `set` is taken for syntax",
    check=check,
    symptoms=(
        Symptom(
            "apply",
            "a comma or a brace in `set` is not escaped",
            "Failed parsing key",
            cure="Pass the value through `values = [yamlencode(...)]`, which has no such syntax.",
        ),
        Symptom(
            "apply",
            "a dot in a name in `set` is not escaped, or a value loses its type",
            "cannot unmarshal ... into Go struct field ... of type string",
            if_so='Escape the dot, or give the entry type = "string".',
        ),
    ),
)
