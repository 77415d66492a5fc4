import json

import pytest

from tfk8s_doctor.kube.providers.schemas import DATA, PROVIDERS, attribute, knows, names
from tfk8s_doctor.lang.types import DYNAMIC, STRING, map_of
from tfk8s_doctor.lang.values import String


def facts(path):
    return attribute(*path.split("."))


@pytest.mark.parametrize(
    ("path", "when_unset", "default"),
    [
        ("kubernetes_namespace.id", "computed", None),
        ("kubernetes_namespace_v1.metadata.uid", "computed", None),
        ("kubernetes_config_map.metadata.namespace", "default", String("default")),
        ("helm_release.namespace", "default", String("default")),
        ("helm_release.status", "default", String("deployed")),
        ("helm_release.metadata", "computed", None),
        ("helm_release.version", "unsure", None),
        ("kubectl_manifest.name", "unsure", None),
        ("kubernetes_manifest.object", "unsure", None),
        ("random_id.prefix", "null", None),
        ("terraform_data.output", "computed", None),
    ],
)
def test_unset_attributes(path, when_unset, default):
    assert (facts(path).when_unset, facts(path).default) == (when_unset, default)


@pytest.mark.parametrize(
    ("path", "replaces"),
    [
        ("kubernetes_config_map_v1.metadata.name", True),
        ("kubernetes_config_map_v1.metadata.namespace", True),
        ("kubernetes_config_map_v1.data", False),
        ("null_resource.triggers", True),
        ("random_id.keepers", True),
        ("terraform_data.input", False),
        ("kubernetes_manifest.manifest", None),
    ],
)
def test_replacement(path, replaces):
    assert facts(path).forces_replacement is replaces


def test_updates_in_place():
    assert facts("terraform_data.id").stable_on_update is True
    assert facts("terraform_data.output").stable_on_update is False


def test_types_and_secrets():
    assert facts("random_password.result").sensitive
    assert not facts("random_string.result").sensitive
    assert facts("kubernetes_secret.data").type == map_of(STRING)
    assert facts("kubernetes_service.status.load_balancer.ingress.ip").type == STRING
    metadata = facts("kubernetes_secret.metadata")
    assert metadata.block
    assert dict(metadata.type.element.attributes)["name"] == STRING


def test_a_type_that_differs_between_versions_is_dynamic():
    assert facts("helm_release.metadata").type == DYNAMIC
    assert "revision" in names("helm_release", "metadata")


def test_what_is_not_on_record():
    assert not any(map(knows, ["aws_vpc", "random_thing", "", "../helm_release"]))
    assert facts("random_id.nothing.here") is None
    assert names("kubernetes_deployment", "spec", "template", "spec") == ()


@pytest.mark.parametrize("provider", PROVIDERS)
def test_every_entry_loads(provider):
    data = json.loads((DATA / f"{provider}.json").read_text())
    for resource in [*data["resources"], *data["aliases"]]:
        assert names(resource)
        assert all(attribute(resource, name) for name in names(resource))
