"""What must hold for every root, tried on the recorded ones."""

import os
import random
import re
import shutil
from collections import Counter

import pytest

from tests.robustness.roots import ROOTS, copied, cut, expressions, taken_apart
from tests.support import found, report
from tfk8s_doctor.hcl.native import parse_file
from tfk8s_doctor.hcl.syntax import Literal

ROUNDS = int(os.environ.get("TFK8S_DOCTOR_ROUNDS", "1"))
each_root = pytest.mark.parametrize("root", ROOTS, ids=lambda root: root.parent.name)


def checked(folder):
    return report(folder, env={"HOME": str(folder.parent)})


def outcome(folder, prefix=""):
    """Without what is bound to change: places, and the module that a root was wrapped in."""
    document = checked(folder)
    findings = Counter(
        (s, rule, address.removeprefix(prefix)) for s, rule, address in found(document)
    )
    return findings, len(document["roots"][0]["stages"])


@each_root
def test_the_order_of_blocks_and_the_names_of_files(root, tmp_path):
    expected = outcome(copied(root, tmp_path / "root"))
    for seed in range(ROUNDS):
        rng, changed = random.Random(seed), copied(root, tmp_path / str(seed))
        for folder in sorted({path.parent for path in changed.rglob("*.tf")}):
            blocks = [text for _, text in taken_apart(folder)]
            for text in reversed(blocks) if seed == 0 else rng.sample(blocks, len(blocks)):
                with (folder / f"{rng.choice('xyz') if seed else 'z'}.tf").open("a") as file:
                    file.write(text)
        assert outcome(changed) == expected


@pytest.mark.parametrize(
    "root",
    [
        r
        for r in ROOTS
        if any(r.glob("*.tf"))  # not a folder of roots
        and not re.search(r"(?m)^import ", "".join(p.read_text() for p in r.glob("*.tf")))
    ],
    ids=lambda root: root.parent.name,
)
def test_a_root_wrapped_in_a_module(root, tmp_path):
    """Import blocks belong in the root, so those that have one are left out."""
    expected = outcome(copied(root, tmp_path / "root"))
    outer = copied(root, tmp_path / "outer")  # for paths that are relative to the root
    blocks = taken_apart(outer)
    for path in outer.glob("*/**/*.tf"):
        path.unlink()
    shutil.copytree(root, outer / "inner", copy_function=shutil.copyfile)
    variables = [(block.labels[0], text) for block, text in blocks if block.type == "variable"]
    passed = "".join(f"  {name} = var.{name}\n" for name, _ in variables)
    call = f'module "wrapped" {{\n  source = "./inner"\n{passed}}}\n'
    (outer / "main.tf").write_text("".join(text for _, text in variables) + call)
    assert outcome(outer, "module.wrapped.") == expected


def errors(folder):
    """Which of two objects is blamed for a clash is our choice, so only the rule is kept there."""
    return {
        (rule, "" if rule == "object-declared-twice" else re.sub(r"\[.*?\]", "", address))
        for severity, rule, address in found(checked(folder))
        if severity == "error"
    }


@each_root
def test_an_opaque_input_brings_no_new_error(root, tmp_path):
    folder = copied(root, tmp_path / "root")
    before = errors(folder)
    sites = [
        (path, node.span)
        for path in sorted(folder.rglob("*.tf"))
        for name, node in expressions(
            parse_file(path.read_text(), "").body,
            ("resource", "data", "locals", "module", "provider"),
        )
        if name not in ("source", "alias", "version") and is_whole_literal(path, node)
    ]
    for path, span in random.Random(0).sample(sites, min(len(sites), 2 * ROUNDS)):
        text = path.read_text()
        start, literal, end = cut(text, span)
        path.write_text(f'{start}var.hidden{end}\nvariable "hidden" {{}}\n')
        assert errors(folder) <= before, f"{literal} in {path.name}:{span.line}"
        path.write_text(text)


def is_whole_literal(path, node):
    """Not a key, nor a piece of a template."""
    if not isinstance(node, Literal):
        return False
    _, literal, end = cut(path.read_text(), node.span)
    is_key = re.match(r"\s*[=:](?!=)", end)
    return not is_key and (not isinstance(node.value, str) or literal == f'"{node.value}"')
