"""Rewrites tests/lang/console.json with what `terraform console` makes of many expressions.

    python -m scripts.record_console [--random N] [--seed N] [--out FILE]

The expressions are those of tests/lang/console.txt, and random calls. A result is "error", or
the value and its type. The console stops at the first error, so `can` sorts those out first.
"""

from __future__ import annotations

import argparse
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

from tests.e2e.harness import HarnessError, Workspace, install, open_workspace
from tests.lang import console

BATCH = 200
_PROVIDERS = """
terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
    terraform  = { source = "terraform.io/builtin/terraform" }
  }
}
"""
_PLACEHOLDERS = {"(known after apply)": "(unknown)", "(sensitive value)": "(sensitive)"}
_SAMPLES = {
    "s": ['"a"', '"b"', '""', '"a,b c"', '"1"', '" é\\n"', "var.string", '"a${var.string}"'],
    "n": ["0", "1", "2", "-1", "1.5", '"3"', "var.number"],
    "b": ["true", "false", '"true"', "var.bool"],
    "x": ["null", "var.any", "tostring(null)", 'sensitive("a")', "sensitive(var.string)"],
}
# Each letter is an argument: string, number, bool, sequence (q), mapping, or anything (v).
_SIGNATURES = {
    "s": "lower upper title trimspace chomp strrev base64encode md5 urlencode basename dirname "
    "yamldecode jsondecode tonumber tobool tostring",
    "ss": "trim trimprefix trimsuffix startswith endswith strcontains split regex regexall",
    "sss": "replace",
    "snn": "substr",
    "ns": "indent",
    "sn": "parseint",
    "n": "abs ceil floor signum range",
    "nn": "max min pow range",
    "sq": "join formatlist",
    "q": "flatten reverse sort distinct compact one sum alltrue anytrue tolist toset length",
    "qq": "concat setunion setintersection setsubtract setproduct coalescelist zipmap",
    "qqq": "matchkeys",
    "qn": "element chunklist",
    "qnn": "slice",
    "qv": "contains index",
    "m": "keys values tomap transpose length",
    "mm": "merge",
    "ms": "lookup",
    "msv": "lookup",
    "v": "jsonencode yamlencode issensitive nonsensitive length",
    "vv": "coalesce",
}


def _argument(kind: str, chance: random.Random, depth: int = 0) -> str:
    if kind == "v" or chance.random() < 0.08:
        kind = chance.choice("ssnbxqm" if depth < 2 else "snbx")
    if kind in _SAMPLES:
        return chance.choice(_SAMPLES[kind])
    if chance.random() < 0.25:
        names = ("list", "set", "tuple", "any") if kind == "q" else ("map", "object", "any")
        return f"var.{chance.choice(names)}"
    inner = chance.choice("sssnbvqm" if depth < 1 else "ssn")
    items = [_argument(inner, chance, depth + 1) for _ in range(chance.randrange(4))]
    if kind == "q":
        text, wrappers = f"[{', '.join(items)}]", ("tolist", "toset")
    else:
        rows = zip(chance.sample("abc", len(items)), items, strict=True)
        text, wrappers = f"{{{', '.join(f'{key} = {item}' for key, item in rows)}}}", ("tomap",) * 2
    wrapper = chance.choice((*wrappers, *wrappers, "sensitive", "", "", "", "", ""))
    return f"{wrapper}({text})" if wrapper else text


def random_calls(count: int, seed: int) -> Iterator[str]:
    chance = random.Random(seed)
    calls = [(name, kinds) for kinds, names in _SIGNATURES.items() for name in names.split()]
    calls += [call for call in calls if set(call[1]) & set("qmv")] * 2
    for _ in range(count):
        name, kinds = chance.choice(calls)
        yield f"{name}({', '.join(_argument(kind, chance) for kind in kinds)})"


