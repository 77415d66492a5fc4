"""Which state a root is checked against, and what the report says of it."""

import json

import pytest

from tests.builders import manifest, namespace, namespace_entry
from tests.repositories import PAIR, Repository
from tests.support import PROVIDER, found, report, run, write

RENAMED = ("error", "rename-destroys-object", "kubernetes_namespace_v1.store")
KEPT = "lifecycle { destroy = false }"


def state(**instance):
    entry = namespace_entry()
    entry["instances"][0] |= instance
    return json.dumps({"version": 4, "resources": [entry]})


@pytest.mark.parametrize(("initialised", "expected"), [("local", [RENAMED]), ("s3", [])])
def test_the_local_state_is_where_init_was_told(tmp_path, initialised, expected):
    backend = {"backend": {"type": initialised, "config": {"path": "prod.tfstate"}}}
    files = {
        "main.tf": PROVIDER + 'terraform {\nbackend "local" {}\n}\n' + namespace("store"),
        ".terraform/terraform.tfstate": json.dumps(backend),
        "prod.tfstate": state(),
    }
    assert found(report(write(tmp_path, files))) == expected


@pytest.mark.parametrize("content", [b'{"encrypted_data": "AAAA"}', b"\0GITCRYPT\0\xff"])
def test_an_encrypted_state_is_one_that_we_have_not_seen(tmp_path, content):
    document = report(write(tmp_path, {"main.tf": PROVIDER, "terraform.tfstate": content, **PAIR}))
    assert [severity for severity, _, _ in found(document)] == ["warning"]
    assert "encrypted" in document["unchecked"][0]["reason"]
    assert run(tmp_path, "check", "--state", "terraform.tfstate").exit_code == 2


@pytest.mark.parametrize(("content", "status"), [(b"PK\3\4", 2), (None, 0)])
def test_a_saved_plan_given_as_the_state_names_the_other_option(tmp_path, content, status):
    shown = json.dumps({"format_version": "1.2", "planned_values": {}})
    write(tmp_path, {"main.tf": PROVIDER + namespace(), "saved": content or shown})
    result = run(tmp_path, "check", "--state", "saved")
    assert result.exit_code == status and "--plan" in result.output


@pytest.mark.parametrize(("recorded", "expected"), [(True, []), (False, [RENAMED])])
def test_opentofu_remembers_not_to_destroy(tmp_path, recorded, expected):
    files = {"main.tofu": PROVIDER + namespace("store"), "s": state(skip_destroy=recorded)}
    assert found(report(write(tmp_path, files), "--state", "s")) == expected


@pytest.mark.parametrize(("lifecycle", "expected"), [(KEPT, []), ("", [RENAMED])])
def test_an_instance_that_is_not_to_be_destroyed_is_forgotten(tmp_path, lifecycle, expected):
    repository = Repository(tmp_path)
    repository.commit({"main.tf": PROVIDER + namespace()})
    gone = namespace(meta=f"count = 0\n{lifecycle}")
    repository.write({"main.tf": PROVIDER + gone + namespace("store")})
    assert found(report(tmp_path, "--since", "HEAD")) == expected


@pytest.mark.parametrize(("engine", "destroys"), [("tofu", False), ("terraform", True)])
def test_only_opentofu_follows_a_modules_count(tmp_path, engine, destroys):
    repository, call = Repository(tmp_path), 'module "m" {{\nsource = "./m"\n{}\n}}\n'.format
    repository.commit({"main.tf": PROVIDER + call("count = 1"), "m/main.tf": namespace()})
    repository.write({"main.tf": PROVIDER + call("")})
    findings = found(report(tmp_path, "--since", "HEAD", "--engine", engine))
    assert [rule for _, rule, _ in findings] == ["rename-destroys-object"] * destroys


@pytest.mark.parametrize(
    "user", [namespace("new"), manifest("a", namespace='"shop"')], ids=["renamed", "in use"]
)
@pytest.mark.parametrize(
    ("more", "severity"), [("", "error"), (PROVIDER.replace("{", '{\nalias = "b"'), "warning")]
)
def test_a_shown_state_does_not_say_in_which_cluster_an_object_was(tmp_path, user, more, severity):
    values = {"id": "shop", "metadata": [{"name": "shop"}]}
    gone = {"address": "kubernetes_namespace_v1.old", "mode": "managed", "values": values}
    shown = {"format_version": "1.0", "values": {"root_module": {"resources": [gone]}}}
    write(tmp_path, {"main.tf": PROVIDER + more + user, "shown.json": json.dumps(shown)})
    assert [one[0] for one in found(report(tmp_path, "--state", "shown.json"))] == [severity]
