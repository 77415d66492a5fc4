"""Every rule gets the same answer to "who has this object, in which cluster?"."""

import json

import pytest

from tests import roots
from tests.builders import manifest, namespace, verdicts
from tests.changes import verdicts_since
from tests.support import run
from tests.targets import lookup, patch

ADMIN = "provider = kubernetes.admin"


def providers(other_host):
    main = 'provider "kubernetes" {\nhost = "https://k.example.com"\n}\n'
    return main + f'provider "kubernetes" {{\nalias = "admin"\nhost = "{other_host}"\n}}\n'


HOSTS = [("https://K.example.com:443/", True), ("https://k.example.com:6443", False)]


@pytest.mark.parametrize(("host", "is_one"), HOSTS)
def test_two_spellings_of_a_host_are_one_cluster(host, is_one, tmp_path):
    found = verdicts(tmp_path, providers(host) + namespace() + namespace("again", meta=ADMIN))
    assert [verdict[:2] for verdict in found] == [("error", "object-declared-twice")] * is_one


@pytest.mark.parametrize(("host", "is_one"), HOSTS)
def test_so_they_are_for_what_the_state_holds(host, is_one, tmp_path):
    text = providers(host) + f"«{manifest('old')}|{manifest('new', meta=ADMIN)}»"
    found = verdicts_since(tmp_path, text)
    assert found == [("error", "rename-destroys-object", "kubernetes_manifest.new")] * is_one


@pytest.mark.parametrize("user", [patch(), lookup()], ids=["patch", "data source"])
@pytest.mark.parametrize(
    ("made", "order"),
    [
        (manifest("a"), ["platform", "apps"]),
        (manifest("a", namespace='"kube-system"'), ["apps", "platform"]),
        (roots.provider('config_context = "other"') + manifest("a"), ["apps", "platform"]),
    ],
)
def test_a_root_follows_the_one_that_creates_what_it_refers_to(user, made, order, tmp_path):
    assert roots.checked(tmp_path, apps=user + namespace(), platform=made)["order"] == order
    assert json.loads(run(tmp_path, "fix", "--format", "json").stdout)["order"] == order
