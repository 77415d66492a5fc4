import json
import os
from pathlib import Path

import pytest

from tests.builders import crd, widget
from tests.support import PROVIDER, run, write
from tfk8s_doctor.hcl.json_blocks import parse_json_file
from tfk8s_doctor.hcl.native import parse_file
from tfk8s_doctor.hcl.tree_cache import load_tree, store_tree
from tfk8s_doctor.system.cache import Cache

EXPRESSIONS = json.loads((Path(__file__).parents[1] / "lang/expressions.json").read_text())["cases"]
SECRETS = """
# the old one was hunter2-comment
variable "password" {
  default = "hunter2-plain"
}
locals {
  escaped = "hunter2\\t\\"quoted\\""
  pin     = 918273645
  heredoc = <<-EOT
    hunter2-indented ${var.password}
  EOT
}
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TFK8S_DOCTOR_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_tree_comes_back_as_it_went_in(folder):
    restored = 0
    for case in EXPRESSIONS:
        text = case.get("file") or f"v = {case['expr']}\n"
        store_tree(Cache(), text, parse_file(text, "a.tf"))
        if loaded := load_tree(Cache(), text, "b.tf"):
            assert repr(loaded) == repr(parse_file(text, "b.tf")), case["name"]
            restored += 1
    assert restored > len(EXPRESSIONS) * 0.95


def test_json_is_cached_apart(folder):
    text = '{"locals": {"a": [1.5, "x${local.b}", null]}}'
    store_tree(Cache(), text, parse_json_file(text, "a.tf.json"))
    assert repr(load_tree(Cache(), text, "a.tf.json")) == repr(parse_json_file(text, "a.tf.json"))
    assert load_tree(Cache(), text, "a.tf") is None


def test_no_literal_tfvars_or_state_is_stored(folder, tmp_path):
    state = '{"version": 4, "outputs": {"a": "hunter2-state"}}'
    files = {
        "main.tf": SECRETS,
        "terraform.tfvars": 'password = "hunter2"',
        "terraform.tfstate": state,
    }
    run(write(tmp_path / "root", files), "check")
    (entry,) = folder.iterdir()
    assert "hunter2" not in entry.read_text()
    assert "918273645" not in entry.read_text()


def test_output_is_the_same_without_a_cache_with_one_and_with_a_spoilt_one(folder, tmp_path):
    root = write(tmp_path / "root", {"main.tf": PROVIDER + crd() + widget()})
    cold = run(root, "check").output
    assert "crd-created-in-same-plan" in cold
    assert run(root, "check").output == cold
    (entry,) = folder.iterdir()
    entry.write_bytes(entry.read_bytes().replace(b"manifest", b"manifold"))
    assert run(root, "check").output == cold
    assert run(root, "check", env={"TFK8S_DOCTOR_CACHE_DIR": str(entry)}).output == cold
    entry.unlink()
    assert run(root, "check", "--no-cache").output == cold
    assert not list(folder.iterdir())


def test_an_edit_is_seen(folder, tmp_path):
    root = write(tmp_path / "root", {"main.tf": PROVIDER + crd() + widget()})
    assert run(root, "check").exit_code == 1
    write(root, {"main.tf": PROVIDER + crd() + widget().replace("Widget", "Gadget")})
    assert run(root, "check").exit_code == 0


def test_the_one_file_that_is_being_edited_is_stored_only_later(folder, tmp_path):
    root = write(tmp_path / "root", {f"{n}.tf": f"locals {{ a{n} = 1 }}" for n in range(12)})
    run(root, "check")
    write(root, {"0.tf": "locals { b = 2 }"})
    run(root, "check")
    assert len(list(folder.iterdir())) == 12
    os.utime(root / "0.tf", (1, 1))
    run(root, "check")
    assert len(list(folder.iterdir())) == 13
