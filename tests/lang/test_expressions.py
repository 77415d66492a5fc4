"""Valid HCL that parsers get wrong, against the results of `terraform console`."""

import json
from pathlib import Path

import pytest

from tfk8s_doctor.hcl.native import parse_file
from tfk8s_doctor.lang.evaluate import Evaluator
from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.lang.values import Opaque, to_python

CASES = json.loads(Path(__file__).with_name("expressions.json").read_bytes())["cases"]
NOT_EVALUATED = {"call_provider"}  # provider::terraform::encode_expr


class Module:
    """The locals and variable defaults of one file."""

    def __init__(self, text, folder):
        self.evaluator = Evaluator(self, Files(folder, [folder]))
        self.expressions = {}
        for block in parse_file(text, "main.tf").body.blocks:
            if block.type == "variable":
                self.expressions["var", block.labels[0]] = block.body.expression("default")
            else:
                for name, attribute in block.body.attributes.items():
                    self.expressions["local", name] = attribute.expression

    def resolve(self, names, span):
        return self.evaluator.evaluate(self.expressions[names[0], names[1]]), 2


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_value_is_terraforms(case, tmp_path):
    text = case.get("file") or f"locals {{\n v = {case['expr']}\n}}\n"
    value, _ = Module(text, tmp_path).resolve(["local", "v"], None)
    if isinstance(value, Opaque):
        assert case["name"] in NOT_EVALUATED
        return
    # Compared as text, since Python takes true for 1.
    expected = json.dumps(json.loads(case["terraform_result"]), sort_keys=True)
    assert json.dumps(to_python(value), sort_keys=True) == expected
