import pytest

from tests.builders import verdicts


def config_map(label, rest=""):
    head = f'resource "kubernetes_config_map_v1" "{label}"'
    return f'{head} {{\n  metadata {{ name = "{label}" }}\n  {rest}\n}}\n'


A, B = "kubernetes_config_map_v1.a", "kubernetes_config_map_v1.b"
CYCLE = [("error", "dependency-cycle", A)]
MODULE = {
    "m/main.tf": 'variable "in" {}\noutput "fixed" { value = "x" }\noutput "out" { value = var.in }'
}


@pytest.mark.parametrize(
    "other", [f"depends_on = [{A}]", f"count = 0\ndata = {A}.data", f"data = {A}.data"]
)
def test_two_blocks_that_wait_for_each_other(other, tmp_path):
    text = config_map("a", f"depends_on = [{B}]") + config_map("b", other)
    assert verdicts(tmp_path, text) == CYCLE


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [("./m", "out", CYCLE), ("./m", "fixed", []), ("acme/unread/aws", "out", [])],
)
def test_an_output_needs_only_what_it_reads(source, output, expected, tmp_path):
    call = f'module "m" {{\n  source = "{source}"\n  in = {A}.id\n}}\n'
    text = call + config_map("a", f"data = {{ a = module.m.{output} }}")
    assert verdicts(tmp_path, text, files=MODULE) == expected


def test_a_loop_of_other_resources_is_not_ours(tmp_path):
    text = "".join(
        f'resource "aws_vpc" "{one}" {{\n  depends_on = [aws_vpc.{other}]\n}}\n'
        for one, other in ("xy", "yx")
    )
    assert verdicts(tmp_path, text + config_map("a", "depends_on = [aws_vpc.x]")) == []
