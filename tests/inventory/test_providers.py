import pytest

from tests.builders import (
    inventory_of,
    manifest,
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
