import gc
from fractions import Fraction

import pytest

from tfk8s_doctor.hcl import scan, syntax
from tfk8s_doctor.hcl.native import parse_expression, parse_file, parse_template
from tfk8s_doctor.hcl.walk import children, height
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.span import Span

SAMPLE = """\
# first
resource "a" b { // second
  plain = -x.y[0] + (1 * z) /* third
  */
  nested { on = !true }
  call  = provider::p::f("${v}", [for k, v in m : v if k]...)
  table = { (k) = 1, "é" : a[*].b
    text = "a${b}%{ if c }d%{ endif }"
  }
}
"""


def excerpt(text, span):
    lines = text.split("\n")[span.line - 1 : span.end_line]
    lines[-1] = lines[-1][: span.end_column - 1]
    return "\n".join(lines)[span.column - 1 :]


def shape(node):
    if isinstance(node, tuple):
        return [type(node).__name__, *(shape(part) for part in node if type(part) is not Span)]
    return node


def refusal(text):
    with pytest.raises(InputError) as caught:
        parse_file(text, "main.tf")
    return caught.value


def test_blocks_and_comments_keep_their_places():
    file = parse_file(SAMPLE, "main.tf")
    (block,) = file.body.blocks
    assert (block.type, block.labels) == ("resource", ("a", "b"))
    assert excerpt(SAMPLE, block.header) == 'resource "a" b'
    assert block.span == Span("main.tf", 2, 1, 10, 2)
    assert excerpt(SAMPLE, block.body.blocks[0].span) == "nested { on = !true }"
    assert excerpt(SAMPLE, block.body.attributes["plain"].span) == "plain = -x.y[0] + (1 * z)"
    texts = ["# first", "// second", "/* third\n  */"]
    assert [comment.text for comment in file.comments] == texts
    assert [excerpt(SAMPLE, comment.span) for comment in file.comments] == texts


def test_the_text_of_an_expressions_span_is_that_expression():
    body = parse_file(SAMPLE, "main.tf").body.blocks[0].body
    nodes = [body.expression(name) for name in ("plain", "call", "table")]
    for node in [*nodes, *children(nodes[0]), *children(nodes[1])]:
        assert shape(parse_expression(excerpt(SAMPLE, node.span), "")) == shape(node)


def test_a_byte_order_mark_and_crlf_move_nothing():
    saved = parse_file("\ufeff" + SAMPLE.replace("\n", "\r\n"), "main.tf")
    assert saved.body == parse_file(SAMPLE, "main.tf").body


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("a || b && c == d < e + f * -g", "a || (b && (c == (d < (e + (f * (-g))))))"),
        ("100-10-1", "(100 - 10) - 1"),
        ("a ? b : c ? d : e", "a ? b : (c ? d : e)"),
        ("!!-a.b", "!(!(-(a.b)))"),
        ("a.*.b[0]", "(a[*].b)[0]"),
        ("a.*.b.0", "a[*].b[0]"),
        ('"${a}"', "a"),
        ("(a # why\n ? b\n : c)", "a ? b : c"),
        ("{ a = 1 + 2\n (b) = 3 }", '{ "a" : (1 + 2), (b) : 3, }'),
        ("{ in = 1, for = 2, null = 3 }", '{ "in" = 1, "for" = 2, "null" = 3 }'),
        ("[for in in if : for if if]", "[for in in (if) : (for) if (if)]"),
    ],
)
def test_two_spellings_give_one_tree(text, same):
    assert shape(parse_expression(text, "")) == shape(parse_expression(same, ""))


def test_splats_nest_unless_parenthesized():
    assert type(parse_expression("a[*].b[*].c", "").each) is syntax.Splat
    assert type(parse_expression("(a[*].b)[*].c", "").source) is syntax.Splat


def test_only_a_bare_key_is_literal():
    keys = [key for key, _ in parse_expression('{ a = 1, (a) = 2, "${a}" = 3 }', "").items]
    assert [type(key) for key in keys] == [syntax.Literal, syntax.Name, syntax.Name]


@pytest.mark.parametrize(
    ("text", "value"),
    [("0.1", Fraction(1, 10)), ("1e3", 1000), (r'"\u00e9\n$${a}"', "é\n${a}"), ('"e\u0301"', "é")],
)
def test_literal_values(text, value):
    assert shape(parse_expression(text, "")) == ["Literal", value]


