import random

import pytest
import yaml

from tfk8s_doctor.lang.codecs import json, yaml_reader, yaml_writer
from tfk8s_doctor.lang.codecs.yaml import (
    Dialect,
    decode_document,
    decode_documents,
    split_documents,
)
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.types import DYNAMIC, STRING
from tfk8s_doctor.lang.values import Null, Opaque, Origin, String, from_python, joined
from tfk8s_doctor.model.span import LineMap, Span

HIDDEN = Opaque("hidden", (Origin("variable", "var.hidden", "has no value"),), STRING)


@pytest.fixture(params=["libyaml", "python"])
def parser(request, monkeypatch):
    if request.param == "python":
        monkeypatch.setattr(yaml_reader, "_Parser", yaml.BaseLoader)


def text(source):
    """Each @ is an opaque part."""
    pieces = [piece for known in source.split("@") for piece in (HIDDEN, known)]
    return joined(pieces[1:], lines=LineMap("/a.yaml"))


def decoded(source):
    return decode_document(text(source), Dialect.TERRAFORM)


def test_spans(parser):
    document = decoded("a:\n  - bc\n")
    assert dig(document, "a", 0).span == Span("/a.yaml", 2, 5, 2, 7)
    assert dig(json.decode(text('{\n "a": [true]}')), "a", 0).span == Span("/a.yaml", 2, 8, 2, 12)


def test_an_empty_document_is_null(parser):
    documents = decode_documents(text("a: 1\n---\n---\nb: 2"), Dialect.KUBERNETES)
    assert documents == [from_python({"a": 1}), Null(), from_python({"b": 2})]


@pytest.mark.parametrize(
    ("source", "kind", "line", "words"),
    [
        ("a: 1\n---\nb: 2\n", "multi-document", 3, "2 documents"),
        ("a:\n\tsecret: 1\n", "bad-document", 2, "tab"),
        ("a: 1\nb: secret: c\n", "bad-document", 2, "not allowed"),
        ("a: 1\nb: !secret c\n", "bad-document", 2, "tag"),
        ("a: secret\0", "bad-document", 1, "control character"),
        ("a: 1\n<<<<<<< HEAD\nb: secret\n=======\n", "bad-document", 2, "merge-conflict"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_errors_are_located_and_quote_nothing(parser, source, kind, line, words):
    with pytest.raises(EvalError, match=words) as caught:
        decoded(source)
    assert (caught.value.kind, caught.value.source.line) == (kind, line)
    assert "secret" not in caught.value.message


@pytest.mark.parametrize(("width", "levels"), [(10, 12), (1, 200)])
def test_aliases_are_limited(width, levels):
    rows = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * width)}]" for n in range(levels)]
    assert decode_documents(text("\n".join(["a0: &a0 x", *rows])), Dialect.TERRAFORM) is None


def test_json_nesting_is_limited():
    with pytest.raises(EvalError, match="nests"):
        json.decode(text("[" * 100_000))


def test_opaque_scalars(parser):
    document = decoded('a: @\nb: "@"\nc: x-@\nd: |\n  @\n')
    assert [dig(document, key) for key in "abcd"] == [HIDDEN, HIDDEN, text("x-@"), text("@\n")]
    assert [dig(document, key).type for key in "abc"] == [DYNAMIC, STRING, STRING]


@pytest.mark.parametrize(
    "source",
    [
        "kind: A\nmetadata:\n  name: a\n  @\nspec: {}\n",
        "kind: A\nmetadata:\n  name: a\n@\nspec: {}\n",
        "kind: A\nmetadata:\n@  name: a\n  labels: {}\n",
        "kind: A\nmetadata:\n  name: a\n@spec: {}\n",
        "kind: A\nmetadata:\n  name: a\n  @: b\n",
        "kind: A\nmetadata:\n  <<: @\n  name: a\n",
        "kind: A\nmetadata:\n  name: a\n@",
    ],
)
def test_an_opaque_part_may_add_keys(parser, source):
    document = decoded(source)
    assert dig(document, "kind") == String("A")
    assert dig(document, "metadata", "name") == String("a")
    assert isinstance(dig(document, "metadata", "namespace"), Opaque)


def test_an_opaque_line_hides_only_what_it_can_extend():
    document = decoded("metadata:\n  name: a\nitems:\n- 1\n@\nlast: 2\n")
    assert dig(document, "metadata") == from_python({"name": "a"})
    assert isinstance(dig(document, "items"), Opaque)


@pytest.mark.parametrize("source", ["@", "@\n", "a: [@", "a: b: @"])
def test_opaque_text_is_never_an_error(source):
    assert decode_documents(text(source), Dialect.TERRAFORM) is None


def test_split_documents():
    source = text("# title\n---\na: |\n  ---\n--- # two\r\nb: @\n---\n")
    first, second = split_documents(source)
    assert (first, second) == (String("a: |\n  ---\n"), text("b: @\n"))
    assert dig(decode_document(second, Dialect.KUBERNETES), "b").span.line == 6


def random_data(chance, depth=0):
    def string():
        pieces = [
            "a",
            " ",
            "  ",
            "\n",
            ": ",
            "#",
            "-",
            "'",
            '"',
            "\\",
            "é",
            "\t",
            "1",
            "y",
            "w" * 30,
        ]
        return "".join(chance.choices(pieces, k=chance.choice([0, 1, 2, 3, 12])))

    shape = chance.randrange(6 if depth < 3 else 4)
    if shape < 4:
        return chance.choice([None, True, -3, 0.5]) if shape == 0 else string()
    items = [random_data(chance, depth + 1) for _ in range(chance.randrange(4))]
    return items if shape == 4 else {string(): item for item in items}


@pytest.mark.parametrize("dialect", Dialect)
def test_what_is_encoded_decodes(dialect):
    chance = random.Random(1)
    for _ in range(400):
        value = from_python([random_data(chance)])
        assert decode_document(yaml_writer.encode(value, dialect), dialect) == value
        assert json.decode(json.encode(value)) == value
