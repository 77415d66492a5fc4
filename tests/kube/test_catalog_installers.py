"""Cloud resources, registry modules and custom resources."""

import pytest

from tfk8s_doctor.kube.catalog import Catalog
from tfk8s_doctor.kube.catalog.conditions import value_at
from tfk8s_doctor.lang.types import DYNAMIC, STRING, list_of
from tfk8s_doctor.lang.values import NULL, Map, Opaque, Seq, from_python, joined

CATALOG = Catalog()
OPAQUE = Opaque("var.x", ())
EKS = "terraform-aws-modules/eks/aws"
GKE = "terraform-google-modules/kubernetes-engine/google"
ADDONS = "aws-ia/eks-blueprints-addons/aws"


def value(data):
    if isinstance(data, dict):
        return Map({key: value(item) for key, item in data.items()})
    if isinstance(data, list):
        return Seq(tuple(map(value, data)))
    return data if isinstance(data, Opaque) else from_python(data)


def arguments(**settings):
    return lambda *path: value_at(value(settings), path) or NULL


def named(installations):
    return {item.custom_kind.kind or item.custom_kind.group: item for item in installations}


def of_module(source, **inputs):
    return named(CATALOG.module(source).installations(arguments(**inputs)))


SETTINGS = [
    ("aws_eks_cluster", {"compute_config": {"enabled": True}}, "NodePool"),
    ("aws_eks_addon", {"addon_name": "adot"}, "OpenTelemetryCollector"),
    ("aws_eks_addon", {"addon_name": "snapshot-controller"}, "VolumeSnapshotClass"),
    (
        "google_container_cluster",
        {"gateway_api_config": {"channel": "CHANNEL_STANDARD"}},
        "HTTPRoute",
    ),
    (
        "google_container_cluster",
        {"addons_config": {"config_connector_config": {"enabled": True}}},
        "iam.cnrm.cloud.google.com",
    ),
    ("azurerm_kubernetes_cluster", {"key_vault_secrets_provider": {}}, "SecretProviderClass"),
    ("azurerm_kubernetes_cluster", {"service_mesh_profile": {"mode": "Istio"}}, "VirtualService"),
    ("flux_bootstrap_git", {"components_extra": ["image-reflector-controller"]}, "ImagePolicy"),
]


@pytest.mark.parametrize(("resource_type", "settings", "kind"), SETTINGS)
def test_a_setting_brings_crds(resource_type, settings, kind):
    assert resource_type in CATALOG.installing_resource_types
    assert named(CATALOG.resource(resource_type, arguments(**settings)))[kind].certain
    assert kind not in named(CATALOG.resource(resource_type, arguments()))
    hidden = arguments(**dict.fromkeys(settings, OPAQUE))
    assert not named(CATALOG.resource(resource_type, hidden))[kind].certain


def test_crds_that_come_with_no_setting():
    assert "BackendConfig" in named(CATALOG.resource("google_container_cluster", arguments()))
    assert "HelmRelease" in named(CATALOG.resource("flux_bootstrap_git", arguments()))
    assert CATALOG.resource("aws_iam_role", arguments()) == []


def test_an_empty_list_of_blocks_is_no_block():
    found = CATALOG.resource("azurerm_kubernetes_cluster", arguments(key_vault_secrets_provider=[]))
    assert "SecretProviderClass" not in named(found)


@pytest.mark.parametrize(
    ("resource_type", "attribute", "sensitive"),
    [
        ("aws_eks_cluster", "endpoint", False),
        ("google_container_cluster", "master_auth", False),
        ("azurerm_kubernetes_cluster", "kube_config", True),
        ("digitalocean_kubernetes_cluster", "kube_config", True),
        ("kind_cluster", "endpoint", False),
        ("k3d_cluster", "credentials", True),
        ("talos_cluster_kubeconfig", "kubeconfig_raw", True),
    ],
)
def test_clusters(resource_type, attribute, sensitive):
    assert CATALOG.is_cluster(resource_type)
    assert CATALOG.computed(resource_type, attribute) in (STRING, DYNAMIC)
    assert CATALOG.sensitive(resource_type, attribute) == sensitive
    assert CATALOG.computed(resource_type, "name") is None


def test_identities():
    assert not CATALOG.is_cluster("aws_iam_role")
    assert CATALOG.computed("azurerm_user_assigned_identity", "client_id") == STRING
    assert CATALOG.computed("aws_anything", "arn") == CATALOG.computed("other", "id") == STRING
    assert CATALOG.computed("google_dns_managed_zone", "name_servers") == list_of(STRING)


def test_a_service_accounts_email_is_known_at_plan():
    assert CATALOG.planned("google_service_account", "email")
    assert CATALOG.computed("google_service_account", "email") is None
    assert not CATALOG.planned("google_service_account", "unique_id")


@pytest.mark.parametrize(
    "source",
    [
        EKS,
        f"registry.terraform.io/{EKS}",
        "github.com/terraform-aws-modules/terraform-aws-eks",
        "git::https://github.com/terraform-aws-modules/terraform-aws-eks.git?ref=v20.0.0",
        "git@github.com:terraform-aws-modules/terraform-aws-eks.git",
        "Azure/aks/azurerm",
        f"{GKE}//modules/private-cluster/",
    ],
)
def test_ways_to_name_a_cluster_module(source):
    assert CATALOG.module(source).creates_cluster


