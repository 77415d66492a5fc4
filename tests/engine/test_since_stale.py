"""`--since` where a module or a root of the revision is no longer at hand."""

import json
import shutil

import pytest

from tests.repositories import BACKEND, PAIR, WIDGET, Repository, under
from tests.support import found, report

SOURCE = "git::https://example.com/team.git?ref="


def provider(context="east"):
    settings = f'config_path = "~/.kube/config"\n  config_context = "{context}"'
    return f'{BACKEND}provider "kubernetes" {{\n  {settings}\n}}\n'


def namespaces(*names):
    block = 'resource "kubernetes_namespace_v1" "N" {\n  metadata { name = "N" }\n}\n'
    return "".join(block.replace("N", name) for name in names)


def call(ref, rest=""):
    return {"main.tf": provider() + f'module "team" {{\n source = "{SOURCE}{ref}"\n {rest}\n}}\n'}


def download(ref, files):
    entry = {"Key": "team", "Source": SOURCE + ref, "Dir": ".terraform/modules/team"}
    listing = {"modules.json": json.dumps({"Modules": [entry]})}
    return under(".terraform/modules", listing | under("team", files))


def since(repository):
    document = report(repository.path, "--since", "HEAD")
    return found(document), {item["address"]: item["reason"] for item in document["unchecked"]}


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path)


def test_a_new_ref_is_not_compared_with_itself(repository):
    repository.commit(call("v1"))
    repository.write(download("v1", PAIR))
    assert since(repository) == ([], {})
    repository.write(call("v2") | download("v2", PAIR) | {"own.tf": WIDGET.replace("blue", "red")})
    findings, unchecked = since(repository)
    assert (findings, list(unchecked)) == ([], ["module.team"])
    assert "new source or version" in unchecked["module.team"]


def test_a_new_ref_may_take_other_inputs(repository):
    repository.commit(call("v1", 'ns = "shop"'))
    module = 'variable "name" { default = "other" }\n' + namespaces("a").replace(
        '= "a"', "= var.name"
    )
    repository.write(call("v2", 'name = "shop"') | download("v2", {"main.tf": module}))
    assert since(repository)[0] == []


def test_a_download_of_the_old_ref_is_not_checked(repository):
    repository.commit(call("v1"))
    repository.write(call("v2") | download("v1", PAIR))
    findings, unchecked = since(repository)
    assert findings == []
    assert "another source or version of it is downloaded" in unchecked["module.team"]
    assert found(report(repository.path, "--first-apply")) == []


IMPORT = 'import {\n  to = kubernetes_namespace_v1.a\n  id = "a"\n}\n'


@pytest.mark.parametrize(
    ("old", "new", "warns"),
    [
        (provider(), provider(), True),
        (provider(), provider() + IMPORT, False),
        (provider(), provider("west"), False),
        ("", provider(), False),  # a module that nothing called
    ],
)
def test_a_deleted_root_leaves_its_objects(old, new, warns, repository):
    repository.commit({"all/main.tf": old + namespaces(*"abcdefgh")})
    shutil.rmtree(repository.path / "all")
    repository.write({"shop/main.tf": new + namespaces("a", "z")})
    expected = [("warning", "object-exists", "kubernetes_namespace_v1.a")]
    assert since(repository)[0] == (expected if warns else [])
