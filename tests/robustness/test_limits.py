"""Past a limit the answer is clear, and comes under a cap on memory and processor time."""

import gzip
import json
import sys
import tarfile

import pytest

from tests.builders import inventory_of, manifest
from tests.config.loading import namespace
from tests.robustness.processes import capped
from tests.support import PROVIDER, write
from tfk8s_doctor.analysis.preparation import prepare
from tfk8s_doctor.model.errors import InputError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are those of Linux")
THOUSAND = "range(1000)"


def using(expression, more=""):
    return f"""{PROVIDER}
variable "hidden" {{}}
resource "terraform_data" "new" {{}}
resource "kubernetes_manifest" "it" {{
  {more}
  manifest = {{
    apiVersion = "example.com/v1"
    kind       = "Thing"
    metadata   = {{ name = "it", namespace = "default" }}
    spec       = {{ it = {expression} }}
  }}
}}
"""


def chain(first, step, length, name="v"):
    """Locals, each of which is `step` with the one before in place of @."""
    lines = [f"{name}{n + 1} = {step.replace('@', f'local.{name}{n}')}" for n in range(length)]
    return "\n".join(["locals {", f"{name}0 = {first}", *lines, "}", ""])


def repeated(first, step, length=60):
    return {"main.tf": using(f"local.v{length}") + chain(first, step, length)}


def nested(first, step, depth):
    for _ in range(depth):
        first = step.replace("@", first)
    return first


def modules(depth, body, last=""):
    """Each module holds `body`, with the source of the next in place of @."""
    files = {f"m{n}/main.tf": body.replace("@", f"../m{n + 1}") for n in range(depth)}
    root = PROVIDER + 'module "top" { source = "./m0" }\n'
    return files | {"main.tf": root, f"m{depth}/main.tf": last or using(1).removeprefix(PROVIDER)}


def aliases(levels):
    lines = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(levels)]
    return "\n".join(["a0: &a0 x", *lines])


DYNAMIC = 'dynamic "metadata" {\nfor_each = range(1000)\ncontent {\n@\n}\n}'
TWO_CALLS = 'module "a" { source = "@" }\nmodule "b" { source = "@" }\n'
MANY_LOCALS = "locals {\n" + "".join(f"v{n} = 1\n" for n in range(5000)) + "}\n"
BIG = chain("[1, 2]", "[@, @]", 16)
TOO_LARGE = "holds more than 2,000,000 items"
TOO_MANY_TURNS = "more than 500,000 turns"
TOO_MUCH = "takes more than 5,000,000 steps"
REFUSED = {
    "doubling tuple": (repeated("1", "[@, @]"), TOO_LARGE),
    "doubling object": (repeated("1", "{ a = @, b = @ }"), TOO_LARGE),
    "doubling under try": (repeated("1", "try([@, @], 1)"), TOO_LARGE),
    "doubling opaque text": (repeated("var.hidden", '"${@}-${@}"'), TOO_LARGE),
    "doubling type": (
        repeated("1", 'terraform_data.new.id == "" ? [@, @, @, @] : null'),
        TOO_LARGE,
    ),
    "doubling in one expression": (
        {"main.tf": using(nested("[1]", "[for x in @ : [x, x]]", 60))},
        TOO_LARGE,
    ),
    "nested for": (
        {"main.tf": using(nested("1", f"[for x in {THOUSAND} : @ if x < 1000]", 4))},
        TOO_MANY_TURNS,
    ),
    "nested template for": (
        {"main.tf": using('"' + nested("x", "%{for x in [1, 2]}@%{endfor}", 40) + '"')},
        TOO_MANY_TURNS,
    ),
    "nested dynamic blocks": (
        {"main.tf": namespace('"a"', more=nested("", DYNAMIC, 4))},
        TOO_MANY_TURNS,
    ),
    "long texts in a loop": (
        {"main.tf": using(f'[for x in {THOUSAND} : length(["${{x}}${{local.v24}}"])]')
        + chain('"x"', '"${@}${@}"', 24)},
        TOO_MUCH,
    ),
    "large value in many instances": (
        {"main.tf": using("local.v16", "count = 1000") + BIG},
        TOO_MUCH,
    ),
    "chain of locals": (repeated("1", "@", 5000), "a chain of more than 400 references"),
    "deep value": (repeated("1", "[@]", 300), "nested more than 256 deep"),
    "chain of deep expressions": (
        repeated("1", nested("@", "[max(@ + 1)][0]", 40), 300),
        "nested too deeply",
    ),
    "deep expression": ({"main.tf": using("[" * 100_000 + "]" * 100_000)}, "200 levels deep"),
    "deep JSON file": ({"main.tf.json": '{"locals":' * 100_000}, "200 levels deep"),
    "count": ({"main.tf": using(1, "count = 1e12")}, "more than 50,000 instances"),
    "counted modules": (
        modules(3, 'module "a" {\nsource = "@"\ncount = 50000\n}\n'),
        "more than 250,000 instances",
    ),
    "module fan-out": (modules(40, TWO_CALLS), "more than 20,000 module calls"),
    "fan-out of a large module": (modules(12, TWO_CALLS, MANY_LOCALS), "1,000,000 declarations"),
    "module depth": (modules(70, 'module "a" { source = "@" }\n'), "nested more than 64 deep"),
}  # fmt: skip

