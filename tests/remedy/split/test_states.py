"""Each layer's state, and the script that fills it."""

import json
import re
import subprocess

import pytest

from tests.remedy.split.splitting import CRD, PROVIDER, split, widget

READS = PROVIDER + CRD + widget("kubernetes_manifest.crd.manifest.kind")


def with_backend(text):
    return f"terraform {{\n  {text}\n}}\n{READS}"


def backend(name, **settings):
    lines = "".join(f'    {key} = "{value}"\n' for key, value in settings.items())
    return with_backend(f'backend "{name}" {{\n{lines}  }}')


def sets(text, name, value):
    return re.search(rf'\b{name} += "{re.escape(value)}"', text)


@pytest.mark.parametrize(
    ("text", "name", "value"),
    [
        (backend("s3", bucket="b", key="prod/app.tfstate"), "key", "prod/LAYER/app.tfstate"),
        (backend("gcs", bucket="b", prefix="prod"), "prefix", "prod/LAYER"),
        (with_backend('backend "gcs" { bucket = "b" }'), "prefix", "LAYER"),
        (
            backend("azurerm", storage_account_name="a", container_name="c", key="k"),
            "key",
            "LAYER/k",
        ),
        (backend("kubernetes", secret_suffix="prod"), "secret_suffix", "prod-LAYER"),
        (backend("consul", path="state/prod"), "path", "state/prod-LAYER"),
        (
            backend("http", address="https://h.example/s", lock_address="https://h.example/s/lock"),
            "lock_address",
            "https://h.example/s-LAYER/lock",
        ),
        (with_backend('backend "pg" {}'), "schema_name", "terraform_remote_state_LAYER"),
        (with_backend('cloud {\n    workspaces { name = "prod" }\n  }'), "name", "prod-LAYER"),
        (
            with_backend('backend "remote" {\n    workspaces { prefix = "app-" }\n  }'),
            "prefix",
            "LAYER-app-",
        ),
    ],
)
def test_each_layer_has_its_own_state_and_reads_the_earlier_one(tmp_path, text, name, value):
    done = split(tmp_path, text)
    dash = "_" if name == "schema_name" else "-"
    first, second = (value.replace("LAYER", n) for n in (f"01{dash}crds", f"02{dash}workloads"))
    assert sets(done.text(1), name, first)
    assert sets(done.text(2), name, second)
    assert sets(done.text(2, "layer_inputs.tf"), name, first)
    assert done.report["handover"]


def test_a_local_state_lives_in_its_layer(tmp_path):
    done = split(tmp_path, backend("local", path="/var/shared.tfstate"))
    assert "shared.tfstate" not in done.stored_text()
    assert sets(done.text(2, "layer_inputs.tf"), "path", "../01-crds/terraform.tfstate")
    assert done.report["handover"] is None


def test_a_partial_backend_is_completed_from_init_without_its_secrets(tmp_path):
    config = {"bucket": "b", "key": "k", "secret_key": "hunter2", "profile": None}
    recorded = json.dumps({"backend": {"type": "s3", "config": config}})
    main = backend("s3", region="r", access_key="hunter3")
    done = split(tmp_path, {"main.tf": main, ".terraform/terraform.tfstate": recorded})
    for text in (done.text(1), done.text(2, "layer_inputs.tf")):
        assert sets(text, "bucket", "b") and sets(text, "key", "01-crds/k")
    assert "hunter" not in done.stored_text()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (backend("swift", container="c"), "in a swift backend"),
        (backend("http", address="https://me:hunter2@h.example/s"), "without a password"),
        (with_backend('cloud {\n    workspaces { tags = ["a"] }\n  }'), "not by tags"),
    ],
)
def test_states_that_cannot_be_told_apart_are_refused(tmp_path, text, words):
    done = split(tmp_path, text)
    assert words in done.obstacle
    assert "hunter2" not in json.dumps(done.report)


