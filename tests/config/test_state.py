import json
from pathlib import Path

import pytest

from tests.config.loading import loaded, showing
from tests.support import PROVIDER, found, report, run, write
from tfk8s_doctor.config.state import local_state_path, parse_state
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import to_python
from tfk8s_doctor.model.address import parse_address
from tfk8s_doctor.model.errors import InputError

STATES = Path(__file__).parent / "states"
FORMS = ["raw.json", "shown.json", "shown-plan.json"]
RAW = (STATES / "raw.json").read_bytes()
ROOT = f"""{PROVIDER}
resource "terraform_data" "counted" {{
  count = 2
  input = {{
    name   = "web-${{count.index}}"
    ports  = [80, 1.5]
    hidden = sensitive("not-for-reports")
  }}
}}
{showing("terraform_data.counted[1].id")}"""
FROM_STATE = json.loads(RAW)["resources"][1]["instances"][1]["attributes"]["id"]


def recorded(name):
    return parse_state((STATES / name).read_bytes(), name)


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_the_same_instances(name):
    state = recorded(name)
    assert {str(address): entry.tainted for address, entry in state.items()} == {
        "random_password.db": False,
        "terraform_data.counted[0]": False,
        "terraform_data.counted[1]": False,
        "terraform_data.tainted": True,
        'module.team["a.b"].terraform_data.inner': False,
        'module.team["say \\"$${hi}\\"\\n"].terraform_data.inner': False,
    }
    given = state[parse_address("terraform_data.counted[1]")].attribute("input")
    assert to_python(given) == {"name": "web-1", "ports": [80, 1.5], "hidden": "not-for-reports"}
    assert (dig(given, "hidden").sensitive, dig(given, "name").sensitive) == (True, False)
    password = state[parse_address("random_password.db")]
    assert password.attribute("result").sensitive
    assert password.attribute("absent") is None
    assert password.provider_alias == ("other" if name == "raw.json" else None)
    assert password.attribute("result").text not in repr(password)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_state_that_powershell_redirected(encoding):
    assert parse_state(RAW.decode().encode(encoding), "it").keys() == recorded("raw.json").keys()


@pytest.mark.parametrize("content", [b"", b"\n", b'{"format_version":"1.0"}', b'{"version":4}'])
def test_empty_states(content):
    assert parse_state(content, "it") == {}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ((STATES / "encrypted.json").read_bytes(), "is encrypted"),
        (b'{"sops": {}}', "is encrypted"),
        (b"\0GITCRYPT\0\xff", "encrypted"),
        (RAW[:900], "cut short"),
        (b"PK\x03\x04", "a saved plan"),
        (b'{"version": 3, "lineage": "a", "modules": []}', "format 3 is not supported"),
        (b'{"name": "a package"}', "not a Terraform state"),
        (b"[]", "not a Terraform state"),
        (b'{"version": 4, "resources": [1]}', "not a Terraform state"),
        (RAW.replace(b'"index_key": 1', b'"index_key": [1]'), "not a Terraform state"),
        (RAW.replace(b'"index_key": 1', b'"index_key": 1.5'), "not a Terraform state"),
        (RAW.replace(b'"attributes": {', b'"attributes": "abc", "x": {'), "not a Terraform state"),
        (RAW.replace(b'"name": "db"', b'"name": "d b"'), "not a Terraform state"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_state(content, words):
    with pytest.raises(InputError, match=f"^it: .*{words}"):
        parse_state(content, "it")


@pytest.mark.parametrize("name", FORMS)
def test_a_given_state_makes_attributes_known(name, tmp_path):
    write(tmp_path, {"main.tf": ROOT})
    assert [rule for _, rule, _ in found(report(tmp_path))] == ["instances-unknown-at-plan"]
    from_file = report(tmp_path, "--state", STATES / name)
    assert [FROM_STATE in address for _, _, address in found(from_file)] == [True]
    assert report(tmp_path, "--state", "-", stdin=(STATES / name).read_bytes()) == from_file


@pytest.mark.parametrize(
    ("backend", "workspace", "place"),
    [
        ("", None, "terraform.tfstate"),
        ("", "default", "terraform.tfstate"),
        ("", "blue", "terraform.tfstate.d/blue/terraform.tfstate"),
        ("", "new", None),
        ('backend "local" { path = "kept/it.json" }', None, "kept/it.json"),
        ('backend "local" { workspace_dir = "kept" }', "blue", "kept/blue/terraform.tfstate"),
        ('backend "local" { path = "a\\u0000b" }', None, None),
        ('backend "s3" {}', None, None),
        ("cloud {}", None, None),
    ],
)
def test_where_the_local_state_is(backend, workspace, place, tmp_path):
    folders = ["", "terraform.tfstate.d/blue/", "kept/blue/"]
    files = dict.fromkeys([*(f"{name}terraform.tfstate" for name in folders), "kept/it.json"], "")
    files["main.tf"] = f"terraform {{\n{backend}\n}}\n"
    root = loaded(tmp_path, files, workspace=workspace)
    assert local_state_path(root) == (place and tmp_path / place)


def test_first_apply_sets_the_local_state_aside(tmp_path):
    write(tmp_path, {"main.tf": ROOT, "terraform.tfstate": RAW})
    assert FROM_STATE in run(tmp_path, "check").stdout
    assert FROM_STATE not in run(tmp_path, "check", "--first-apply").stdout


@pytest.mark.parametrize("number", ["1e999", "NaN", "1" * 5000])
def test_odd_numbers(number, tmp_path):
    write(tmp_path, {"main.tf": ROOT, "terraform.tfstate": RAW.replace(b"1.5", number.encode())})
    assert run(tmp_path, "check").exit_code in (1, 2)
