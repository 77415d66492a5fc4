import pytest

from tests.builders import namespace
from tests.roots import checked, checked_change, output, output_of, provider, remote_state, verdicts
from tests.support import report, write

MISSING = ("error", "output-missing", "apps", "kubernetes_namespace_v1.shop")
PLATFORM = output("shop_namespace", '"shop"')


def test_a_change_that_renames_an_output(tmp_path):
    apps = remote_state() + namespace(name=output_of("namespace"))
    before = {"platform": output("namespace", '"shop"'), "apps": apps}
    document = checked_change(tmp_path, before, {"platform": PLATFORM})
    assert verdicts(document) == [MISSING]
    assert "This change removes" in document["findings"][0]["message"]


@pytest.mark.parametrize(
    ("name", "rest", "expected"),
    [
        (output_of("shop_namspace"), "", [MISSING]),
        (output_of("shop_namespace"), "", []),
        (f'try({output_of("gone")}, "a")', "", []),
        ('lookup(data.terraform_remote_state.platform.outputs, "gone", "a")', "", []),
        (f'true ? "a" : {output_of("gone")}', "", []),
        (output_of("gone"), 'defaults = { gone = "a" }', []),
    ],
)
def test_only_a_read_that_terraform_makes(tmp_path, name, rest, expected):
    apps = remote_state(rest=rest) + namespace(name=name)
    assert verdicts(checked(tmp_path, platform=PLATFORM, apps=apps)) == expected


def test_a_root_that_is_named_is_checked_alone(tmp_path):
    apps = remote_state() + namespace(name=output_of("gone"))
    assert verdicts(checked(tmp_path, "apps", platform=PLATFORM, apps=apps)) == []


def test_in_a_providers_settings(tmp_path):
    apps = remote_state() + provider(f"config_context = {output_of('context')}") + namespace()
    [(_, rule, _, address)] = verdicts(checked(tmp_path, platform=PLATFORM, apps=apps))
    assert (rule, address) == ("output-missing", "provider.kubernetes")


@pytest.mark.parametrize(("mocks", "rules"), [("", ["output-missing"]), ('gone = "a"', [])])
def test_a_terragrunt_dependency(tmp_path, mocks, rules):
    unit = f'dependency "p" {{\nconfig_path = "../platform"\nmock_outputs = {{ {mocks} }}\n}}\n'
    files = {
        "platform/terragrunt.hcl": "",
        "platform/main.tf": PLATFORM,
        "apps/terragrunt.hcl": unit + "inputs = { name = dependency.p.outputs.gone }",
        "apps/main.tf": provider() + 'variable "name" {}\n' + namespace(name="var.name"),
        ".git/HEAD": "",
    }
    assert [rule for _, rule, _, _ in verdicts(report(write(tmp_path, files)))] == rules
