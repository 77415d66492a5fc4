import pytest

from tests.builders import findings_of, verdicts
from tests.editing import edited

ADDRESS = "@.status[0].load_balancer[0].ingress[0].ip"
PORT = "port {\n port = 80\n}\n"
BALANCED = PORT + 'type = "LoadBalancer"'
RULE = 'rule {\n host = "a.example.com"\n}'


def text_of(kind, spec, rest="", value=ADDRESS):
    name = f"kubernetes_{kind}_v1"
    metadata = 'metadata {\n name = "a"\n }'
    block = f'resource "{name}" "a" {{\n {metadata}\n spec {{\n{spec}\n}}\n{rest}\n}}'
    return f'{block}\noutput "o" {{\n value = {value.replace("@", f"{name}.a")}\n}}\n'


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (text_of("ingress", RULE), ["warning"]),
        (text_of("ingress", RULE, value=f'try({ADDRESS}, "")'), []),
        (text_of("ingress", RULE, value="@.status[0].load_balancer[0].ingress[*].ip"), []),
        (text_of("service", BALANCED), []),
        (text_of("service", BALANCED, "wait_for_load_balancer = false"), ["warning"]),
        (text_of("service", PORT), ["error"]),
    ],
)
def test_addresses(text, expected, tmp_path):
    found = verdicts(tmp_path, text)
    assert found == [(severity, "load-balancer-not-awaited", "output.o") for severity in expected]


def test_the_edit_makes_it_wait(tmp_path):
    assert verdicts(tmp_path, edited(findings_of(tmp_path, text_of("ingress", RULE)))) == []


@pytest.mark.parametrize(
    ("rest", "also", "warns"),
    [("", "", True), ("wait_for_load_balancer = true", "", False), ("", "time_sleep.a", False)],
)
def test_a_data_source_that_follows_at_once(rest, also, warns, tmp_path):
    waits = f"depends_on = [kubernetes_ingress_v1.a, {also}]"
    source = f'data "kubernetes_ingress_v1" "a" {{\n metadata {{\n name = "a"\n }}\n{waits}\n}}\n'
    text = (
        'resource "time_sleep" "a" {}\n'
        + source
        + text_of("ingress", RULE, rest, f"data.{ADDRESS}")
    )
    assert (
        verdicts(tmp_path, text) == [("warning", "load-balancer-not-awaited", "output.o")] * warns
    )
