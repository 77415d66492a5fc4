"""Damaged text gives a tree or a located InputError, and nothing else."""

import json
import random
import re
from pathlib import Path

import pytest

from tfk8s_doctor.hcl.json_blocks import parse_json_file
from tfk8s_doctor.hcl.native import parse_expression, parse_file, parse_template
from tfk8s_doctor.hcl.syntax import File
from tfk8s_doctor.hcl.walk import references
from tfk8s_doctor.model.errors import InputError

ROUNDS = 3000
CASES = json.loads((Path(__file__).parents[1] / "lang/expressions.json").read_bytes())["cases"]
EXPRESSIONS = [case["expr"] for case in CASES if "expr" in case]
PIECES = [
    *'\n\r\t\0 "\\{}[](),.:=?!-*~#$%1é²\ufeff',
    *("${", "%{", "~}", "<<E\n", "<<-E\n", "\nE\n", "/*", "*/", "...", "=>", "::", "[*]", ".*"),
    *(" for ", " in ", " if ", "%{ else }", "%{ endif }", "%{ for a in b }", "null", "1e", "\\u"),
]


def as_json(code):
    block = {"x": [f"${{{code}}}", -1.5], "depends_on": [code], "lifecycle": [{}]}
    module = {"providers": {"a.b": code}}
    return json.dumps({"resource": {"t": {"a": block}}, "module": {"m": module}}, indent=1)


def damaged(text, chance):
    words = re.findall(r"(?s)\w+|.", text)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(words) + 1)
        words[at : at + chance.randint(0, 2)] = chance.choices(PIECES, k=chance.randint(0, 2))
    return "".join(words)


def expressions_in(body):
    yield from (attribute.expression for attribute in body.attributes.values())
    for block in body.blocks:
        yield from expressions_in(block.body)


@pytest.mark.parametrize(
    ("parser", "wrap"),
    [
        (parse_file, lambda code: f'a "b" {{\n  v = {code}\n  c {{}}\n}}\n'),
        (parse_expression, str),
        (parse_template, lambda code: f"a\n%{{ if b ~}}\n  ${{{code}}}\n%{{ endif }}"),
        (parse_json_file, as_json),
    ],
    ids=["file", "expression", "template", "json"],
)
def test_damaged_text(parser, wrap):
    chance = random.Random(1)
    refused = 0
    for _ in range(ROUNDS):
        text = damaged(wrap(chance.choice(EXPRESSIONS)), chance)
        try:
            tree = parser(text, "f")
        except InputError as error:
            refused += 1
            spans = [error.span]
        else:
            nodes = expressions_in(tree.body) if isinstance(tree, File) else [tree]
            spans = [found.span for node in nodes for found in [node, *references(node)]]
        for span in spans:
            assert (1, 1) <= span[1:3] <= span[3:] < (text.count("\n") + 2, 0), text
    assert 0 < refused < ROUNDS
