import random

import pytest

from tfk8s_doctor.inventory.appliers import applier_of
from tfk8s_doctor.inventory.appliers.applier import ImportedObject
from tfk8s_doctor.kube.objects import HELM_RELEASE, NAMESPACE, GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.providers.typed import TYPED_KINDS

WEB = ObjectRef(GroupVersionKind("apps", "v1", "Deployment"), "shop", "web")
SHOP = ObjectRef(NAMESPACE, None, "shop")
TYPES = ["kubernetes_manifest", "kubectl_manifest", "helm_release", *TYPED_KINDS]


@pytest.mark.parametrize(
    ("resource_type", "ref", "text"),
    [
        ("kubernetes_manifest", WEB, "apiVersion=apps/v1,kind=Deployment,namespace=shop,name=web"),
        ("kubernetes_manifest", SHOP, "apiVersion=v1,kind=Namespace,name=shop"),
        ("kubectl_manifest", WEB, "apps/v1//Deployment//web//shop"),
        ("kubectl_manifest", SHOP, "v1//Namespace//shop"),
        ("kubernetes_deployment_v1", WEB, "shop/web"),
        ("kubernetes_deployment", WEB._replace(namespace=None), "default/web"),
        ("kubernetes_namespace", SHOP, "shop"),
        ("helm_release", ObjectRef(HELM_RELEASE, "shop", "web"), "shop/web"),
    ],
)
def test_ids(resource_type, ref, text):
    assert applier_of(resource_type).import_id(ref) == text


@pytest.mark.parametrize(
    ("resource_type", "text"),
    [
        ("kubernetes_manifest", "apiVersion=v1, kind=Namespace, name=shop"),
        ("kubernetes_manifest", "apiVersion=v1,kind=Namespace"),
        ("kubernetes_manifest", "shop/web"),
        ("kubectl_manifest", "v1/Namespace/shop"),
        ("kubernetes_config_map", "settings"),
        ("kubernetes_namespace", "default/shop"),
        ("helm_release", "web"),
    ],
)
def test_ids_that_name_nothing(resource_type, text):
    assert applier_of(resource_type).parse_import_id(text) is None


def test_keys_come_in_any_order_and_the_namespace_defaults():
    found = applier_of("kubernetes_manifest").parse_import_id(
        "name=web,kind=Deployment,apiVersion=apps/v2"
    )
    assert found == ImportedObject("apps/v2", "Deployment", None, "web")
    assert found.names(WEB._replace(namespace="default"))
    assert not found.names(WEB)


def test_objects_that_cannot_be_imported():
    assert not applier_of("kubernetes_manifest").import_id(WEB._replace(name="a=b"))
    assert not applier_of("kubernetes_endpoint_slice_v1").import_id(WEB)


def test_ids_round_trip():
    chance = random.Random(5)
    for resource_type in [name for name in TYPES if "endpoint_slice" not in name] * 10:
        name, namespace = ("".join(chance.choices("ab9-.:é", k=6)) for _ in range(2))
        typed = TYPED_KINDS.get(resource_type)
        namespaced = typed.namespaced if typed else True
        ref = ObjectRef(typed.gvk if typed else WEB.gvk, namespace if namespaced else None, name)
        found = applier_of(resource_type).parse_import_id(applier_of(resource_type).import_id(ref))
        assert (found.namespace, found.name) == (ref.namespace, name)
        assert not found.names(ref._replace(name=name + "x"))


def test_whatever_parses_is_written_back_as_the_same_object():
    chance = random.Random(7)
    words = [
        "apiVersion=v1,",
        "kind=K,",
        "name=",
        "namespace=",
        "/",
        "//",
        ",",
        "=",
        "a",
        "\n",
        "b",
    ]
    parsed = 0
    for _ in range(20_000):
        resource_type = chance.choice(TYPES[:4])
        text = "".join(chance.choices(words, k=chance.randint(0, 7)))
        if found := applier_of(resource_type).parse_import_id(text):
            parsed += 1
            gvk = GroupVersionKind.of(found.api_version or "v1", found.kind or "K")
            ref = ObjectRef(gvk, found.namespace, found.name)
            assert (
                applier_of(resource_type)
                .parse_import_id(applier_of(resource_type).import_id(ref))
                .names(ref)
            ), text
    assert parsed > 1000