# The root is still checked, and the value is opaque.
CHECKED = {
    "doubling text": repeated('"x"', '"${@}${@}"', 27),
    "aliases": {"main.tf": using('yamldecode(file("a.yaml"))'), "a.yaml": aliases(12)},
    **{
        f"long document for {name}": {"main.tf": using(f'{name}(file("a"))'), "a": text}
        for name, text in {
            "yamldecode": "- 1\n" * 2_000_000,
            "jsondecode": "[" + "1," * 2_000_000 + "1]",
        }.items()
    },
    "deep YAML": {
        "main.tf": using('yamldecode(file("a.yaml"))'),
        "a.yaml": "[" * 1000 + "]" * 1000,
    },
    "template that calls itself": {
        "main.tf": using('templatefile("t", {})'),
        "t": '${templatefile("t", {})}',
    },
    "deep template": {
        "main.tf": using('templatefile("t", {})'),
        "t": "${" + nested("1", "[@]", 300) + "}",
    },
    "backtracking pattern": {"main.tf": using(f'regexall("(a|aa)+$", "{"a" * 80}b")')},
    "huge number": repeated("10", "@ * @"),
    "equal chains of opaque values": {
        "main.tf": using("local.v90 == local.w90")
        + chain("var.hidden", "max(@, @)", 90)
        + chain("var.hidden", "max(@, @)", 90, "w")
    },
    "doubling condition": {
        "main.tf": using(1, "count = local.v90 ? 1 : 0")
        + chain("var.hidden", "@ && @", 90)
        + using(1, "count = local.v90 ? 0 : 1").partition('"new" {}')[2].replace('"it" {', '"b" {')
    },
    "chain of locals below the limit": repeated("1", "max(@, 1)", 390),
}


def checked(folder):
    done = capped(folder, "check", "--format", "json")
    assert (done.returncode in (0, 1, 2), done.stderr) == (True, "")
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", REFUSED)
def test_refused(name, tmp_path):
    files, words = REFUSED[name]
    [failure] = checked(write(tmp_path, files))["failures"]
    assert words in failure["message"]
    assert failure["location"] or words == "nested too deeply"


@pytest.mark.parametrize("name", CHECKED)
def test_checked_all_the_same(name, tmp_path):
    document = checked(write(tmp_path, CHECKED[name]))
    assert (document["failures"], document["findings"]) == ([], [])


@pytest.mark.parametrize("name", ["big.tf", "terraform.tfvars", "terraform.tfstate"])
def test_large_file(name, tmp_path):
    write(tmp_path, {"main.tf": using('file("big.yaml")')})
    with (tmp_path / name).open("wb") as file:
        file.truncate(4 * 1024**3)  # sparse
    assert "is larger than" in json.dumps(checked(tmp_path))


def test_instances_are_counted_before_any_is_evaluated(tmp_path, monkeypatch):
    monkeypatch.setattr("tfk8s_doctor.plan.plan.MOST_INSTANCES", 5)
    monkeypatch.setattr("tfk8s_doctor.lang.budget.MOST_EXPRESSIONS", 5)
    text = manifest("a", meta="count = 3") + manifest("b", meta="count = 3")
    with pytest.raises(InputError, match="more than 5 instances"):
        prepare(inventory_of(tmp_path, text))


def test_a_large_file_that_an_expression_reads_is_opaque(tmp_path):
    write(tmp_path, {"main.tf": using('file("big.yaml")')})
    with (tmp_path / "big.yaml").open("wb") as file:
        file.truncate(4 * 1024**3)
    document = checked(tmp_path)
    assert (document["failures"], document["findings"]) == ([], [])


def test_chart_archive_that_unpacks_to_gigabytes(tmp_path):
    member = tarfile.TarInfo("big/crds/big.yaml")
    member.size = 4 * 1024**3
    archive = gzip.compress(member.tobuf()) + gzip.compress(b" " * 4 * 1024**2) * 1024
    release = 'resource "helm_release" "it" {\nname = "it"\nchart = "./big.tgz"\n}\n'
    document = checked(write(tmp_path, {"main.tf": using(1) + release, "big.tgz": archive}))
    assert not document["failures"]
    assert "error" not in [finding["severity"] for finding in document["findings"]]
