import pytest

from tests.builders import (
    inventory_of,
    manifest,
    namespace,
    verdicts,
)


def provider(body, name="kubernetes"):
    return f'provider "{name}" {{\n{body}\n}}\n'


def requiring(name):
    entry = f'{name} = {{ source = "hashicorp/kubernetes" }}'
    return f"terraform {{\nrequired_providers {{\n{entry}\n}}\n}}\n"


@pytest.mark.parametrize(
    ("call", "inner", "chosen", "label"),
    [
        ("", "", "", "k8s"),
        ("providers = { kubernetes = k8s.west }", "", "", "k8s.west"),
        ("providers = { mine.a = k8s.west }", requiring("mine"), "provider = mine.a", "k8s.west"),
        ("", provider(""), "", "k8s"),
        ("", provider('host = "own"'), "", "module.m.kubernetes"),
    ],
    ids=["inherited by type", "passed", "passed under an alias", "proxy block", "its own block"],
)
def test_which_block_serves_a_module(tmp_path, call, inner, chosen, label):
    text = (
        requiring("k8s")
        + provider('host = "a"', "k8s")
        + provider('alias = "west"\nhost = "b"', "k8s")
    )
    text += f'module "m" {{\nsource = "./m"\n{call}\n}}\n'
    inventory = inventory_of(
        tmp_path, text, files={"m/main.tf": inner + manifest("settings", meta=chosen)}
    )
    assert [found.provider.label for found in inventory.declared] == [label]


BY_CLUSTER = """
alias    = "by_cluster"
for_each = { east = "a.test", west = "b.test", spare = "a.test" }
host     = "https://${each.value}"
"""


@pytest.mark.parametrize("in_module", [False, True])
@pytest.mark.parametrize(("other", "twice"), [("west", False), ("spare", True)])
def test_each_instance_of_a_provider_has_its_own_cluster(tmp_path, in_module, other, twice):
    each, chosen = f'for_each = toset(["east", "{other}"])', "kubernetes.by_cluster[each.key]"
    call = f'module "m" {{\nsource = "./m"\n{each}\nproviders = {{ kubernetes = {chosen} }}\n}}\n'
    user = call if in_module else namespace(meta=f"{each}\nprovider = {chosen}")
    findings = verdicts(tmp_path, provider(BY_CLUSTER) + user, files={"m/main.tf": namespace()})
    assert [rule for _, rule, _ in findings] == ["object-declared-twice"] * twice


@pytest.mark.parametrize(
    ("constraint", "locked", "series", "is_new"),
    [
        (">= 2.0", None, None, True),
        ("~> 2.0", None, "2.x", True),
        ("~> 2.1.0", None, "2.x", False),
        (">= 1.0, < 2.0", None, "1.x", False),
        ("~> 2.0", "2.1.3", "2.x", False),
    ],
)
def test_a_providers_version_is_the_locked_or_the_newest_allowed(
    tmp_path, constraint, locked, series, is_new
):
    inner = requiring("kubernetes").replace('" }', f'", version = "{constraint}" }}')
    lock = f'provider "registry.terraform.io/hashicorp/kubernetes" {{ version = "{locked}" }}'
    files = {"m/main.tf": inner, ".terraform.lock.hcl": lock if locked else ""}
    text = namespace() + 'module "m" { source = "./m" }'
    [used] = inventory_of(tmp_path, text, files=files).providers.in_use
    assert (used.series, used.at_least((2, 3, 0))) == (series, is_new)