class _Printed:
    """Reads a value as the console prints it, and spells it as `console.show` does."""

    def __init__(self, text: str) -> None:
        self._lines = iter(text.split("\n"))

    def items(self) -> list[str]:
        next(self._lines)
        return self._members("]")

    def _members(self, closing: str) -> list[str]:
        members = []
        while not (line := next(self._lines)).lstrip().startswith(closing):
            margin, text, label = len(line) - len(line.lstrip(" ")), line.strip(), ""
            if closing == "}":
                key, text = self._string(text, margin)
                label, text = f"{key} = ", text.removeprefix(" = ")
            members.append(label + self._value(text, margin))
        return members

    def _value(self, text: str, margin: int) -> str:
        if text.startswith(("<<", '"')):
            return self._string(text, margin)[0]
        text = re.sub(r" /\*.*\*/$", "", text.removesuffix(","))
        text = re.sub(r"^to\w+\((.*?)\)?$", r"\1", text)
        if text in ("[", "{"):
            closing = "]" if text == "[" else "}"
            return text + ", ".join(self._members(closing)) + closing
        return _PLACEHOLDERS.get(text, text)

    def _string(self, text: str, margin: int) -> tuple[str, str]:
        """The string that starts the text, as JSON, and what follows it on its last line."""
        if quoted := re.match(r'"((?:[^"\\]|\\.)*)"(.*)', text):
            content = quoted[1].encode("latin-1", "backslashreplace").decode("unicode_escape")
            return json.dumps(content), quoted[2]
        rows = []
        while not (row := next(self._lines)[margin:]).startswith("EOT"):
            rows.append(row)
        return json.dumps("\n".join(rows)), row.removeprefix("EOT")


def _ask(workspace: Workspace, expression: str) -> str:
    # Bytes, through a file, because text mode would turn each carriage return into a line feed.
    command = '"$0" console -no-color > printed'
    workspace.run("sh", "-c", command, workspace.engine, stdin=expression + "\n")
    return (workspace.root / "printed").read_bytes().decode(errors="replace").lstrip()


def _record(workspace: Workspace, expressions: list[str]) -> dict[str, object]:
    results: dict[str, object] = dict.fromkeys(expressions, "error")
    try:
        verdicts = _ask(workspace, f"[{', '.join(f'can({one})' for one in expressions)}]")
        pairs = zip(expressions, _Printed(verdicts).items(), strict=True)
        valid = [expression for expression, verdict in pairs if verdict != "false"]
        if not valid:
            return results
        values = _Printed(_ask(workspace, f"[{', '.join(valid)}]")).items()
        printed = _ask(workspace, f"type([{', '.join(f'{{_item_ = {one}}}' for one in valid)}])")
    except HarnessError:
        if len(expressions) == 1:
            return results
        half = len(expressions) // 2
        return _record(workspace, expressions[:half]) | _record(workspace, expressions[half:])
    types = console.compact_type(printed).removesuffix("])").split("object({_item_:")[1:]
    for expression, value, type in zip(valid, values, types, strict=True):
        results[expression] = [value, type.removesuffix(",").removesuffix("})")]
    return results


def _constraint(type: object) -> str:
    return console.show_type(type).replace(":", "=").replace("dynamic", "any")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--random", type=int, default=1200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, default=console.RECORD)
    options = parser.parse_args()
    listed = console.RECORD.with_suffix(".txt").read_text(encoding="utf-8").split("\n")
    expressions = [line for line in listed if line and not line.startswith("#")]
    expressions = list(dict.fromkeys([*expressions, *random_calls(options.random, options.seed)]))
    # To the console, a variable without a value is an unknown of its type.
    variables = "".join(
        f'variable "{name}" {{ type = {_constraint(type)} }}\n'
        for name, type in console.UNKNOWN_TYPES.items()
    )
    install()
    results: dict[str, object] = {}
    with open_workspace() as workspace:
        console.write_files(workspace.root, {"main.tf": _PROVIDERS + variables, **console.FILES})
        workspace.terraform("init")
        for start in range(0, len(expressions), BATCH):
            results |= _record(workspace, expressions[start : start + BATCH])
    rows = (f"{json.dumps(key)}: {json.dumps(result)}" for key, result in results.items())
    options.out.write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    main()