def test_heredoc_text_starts_on_the_line_of_its_first_remaining_character():
    text = "v = <<-EOT\n  a: ${x ~}\n  b\n  EOT\nw = 1\n"
    body = parse_file(text, "").body
    first, _, last = body.expression("v").parts
    assert (first.value, first.span.line, last.value, last.span.line) == ("a: ", 2, "  b\n", 3)
    assert excerpt(text, body.expression("v").span) == text[4:-7]
    assert body.attributes["w"].span.line == 5


def test_a_template_file_has_no_escapes_and_a_lone_interpolation_is_its_value():
    assert shape(parse_template('"\\n"', "")) == ["Template", ["tuple", ["Literal", '"\\n"']]]
    assert shape(parse_template("${a}", "")) == ["Name", "a"]
    assert type(parse_template("${a}\n", "")) is syntax.Template
    assert parse_template("", "").parts == ()


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("a = 1\na = 2", (2, 1), '"a" is already set on line 1'),
        ("a {\n  b = 1\n", (1, 3), 'this "{" is never closed'),
        ("a {\n  b = [1\n}", (3, 1), 'expected "]" to close the "[" on line 2'),
        ("}", (1, 1), "closes nothing"),
        ("a =\n1", (1, 4), "expected a value before the end of the line"),
        ("a = 1\n+ 2", (2, 1), 'expected a name, but found "+"'),
        ("a = 1 b = 2", (1, 7), "must start on a new line"),
        ("a = { b = 1 c = 2 }", (1, 13), "expected a comma or a new line"),
        ("a = { b =\n 1 }", (1, 10), "expected a value, but found the end of the line"),
        ("a = [1 2]", (1, 8), 'expected "," or "]", but found a number'),
        ("a = b 2", (1, 7), "is a comma or an operator missing"),
        ("a\n{}", (1, 2), 'expected "=" or "{"'),
        ('a "${b}" {}', (1, 3), "label cannot hold a template"),
        ('a = "b\nc = 1', (1, 5), "string is not closed"),
        ('a = "C:\\dir"', (1, 8), "not a valid escape"),
        ('a = "\\ud800"', (1, 6), "not a valid escape"),
        ("a = 'b'", (1, 5), "double quotes"),
        ("a = \u201cb\u201d", (1, 5), "character is not allowed"),
        ("a = <<EOT\nb\n", (1, 5), "heredoc is never closed"),
        ("/* a", (1, 1), "comment is never closed"),
        ('a = "%{ if b }"', (1, 6), 'has no "endif"'),
        ('a = "%{ if b }%{ endfor }"', (1, 15), 'expected "endif"'),
        ('a = "%{ else }"', (1, 6), "no directive to close"),
        ("a = 1e999999999", (1, 5), "exponent"),
    ],
)
def test_errors_say_where_and_why(text, place, words):
    error = refusal(text)
    assert error.span[:3] == ("main.tf", *place)
    assert words in error.message


@pytest.mark.parametrize("text", ['a = 1 "hunter2"', "a = [b hunter2]", 'a = "hunter2', "hunter2"])
def test_errors_quote_no_value(text):
    assert "hunter2" not in refusal(text + "\n").message


@pytest.mark.parametrize(
    ("before", "middle", "after"),
    [("[", "1", "]"), ("(", "1", ")"), ('"${', "1", '}"'), ("<<E\n${", "1", "}\nE\n")],
)
def test_nesting_is_limited(before, middle, after):
    assert "v" in parse_file(f"v = {before * 99}{middle}{after * 99}", "").body.attributes
    assert "nested more than" in refusal(f"v = {before * 5000}{middle}{after * 5000}").message


def test_nested_directives_and_splats_are_limited():
    assert "nested more than" in refusal('v = "' + "%{if a}" * 5000 + '"').message
    assert "nested more than" in refusal("v = a" + "[*]" * 5000).message


@pytest.mark.parametrize(("link", "end"), [("a || ", "a"), ("a ? b : ", "c"), ("!", "a")])
def test_long_chains_parse_up_to_a_limit(link, end):
    assert height(parse_file(f"v = {link * 500}{end}", "").body.expression("v")) == 501
    assert "chains more than" in refusal(f"v = {link * 2500}{end}").message


def test_the_number_of_tokens_is_limited(monkeypatch):
    monkeypatch.setattr(scan, "MOST_TOKENS", 100)
    assert "tokens" in refusal("v = [" + '"${1}",' * 50 + "]").message


def test_the_collector_runs_again_after_an_error():
    refusal("}")
    assert gc.isenabled()
