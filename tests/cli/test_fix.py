import json

from tests.remedy.pieces import (
    crd,
    crd_manifest,
    custom,
    custom_manifest,
    fix,
    namespace,
    recorded_namespace,
    snapshot,
    state,
)
from tests.support import PROVIDER, run, write

WIDGET = crd("Widget") + custom("Widget")
SEEN = ("--snapshot", "seen.json")


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_the_text_holds_the_blocks_and_the_applies(tmp_path):
    files = {"main.tf": PROVIDER + WIDGET + namespace("new"), **state(recorded_namespace("old"))}
    write(tmp_path / "my root", files)
    result = run(tmp_path, "fix", "my root", "--workspace", "default")
    assert result.exit_code == 0
    assert "Add 1 block: --write makes my root/tfk8s-doctor.tf" in result.stdout
    assert "    to   = kubernetes_namespace_v1.new\n" in result.stdout
    assert "TF_WORKSPACE=default terraform '-chdir=my root' apply \\\n" in result.stdout
    assert "That takes 2 applies." in result.stdout


def test_an_edit_comes_with_its_replacement_and_status_1(tmp_path):
    quota = """
    resource "kubernetes_manifest" "quota" {
      manifest = {
        apiVersion = "v1"
        kind       = "ResourceQuota"
        metadata   = { name = "all", namespace = "default" }
        spec       = { hard = { cpu = "0.5" } }
      }
    }"""
    document = fix(tmp_path, quota)
    assert (document["status"], document["complete"]) == (1, False)
    assert '"500m"' in document["edits"][0]["replacement"]
    assert "First fix 1 error" in run(tmp_path, "fix").stdout


def test_a_replacement_holds_the_expression_that_was_written(tmp_path):
    document = "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n"
    text = 'resource "kubernetes_manifest" "a" {\n  manifest = yamldecode(file("a.yaml"))\n}\n'

    def replacement(content):
        return fix(tmp_path, text, files={"a.yaml": content})["edits"][0]["replacement"]

    assert 'manifest_decode_multi(file("a.yaml"))' in replacement(f"{document}---\n{document}")
    filtered = replacement(f"{document}status: {{}}\n")
    assert filtered.startswith('manifest = { for key, value in yamldecode(file("a.yaml")) :')
    (tmp_path / "main.tf").write_text(PROVIDER + text.replace(text.split("\n")[1], filtered))
    assert run(tmp_path, "fix").exit_code == 0


def test_a_namespace_that_is_declared_twice_has_a_replacement(tmp_path):
    (edit,) = fix(tmp_path, namespace("one") + namespace("two"))["edits"]
    assert edit["replacement"] == "depends_on = [kubernetes_namespace_v1.one]"


def test_no_sequence_is_printed_that_needs_a_secret_as_a_key(tmp_path):
    both = f'"x-open-sesame-1" = {crd_manifest("Widget")}, one = {custom_manifest("Widget")}'
    text = f"""variable "pin" {{ sensitive = true }}
    resource "kubernetes_manifest" "all" {{
      for_each = {{ {both} }}
      manifest = each.value
    }}"""
    document = fix(tmp_path, text, "--var", "pin=open-sesame-1")
    assert (document["status"], document["applies"]) == (1, [])
    assert "open-sesame" not in json.dumps(document)


def test_write_adds_one_file_and_a_second_run_changes_nothing(tmp_path):
    files = {"main.tf": PROVIDER + namespace("shop"), "tfk8s-doctor.tf": "# mine\n"}
    before = contents(write(tmp_path, files | snapshot("shop")))
    patch = run(tmp_path, "fix", *SEEN, "--diff").stdout
    assert contents(tmp_path) == before
    assert run(tmp_path, "fix", *SEEN, "--write").exit_code == 0
    after = contents(tmp_path)
    lines = after["tfk8s-doctor-2.tf"].decode().splitlines(keepends=True)
    assert after == before | {"tfk8s-doctor-2.tf": "".join(lines).encode()}
    head = f"--- /dev/null\n+++ b/tfk8s-doctor-2.tf\n@@ -0,0 +1,{len(lines)} @@\n"
    assert patch == head + "".join(f"+{line}" for line in lines)
    again = run(tmp_path, "fix", *SEEN, "--write")
    assert (again.exit_code, contents(tmp_path)) == (0, after)
    assert "No stages or blocks are needed." in again.stdout


def test_options_carry_over_in_order_and_secrets_do_not(tmp_path):
    variables = """
    variable "size" {}
    variable "pin" { sensitive = true }
    variable "phrase" {}
    resource "kubernetes_secret_v1" "login" {
      metadata { name = "login" }
      data = { phrase = var.phrase }
    }
    """
    write(tmp_path, {"root/main.tf": PROVIDER + WIDGET + variables, "a.tfvars": 'pin = "in-file"'})
    options = "--var-file a.tfvars --var size=3 --var pin=hunter2 --var phrase=open-sesame".split()
    document = json.loads(run(tmp_path, "fix", "root", *options, "--format", "json").stdout)
    assert document["applies"][-1]["arguments"] == ["-var-file=../a.tfvars", "-var=size=3"]
    assert [(item["environment"], item["needs_option"]) for item in document["withheld"]] == [
        ("TF_VAR_pin", True),
        ("TF_VAR_phrase", False),
    ]
    for words in (["check"], *(["fix", "--format", f] for f in ("text", "script", "powershell"))):
        output = run(tmp_path, *words, "root", *options).output
        assert "TF_VAR_pin" in output
        assert not any(secret in output for secret in ("hunter2", "open-sesame", "in-file")), words


def test_a_secret_that_a_later_file_overrides_is_not_asked_for(tmp_path):
    text, files = 'variable "pin" { sensitive = true }', {"a.tfvars": 'pin = "1"'}
    document = fix(tmp_path, text, "--var", "pin=2", "--var-file", "a.tfvars", files=files)
    assert document["withheld"] == []


def test_a_terragrunt_unit_is_run_by_terragrunt(tmp_path):
    write(tmp_path, {"main.tf": PROVIDER + WIDGET, "terragrunt.hcl": "inputs = {}\n"})
    assert '"${TERRAGRUNT:-terragrunt}"' in run(tmp_path, "fix", "--format", "script").stdout


def test_what_cannot_be_checked_exits_2_with_nothing_on_standard_output(tmp_path):
    write(tmp_path, {"two/a/main.tf": PROVIDER, "two/b/main.tf": PROVIDER, "bad/main.tf": "a {"})
    write(tmp_path, {"library/module/main.tf": namespace("shop")})
    for path, words in {
        "bad": "main.tf:1",
        "library": "is a module",
        "none": "no such file",
    }.items():
        result = run(tmp_path, "fix", path, "--format", "script")
        assert (result.exit_code, result.stdout) == (2, "")
        assert words in result.stderr
    assert run(tmp_path, "fix", "two/a", "--diff", "--format", "json").exit_code == 2
