"""However a root is damaged, the answer is a report or a located message."""

import os
import random
import re

import pytest

from tests.robustness.roots import ROOTS, copied, cut, expressions
from tests.support import report, run
from tfk8s_doctor.hcl.native import parse_file
from tfk8s_doctor.model.errors import InputError

ROUNDS = int(os.environ.get("TFK8S_DOCTOR_ROUNDS", "1"))
FIRST_SEED = int(os.environ.get("TFK8S_DOCTOR_SEED", "0"))
VALUES = [
    *"null true 0 -1 1.5 1e400 [] {} [null] [[]] [{}]".split(),
    *"each.key each.value count.index self.id".split(),
    *"var var.absent local.absent module.absent data.a path.module timestamp() uuid()".split(),
    *('""', '" "', '"/"', '"a/b/c"', '"\\u0000"', '"é\\n"', '"{"', '"- a"', '"*"', '"../.."'),
    *("{ a = null }", "toset([])", "toset([null])", "toset([1, 2])", "toset([[1]])", 'file("x")'),
    *("tomap({})", "tostring(null)", "[@]", "{ a = @ }", "sensitive(@)", "jsonencode(@)", "@[*]"),
    *("try(@)", "(@).a", '"${@}x"', 'uuid() == "" ? @ : null', "var.absent ? @ : null"),
    *("{ (var.absent) = @ }", "{ (uuid()) = @ }", "merge(@, var.absent)", "yamlencode(@)"),
]
LINES = [
    *(f"{name} = @" for name in "count for_each provider providers depends_on".split()),
    *(f"{name} = @" for name in "alias version source metadata values set namespace to id".split()),
    *(
        f"{name} {{}}"
        for name in "metadata lifecycle dynamic set kubernetes exec provisioner".split()
    ),
    'dynamic "metadata" {\nfor_each = @\ncontent {}\n}',
    'dynamic "set" {\nfor_each = @\ncontent { name = set.value }\n}',
    "lifecycle {\nignore_changes = @\nreplace_triggered_by = @\n}",
    'provisioner "local-exec" { command = @ }',
]
BLOCKS = [
    "moved {\nfrom = &\nto = &\n}",
    "moved {\nfrom = @\n}",
    "import {\nto = &\nid = @\n}",
    "import {\nto = &[each.key]\nfor_each = @\n}",
    "removed {\nfrom = &\n}",
    "terraform {\nrequired_version = @\nrequired_providers { kubernetes = @ }\nbackend {}\n}",
]
SCALARS = ["", "null", "1", "true", "[]", "{}", "[a]", "{a: b}", "[null]", "'{{'", "*a", "a/b/c"]


def damaged_hcl(text, rng):
    body = parse_file(text, "").body
    nodes = [node for _, node in expressions(body)]
    references = [".".join(b.labels) for b in body.blocks_of("resource")] or ["a.b"]
    references += [f"module.{block.labels[0]}" for block in body.blocks_of("module")]

    def value(own):
        chosen = rng.choice(references) + rng.choice(["", ".id", ".object", "[0]", ".metadata[0]"])
        return chosen if rng.random() < 0.2 else rng.choice(VALUES).replace("@", own)

    def filled(template):
        template = re.sub("&", lambda _: rng.choice(references), template)
        return re.sub("@", lambda _: value('"a"'), template)

    way, lines = rng.random(), text.split("\n")
    if way < 0.6 and nodes:
        start, own, end = cut(text, rng.choice(nodes).span)
        return start + value(own) + end
    if way < 0.8 and body.blocks:
        lines.insert(rng.choice(body.blocks).header.line, filled(rng.choice(LINES)))
    elif way < 0.9:
        lines.append(filled(rng.choice(BLOCKS)))
    else:
        del lines[rng.randrange(len(lines))]
    return "\n".join(lines)


def damaged_yaml(text, rng):
    """One entry gets another value, in place of all that it held."""
    entries = list(re.finditer(r"(?m)^( *)(?:- )?[\w.]+:(.*(?:\n\1  .*)*)", text))
    entries += re.finditer(r"(?m)^( *)(?:- )?[\w.]+:(.+)", text)
    entries += re.finditer(r"(?m)^(  +)[\w.]+:(.*(?:\n\1  .*)*)", text)
    start, end = rng.choice(entries).span(2) if entries else (0, 0)
    return f"{text[:start]} {rng.choice(SCALARS)}{text[end:]}"


def damage(folder, rng):
    paths = sorted(path for path in folder.rglob("*") if path.suffix in (".tf", ".yaml"))
    for _ in range(rng.randint(1, 3)):
        path = rng.choice(paths)
        for _ in range(5):  # what does not parse would test the parser alone
            text = (damaged_hcl if path.suffix == ".tf" else damaged_yaml)(path.read_text(), rng)
            try:
                parse_file(text if path.suffix == ".tf" else "", "")
            except InputError:
                continue
            path.write_text(text)
            break


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + 150 * ROUNDS))
def test_a_damaged_root(seed, tmp_path):
    rng = random.Random(seed)
    folder = copied(rng.choice(ROOTS), tmp_path / "root")
    damage(folder, rng)
    env = {"HOME": str(tmp_path)}
    assert all(failure["location"] for failure in report(folder, env=env)["failures"])
    assert run(folder, rng.choice(["check", "fix"]), env=env).exit_code in (0, 1, 2)
