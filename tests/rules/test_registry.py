"""What holds for every rule."""

from pathlib import Path
from typing import get_args

import pytest

from tfk8s_doctor.analysis.preparation import prepare
from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.kube.contents.fault import FaultKind
from tfk8s_doctor.rules.registry import RULES, idle_rules
from tfk8s_doctor.system.reader import Reader

CASES = sorted((Path(__file__).parents[1] / "cases").glob("*/config/main.tf"))


def loaded(root):
    with Run(Options()) as run:
        inventory = run.examine(run.only_folder(str(root))).inventory
    prepare(inventory)
    return inventory


def test_each_rule_has_a_test_file():
    tested = {path.stem.removeprefix("test_") for path in Path(__file__).parent.glob("test_*.py")}
    assert {rule.replace("-", "_") for rule in RULES} <= tested


def test_each_rule_is_in_the_module_of_its_id():
    assert [rule.id for rule in RULES.values()] == list(RULES)


def test_each_fault_of_a_field_belongs_to_one_rule():
    claimed = [kind for rule in RULES.values() for kind in rule.outcomes]
    assert sorted(claimed) == sorted(get_args(FaultKind))


@pytest.mark.parametrize("root", CASES, ids=lambda path: path.parents[1].name)
def test_rules_read_no_file_and_run_in_any_order(root, monkeypatch):
    def refuse(_, path, *rest):
        raise AssertionError(f"a rule reads {path}")

    one, other = loaded(root), loaded(root)
    monkeypatch.setattr(Reader, "read_bytes", refuse)
    forwards = {name: list(rule.check(one)) for name, rule in RULES.items()}
    assert {name: list(RULES[name].check(other)) for name in reversed([*RULES])} == forwards
    assert not any(forwards[name] for name in idle_rules(one) if "apply" in RULES[name].runs)
