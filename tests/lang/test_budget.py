"""The limits that take long to reach, with smaller figures."""

import pytest

from tfk8s_doctor.hcl.native import parse_expression
from tfk8s_doctor.lang import budget
from tfk8s_doctor.lang.evaluate import ClosedScope, Evaluator
from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.lang.values import to_python


@pytest.fixture
def evaluate(tmp_path):
    evaluator = Evaluator(ClosedScope(), Files(tmp_path, [tmp_path]))
    return lambda text: to_python(evaluator.evaluate(parse_expression(text, "main.tf")))


def test_turns_add_up_within_a_loop_and_not_between_loops(evaluate, monkeypatch):
    monkeypatch.setattr(budget, "MOST_TURNS", 100)
    assert evaluate("[length([for x in range(90) : x]), length([for x in range(90) : x])]") == [
        90,
        90,
    ]
    with pytest.raises(budget.LimitError, match="100 turns"):
        evaluate("try([for x in range(10) : [for y in range(10) : 1 if false]], [])")


def test_a_loop_that_fails_is_left(evaluate, monkeypatch):
    monkeypatch.setattr(budget, "MOST_TURNS", 100)
    assert evaluate("can([for x in range(90) : x.a])") is False
    assert evaluate("length([for x in range(90) : x])") == 90


def test_templates_that_fan_out_share_the_budget(evaluate, monkeypatch, tmp_path):
    monkeypatch.setattr(budget, "MOST_EXPRESSIONS", 10_000)
    (tmp_path / "t").write_text('${try(templatefile("t", {}), "")}' * 10)
    with pytest.raises(budget.LimitError, match="10,000 expressions") as refusal:
        evaluate('templatefile("t", {})')
    assert refusal.value.span.path == str(tmp_path.resolve() / "t")


def test_expressions_add_up_between_loops(evaluate, monkeypatch):
    monkeypatch.setattr(budget, "MOST_EXPRESSIONS", 1000)
    loop = "[for x in range(100) : x + 1]"
    assert len(evaluate(loop)) == 100
    with pytest.raises(budget.LimitError, match="1,000 expressions"):
        evaluate(f"[{loop}, {loop}]")


@pytest.mark.parametrize("name", ["csvdecode", "provider::kubernetes::manifest_decode_multi"])
def test_a_long_document_is_not_decoded(evaluate, monkeypatch, name):
    monkeypatch.setattr("tfk8s_doctor.lang.codecs.size.MOST_SEPARATORS", 3)
    value = evaluate(name + '("' + "---\\n" * 4 + '")')
    assert "more than 3 lines" in value.origins[0].reason


def test_a_look_up_does_not_pay_for_the_whole_map(evaluate, monkeypatch):
    monkeypatch.setattr(budget, "MOST_STEPS", 40_000)
    table = "{ for n in range(1000) : n => [n] }"
    assert len(evaluate(f"[for m in [{table}] : [for k, _ in m : lookup(m, k)]][0]")) == 1000


def test_a_call_that_is_the_same_on_each_turn_is_paid_once(evaluate, monkeypatch):
    monkeypatch.setattr(budget, "MOST_STEPS", 40_000)
    words = 'split(",", join(",", range(1000)))'
    assert evaluate(f"[for n in range(1000) : {words}[n]]") == list(map(str, range(1000)))


def test_a_call_that_reads_a_binding_is_made_on_each_turn(evaluate):
    assert evaluate('[for a in ["x", "y"] : [for b in [1, 2] : upper(lower(a))]]') == [
        ["X", "X"],
        ["Y", "Y"],
    ]
    first, second = evaluate("[for n in [1, 2] : uuid()]")
    assert first != second


def test_patterns_cannot_time_out_without_end(evaluate, monkeypatch):
    monkeypatch.setattr("tfk8s_doctor.lang.functions.patterns.MOST_SECONDS", 0.01)
    with pytest.raises(budget.LimitError, match="steps"):
        evaluate(f'[for x in range(1000) : regex("(a|aa)+$", "{"a" * 80}b")]')
