import pytest

from tests.builders import findings_of, inventory_of, namespace, release, verdicts
from tests.editing import edited
from tests.support import report, write
from tfk8s_doctor.inventory.releases.values import set_values

RULE = "provider-syntax-mismatch"
BLOCK = 'set {\n name = "a" # why\n value = "1"\n}\n'
DYNAMIC = (
    'dynamic "set" {\n for_each = { b = "2", c = "3" }\n'
    " content {\n name = set.key\n value = set.value\n }\n}\n"
)
OLD_PROVIDER = (
    'provider "helm" {\n kubernetes {\n host = "https://a"\n exec {\n command = "x"\n'
    ' api_version = "client.authentication.k8s.io/v1"\n }\n }\n'
    ' registry {\n url = "oci://a"\n }\n}\n'
)
METADATA = 'output "o" {\n value = helm_release.app.metadata[0].name\n}\n'


def pinned(version):
    return f'terraform {{\n required_providers {{\n helm = {{ version = "{version}" }}\n }}\n}}\n'


@pytest.mark.parametrize(
    ("version", "rest", "expected"),
    [
        ("~> 3.0", BLOCK, ["error"]),
        ("~> 3.0", f"count = 0\n{DYNAMIC}", ["error"]),
        (">= 2.9", BLOCK, ["warning"]),
        ("~> 2.9", BLOCK, []),
        ("~> 2.9", "set = []", ["error"]),
        (">= 2.9", "set = []", []),
    ],
)
def test_the_constraint_selects_the_syntax(version, rest, expected, tmp_path):
    found = verdicts(tmp_path, pinned(version) + release(rest=rest))
    assert found == [(severity, RULE, "helm_release.app") for severity in expected]


def test_the_lock_file_comes_first(tmp_path):
    lock = 'provider "registry.terraform.io/hashicorp/helm" {\n version = "2.17.0"\n}\n'
    text = pinned(">= 2.9") + release(rest=BLOCK)
    assert verdicts(tmp_path, text, files={".terraform.lock.hcl": lock}) == []


def test_a_provider_that_nothing_uses_is_not_validated(tmp_path):
    assert verdicts(tmp_path, pinned("~> 3.0") + OLD_PROVIDER) == []


def test_the_edits_keep_every_entry_in_its_order(tmp_path):
    def entries(text):
        return list(set_values(inventory_of(tmp_path, text).declared[0].resource.argument))

    rest = BLOCK + "wait = false\n" + DYNAMIC + BLOCK.replace('"a"', '"d"')
    text = pinned("~> 3.0") + OLD_PROVIDER + release(rest=rest) + METADATA
    findings = findings_of(tmp_path, text)
    mended = edited(findings)
    assert len(findings) == 3
    assert verdicts(tmp_path, mended) == []
    assert entries(mended) == entries(text)
    assert len(entries(mended)) == 4
    assert "# why" in mended


def test_load_config_file(tmp_path):
    text = 'provider "kubernetes" {\n version = "@"\n load_config_file = false\n}' + namespace()
    assert verdicts(tmp_path, text.replace("@", "~> 1.13")) == []
    findings = findings_of(tmp_path, text.replace("@", "~> 2.0"))
    assert [(f.severity, f.rule) for f in findings] == [("error", RULE)]
    assert verdicts(tmp_path, edited(findings)) == []


def test_the_text_to_paste_for_nested_blocks_is_hcl(tmp_path):
    text = """
        terraform {
          required_providers {
            helm = { source = "hashicorp/helm", version = "~> 3.0" }
          }
        }
        provider "helm" {
          kubernetes {
            host = "https://k"
            exec {
              command = "login"
            }
          }
          experiments { manifest = true }
        }
        resource "helm_release" "shop" {
          name  = "shop"
          chart = "oci://a/b"
        }
        """
    findings = report(write(tmp_path, {"main.tf": text}))["findings"]
    assert [
        one["replacement"] for one in findings if one["rule"] == "provider-syntax-mismatch"
    ] == [
        "kubernetes = {\n  host = ...\n  exec = {\n    command = ...\n  }\n}\n"
        "experiments = { manifest = true }"
    ]
