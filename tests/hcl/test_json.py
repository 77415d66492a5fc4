import json

import pytest

from tfk8s_doctor.hcl.json_blocks import parse_json_file, parse_json_variables
from tfk8s_doctor.hcl.native import parse_file
from tfk8s_doctor.hcl.syntax import Body
from tfk8s_doctor.hcl.walk import references
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.span import Span


def shape(node):
    if isinstance(node, Body):
        return [shape(tuple(node.attributes.values())), shape(node.blocks)]
    if isinstance(node, tuple):
        return [type(node).__name__, *(shape(part) for part in node if type(part) is not Span)]
    return node


@pytest.mark.parametrize(
    ("data", "native"),
    [
        (
            {"//": "why", "locals": {"//": 1, "a": ["${b}", "c${d}", "$${e}", 1.5, None]}},
            'locals { a = [b, "c${d}", "$${e}", 1.5, null] }',
        ),
        ({"locals": {"a": {"${k}": 1, "//": 2}}}, 'locals { a = { (k) = 1, "//" = 2 } }'),
        (
            {"variable": {"a": {"type": "list(string)", "default": ["${b}"]}}},
            'variable "a" {\n type = list(string)\n default = ["$${b}"]\n}',
        ),
        (
            {"provider": {"p": [{}, {"alias": "b"}]}},
            'provider "p" {}\nprovider "p" { alias = "b" }',
        ),
        (
            [{"data": [{"t": {"a": {"provider": "p.b", "depends_on": ["t.b", "${t.c}"]}}}]}],
            'data "t" "a" {\n provider = p.b\n depends_on = [t.b, t.c]\n}',
        ),
        (
            {"resource": {"t": {"a": {"metadata": [{}], "lifecycle": {"ignore_changes": "all"}}}}},
            'resource "t" "a" {\n metadata = [{}]\n lifecycle { ignore_changes = all }\n}',
        ),
        (
            {"resource": {"t": {"a": {"dynamic": {"d": {"iterator": "i", "content": {}}}}}}},
            'resource "t" "a" {\n dynamic "d" {\n iterator = i\n content {}\n}\n}',
        ),
        (
            {"module": {"m": {"source": "./${a}", "providers": {"p": "p.a", "p.b": "p"}}}},
            'module "m" {\n source = "./${a}"\n providers = { p = p.a, p.b = p }\n}',
        ),
        (
            {"terraform": {"required_providers": {"p": {"configuration_aliases": ["p.a"]}}}},
            "terraform {\n required_providers { p = { configuration_aliases = [p.a] } }\n}",
        ),
        ({"terraform": {"backend": {"s3": {}}}}, 'terraform {\n backend "s3" {}\n}'),
        ({"import": [{"to": 't.a["k"]', "id": "i"}]}, 'import {\n to = t.a["k"]\n id = "i"\n}'),
        ({"moved": {"from": "t.a", "to": "t.b"}}, "moved {\n from = t.a\n to = t.b\n}"),
    ],
)
def test_json_gives_the_tree_of_the_native_syntax(data, native):
    assert shape(parse_json_file(json.dumps(data), "").body) == shape(parse_file(native, "").body)


def test_spans_point_into_the_json():
    text = '{"output": {\n  "a": {\n    "value": ["x ${b.c}", "\\n\\n${d}"]\n  }\n}}'
    (block,) = parse_json_file(text, "f").body.blocks
    assert (block.header, block.span) == (Span("f", 2, 3, 2, 6), Span("f", 2, 3, 4, 4))
    plain, escaped = references(block.body.expression("value"))
    assert plain.span == Span("f", 3, 20, 3, 23)
    assert block.body.expression("value").items[1].span.contains(escaped.span)


def test_variables_are_literal():
    body = parse_json_variables('\ufeff{"resource": "${a}", "n": -2e2}', "").body
    assert [item.expression.value for item in body.attributes.values()] == ["${a}", -200]


@pytest.mark.parametrize(
    ("text", "column", "words"),
    [
        ("", 1, "expected a value"),
        ('{"a": 1,}', 9, "expected a key"),
        ('{"a": 1} 2', 10, "the end of the file"),
        ('{"a": 1 // b', 9, "no comments"),
        ('{"a": "\\q"}', 7, "escape"),
        ('{"a": 1, "a": 2}', 10, "already set"),
        ('{"resource": {"t": 1}}', 20, "expected a JSON object"),
        ('{"locals": {"a": "${b +}"}}', 24, "expected a value"),
        ("[" * 5000, 202, "nested more than"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_errors_say_where_and_why(text, column, words):
    with pytest.raises(InputError, match=words) as caught:
        parse_json_file(text, "f")
    assert caught.value.span[:3] == ("f", 1, column)