def test_what_init_was_given_beats_the_block(tmp_path):
    config = {"bucket": "prod-states", "key": "k", "encrypt": True, "a_new_credential": "hunter2"}
    recorded = json.dumps({"backend": {"type": "s3", "config": config}})
    main = backend("s3", bucket="dev-states", key="k", encrypt="true")
    done = split(tmp_path, {"main.tf": main, ".terraform/terraform.tfstate": recorded})
    for text in (done.text(1), done.text(2), done.text(2, "layer_inputs.tf")):
        assert sets(text, "bucket", "prod-states") and sets(text, "encrypt", "true")
    assert "dev-states" not in done.stored_text() and "hunter2" not in done.stored_text()


@pytest.mark.parametrize("settings", [{}, {"key": "k"}])
def test_a_partial_backend_stays_partial(tmp_path, settings):
    done = split(tmp_path, backend("s3", region="r", **settings))
    assert done.status == 0 and "-backend-config" in done.notes
    assert "merge(var.backend_of_01_crds, {" in done.text(2, "layer_inputs.tf")
    assert bool(sets(done.text(1), "key", "01-crds/k")) == bool(settings)


def test_a_key_from_a_variable_stays_one(tmp_path):
    main = with_backend('backend "s3" {\nbucket = "b"\nkey = var.env\n}') + 'variable "env" {}'
    done = split(tmp_path, main, "--engine", "tofu", "--var", "env=dev")
    assert 'format("%s-01-crds", var.env)' in done.text(1)
    assert 'format("%s-01-crds", var.env)' in done.text(2, "layer_inputs.tf")


@pytest.mark.parametrize(("engine", "opening"), [("terraform", "{"), ("tofu", "[{")])
def test_each_engine_has_its_own_form_of_exec(tmp_path, engine, opening):
    main = with_backend('backend "kubernetes" {\nsecret_suffix = "a"\nexec { command = "b" }\n}')
    inputs = split(tmp_path, main, "--engine", engine).text(2, "layer_inputs.tf")
    assert f'= {opening} command = "b" }}' in inputs


STAND_IN = """#!/bin/sh
case "$*" in
  *root\\ state\\ pull) echo '"instances"' ;;
  *state\\ list*) cat "$HOME/addresses" ;;
  *state\\ mv*) printf '%s %s\\n' "$5" "$8" >>"$HOME/moves" ;;
esac
"""


def test_the_script_sends_each_address_to_its_layer(tmp_path):
    more = """
module "data" {
  source   = "./m"
  for_each = toset(["a"])
}
moved {
  from = module.old
  to   = module.data
}
"""
    module = CRD + widget()
    main = f'terraform {{\n  backend "pg" {{}}\n}}\n{PROVIDER}{more}'
    done = split(tmp_path, {"main.tf": main, "m/main.tf": module})
    odd = r'module.data["a ]. \"$(x)\" `y` *"]'
    expected = {
        f"{odd}.kubernetes_manifest.crd": "01-crds",
        f"{odd}.kubernetes_manifest.widget": "02-workloads",
        'module.old["a"].kubernetes_manifest.crd': "01-crds",
        "aws_vpc.no_longer_declared": "02-workloads",
    }
    listed = [*expected, "aws_vpc.no_longer_declared[1]", f"{odd}.data.http.page", "data.http.page"]
    (tmp_path / "addresses").write_text("".join(f"{address}\n" for address in listed))
    (tmp_path / "engine").write_text(STAND_IN)
    (tmp_path / "engine").chmod(0o755)
    environment = {"HOME": tmp_path, "TMPDIR": tmp_path, "TERRAFORM": tmp_path / "engine"}
    script = ["/bin/sh", done.out / "hand-over.sh"]
    subprocess.run(
        script, env=environment | {"PATH": "/usr/bin:/bin"}, check=True, capture_output=True
    )
    assert sorted((tmp_path / "moves").read_text().splitlines()) == sorted(
        f"-state-out={layer}.tfstate {address}" for address, layer in expected.items()
    )
