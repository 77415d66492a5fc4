"""Hiding a known input may cost us knowledge, but never makes a result wrong or an error."""

import json
import random
from dataclasses import replace

import pytest

from tests.lang import console
from tfk8s_doctor.hcl.native import parse_expression
from tfk8s_doctor.hcl.syntax import Call
from tfk8s_doctor.lang.convert import make_set, to_text
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.evaluate import Evaluator
from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.lang.types import DYNAMIC, STRING
from tfk8s_doctor.lang.values import (
    Bool,
    Map,
    Null,
    Number,
    Opaque,
    Origin,
    Seq,
    String,
    Unknown,
    gaps,
    joined,
)

ORIGIN = Origin("variable", "var.hidden", "has no value")


def hide(value, chance):
    """The value with one part of it, or all of it, opaque."""
    if isinstance(value, Seq) and value.items and chance.random() < 0.7:
        items = list(value.items)
        at = chance.randrange(len(items))
        items[at] = hide(items[at], chance)
        rebuilt = make_set(items) if value.kind == "set" else replace(value, items=tuple(items))
        return replace(rebuilt, sensitive=value.sensitive)
    if isinstance(value, Map) and value.entries and chance.random() < 0.7:
        key = chance.choice(sorted(value.entries))
        return replace(value, entries={**value.entries, key: hide(value.entries[key], chance)})
    if gaps(value):
        return value
    if isinstance(value, String) and value.text[-1:].isalpha() and chance.random() < 0.5:
        return joined(
            [value.text[:-1], Opaque("tail", (ORIGIN,), STRING)], sensitive=value.sensitive
        )
    typed = value.type if chance.random() < 0.5 else DYNAMIC
    return Opaque("whole", (ORIGIN,), typed, sensitive=value.sensitive)


def agrees(partial, full):
    if isinstance(full, Unknown):
        return True
    if isinstance(partial, Opaque):
        if partial.member and isinstance(full, Map):
            members = ((partial.member(key), item) for key, item in full.entries.items())
            return all(one is None or agrees(one, item) for one, item in members)
        return not (partial.not_null and isinstance(full, Null))
    if isinstance(partial, Seq) and isinstance(full, Seq):
        if partial.kind == "set" and gaps(partial):
            return True  # neither its order nor its size is known
        return len(partial.items) == len(full.items) and all(map(agrees, partial.items, full.items))
    if isinstance(partial, Map) and isinstance(full, Map):
        keys = full.entries.keys()
        return partial.entries.keys() == keys and all(
            agrees(partial.entries[key], full.entries[key]) for key in keys
        )
    if isinstance(partial, (Number, Bool)) and isinstance(full, String):
        return to_text(partial) == full.text  # what we hid made it a string
    return partial == full


def disagreements(expressions, folder, seed):
    chance = random.Random(seed)
    files = Files(folder, [folder])
    evaluate = Evaluator(console.Inputs(), files).evaluate
    for expression in expressions:
        node = parse_expression(expression, "main.tf")
        if not isinstance(node, Call) or not node.arguments or node.name in ("convert", "try"):
            continue
        try:
            full, arguments = evaluate(node), [evaluate(one) for one in node.arguments]
        except EvalError:
            continue
        at = chance.randrange(len(arguments))
        arguments[at] = hide(arguments[at], chance)
        names = {f"a{position}": argument for position, argument in enumerate(arguments)}
        call = (
            f"{node.name}({', '.join(f'var.{name}' for name in names)}{'...' * node.expand_last})"
        )
        try:
            partial = console.evaluate(call, folder, **names)
        except EvalError as error:
            yield expression, console.show(arguments[at]), error.message
        else:
            if not agrees(partial, full):
                yield expression, console.show(arguments[at]), console.show(partial)


@pytest.mark.parametrize("seed", [1, 2])
def test_hidden_argument(tmp_path, seed):
    console.write_files(tmp_path)
    recorded = json.loads(console.RECORD.read_text())
    valid = [expression for expression, result in recorded.items() if result != "error"]
    assert list(disagreements(valid, tmp_path, seed)) == []