def test_other_modules():
    assert not CATALOG.module(f"{EKS}//modules/karpenter").creates_cluster
    for source in (
        "./eks",
        "someone/eks/aws",
        f"{EKS}//modules/unlisted",
        f"example.com/{EKS}",
        "",
    ):
        assert CATALOG.module(source) is None


def test_module_outputs():
    eks = CATALOG.module(EKS)
    assert eks.output("cluster_endpoint").computed
    assert not eks.output("cluster_name").computed
    assert eks.output("no_such_output") is None
    assert CATALOG.module(GKE).output("name").computed
    assert CATALOG.module(GKE).output("ca_certificate").sensitive


@pytest.mark.parametrize("name", ["name", "cluster_name"])
def test_an_output_follows_an_input_that_was_renamed(name):
    output = CATALOG.module(EKS).output("cluster_name", arguments(**{name: "prod"}))
    assert output.same_as_input == name


@pytest.mark.parametrize(("create", "expected"), [(None, True), (False, False), (OPAQUE, None)])
def test_a_module_can_be_switched_off(create, expected):
    inputs = {"create": create, "cluster_compute_config": {"enabled": True}}
    assert CATALOG.module(EKS).switch(arguments(**inputs)) is expected
    pool = of_module(EKS, **inputs).get("NodePool")
    assert (pool and pool.certain) is {True: True, False: None, None: False}[expected]


def test_an_addon_is_named_by_a_key():
    assert "Instrumentation" in of_module(EKS, addons={"adot": {}})
    assert "Instrumentation" not in of_module(EKS, addons={"coredns": {}})


def test_blueprints_addons():
    assert of_module(ADDONS) == {}
    assert of_module(ADDONS, enable_cert_manager=True)["ClusterIssuer"].certain
    assert of_module(ADDONS, enable_karpenter=True, create_kubernetes_resources=False) == {}
    old = of_module(ADDONS, enable_karpenter=True, karpenter={"chart_version": "v0.31.0"})
    assert "Provisioner" in old
    assert "NodePool" not in old
    assert of_module(ADDONS, enable_karpenter=True, karpenter={"skip_crds": True}) == {}


@pytest.mark.parametrize(
    ("inputs", "certain"),
    [
        ({}, None),
        ({"set": [{"name": "crds.enabled", "value": "true"}]}, True),
        ({"values": ["crds:\n  enabled: true\n"]}, True),
        ({"values": ["installCRDs: true"], "set": [{"name": "installCRDs", "value": False}]}, None),
        ({"values": OPAQUE}, False),
        ({"set": OPAQUE}, False),
        ({"values": ["installCRDs: true"], "create_release": False}, None),
    ],
)
def test_a_module_that_wraps_any_release(inputs, certain):
    found = of_module("aws-ia/eks-blueprints-addon/aws", chart="cert-manager", **inputs)
    assert (found["Issuer"].certain if found else None) is certain


def created(group, kind, **manifest):
    found = CATALOG.created_by(group, kind, value(manifest))
    assert all(item.delayed for item in found)
    return {name: item.custom_kind for name, item in named(found).items()}


def test_a_constraint_template_defines_a_constraint():
    spec = {"crd": {"spec": {"names": {"kind": "RequiredLabels"}}}}
    kind = created("templates.gatekeeper.sh", "ConstraintTemplate", spec=spec)["RequiredLabels"]
    assert (kind.group, kind.namespaced) == ("constraints.gatekeeper.sh", False)
    assert created("templates.gatekeeper.sh", "ConstraintTemplate", spec=OPAQUE) == {}


@pytest.mark.parametrize(("version", "namespaced"), [("v1", False), ("v2", True)])
def test_a_composite_definition_defines_a_composite_and_a_claim(version, namespaced):
    group = "apiextensions.crossplane.io"
    spec = {"group": "example.org", "names": {"kind": "XDb"}, "claimNames": {"kind": "Db"}}
    found = created(
        group, "CompositeResourceDefinition", apiVersion=f"{group}/{version}", spec=spec
    )
    assert (found["XDb"].namespaced, found["Db"].namespaced) == (namespaced, True)


@pytest.mark.parametrize("version", ["v1.0.0", OPAQUE])
def test_a_crossplane_provider_brings_its_groups(version):
    package = joined(["xpkg.upbound.io/upbound/provider-aws-s3:", version])
    spec = {"package": package if isinstance(package, Opaque) else package.text}
    found = created("pkg.crossplane.io", "Provider", spec=spec)
    assert {"s3.aws.upbound.io", "aws.upbound.io"} <= set(found)
    assert "gcp.upbound.io" not in found


def test_other_custom_resources():
    assert created("pkg.crossplane.io", "Provider", spec={"package": OPAQUE}) == {}
    assert "ScaledObject" in created("operators.coreos.com", "Subscription", spec={"name": "keda"})
    assert "projectcalico.org" in created("operator.tigera.io", "APIServer")
    assert created("example.com", "Widget") == {}
