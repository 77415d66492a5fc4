"""What the catalog knows by version and by switch, as a check sees it."""

import pytest

from tests.builders import manifest, namespace, verdicts

SAME_PLAN, NOT_SERVED = "crd-created-in-same-plan", "kind-not-served"


def release(chart, version, rest=""):
    body = f'name = "op"\nchart = "a/{chart}"\nversion = {version}\n{rest}'
    return f'resource "helm_release" "op" {{\n{body}\n}}\n'


def rules(folder, text):
    return [(severity, rule) for severity, rule, _ in verdicts(folder, 'variable "v" {}\n' + text)]


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        ('"0.37.0"', [("error", SAME_PLAN)]),
        ('"1.5.0"', [("error", NOT_SERVED)]),
        ('"~1.5"', [("error", NOT_SERVED)]),
        ('"99.0.0"', [("error", SAME_PLAN), ("warning", NOT_SERVED)]),
    ],
)
def test_a_release_serves_the_api_versions_of_its_chart(tmp_path, version, expected):
    spec = "spec = var.v"
    pool = manifest("pool", "NodePool", "karpenter.sh/v1beta1", namespace=None, rest=spec)
    found = rules(tmp_path, release("karpenter", version) + pool)
    assert [one for one in found if one[1] != "helm-version-not-exact"] == expected


@pytest.mark.parametrize(("switch", "rule"), [("false", NOT_SERVED), ("true", SAME_PLAN)])
def test_a_switch_may_serve_an_old_version(tmp_path, switch, rule):
    setting = f'set = [{{ name = "crds.unsafeServeV1Beta1", value = "{switch}" }}]'
    secret = manifest("a", "ExternalSecret", "external-secrets.io/v1beta1")
    assert rules(tmp_path, release("external-secrets", '"0.20.1"', setting) + secret) == [
        ("error", rule)
    ]


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        ('"1.9.0"', [("error", SAME_PLAN)]),
        ('"~> 1.9.0"', [("error", SAME_PLAN)]),
        ('"~> 1.9"', [("warning", NOT_SERVED)]),
        ("var.v", [("warning", SAME_PLAN), ("warning", NOT_SERVED)]),
    ],
)
def test_a_modules_version_decides_its_charts(tmp_path, version, expected):
    source = 'source = "aws-ia/eks-blueprints-addons/aws"'
    call = f'module "a" {{\n{source}\nversion = {version}\nenable_karpenter = true\n}}\n'
    old = manifest("old", "Provisioner", "karpenter.sh/v1alpha5", namespace=None)
    assert rules(tmp_path, call + old) == expected


@pytest.mark.parametrize(
    ("switch", "severities"), [("true", ["error"]), ("false", []), ("var.v", ["warning"])]
)
def test_a_switch_makes_an_output_null(tmp_path, switch, severities):
    source = 'source = "terraform-aws-modules/eks/aws"'
    call = f'module "eks" {{\n{source}\ncreate_kms_key = {switch}\n}}\n'
    user = namespace(meta="count = module.eks.kms_key_arn == null ? 0 : 1")
    assert [severity for severity, _ in rules(tmp_path, call + user)] == severities


@pytest.mark.parametrize(
    ("version", "kind", "is_noted"),
    [
        ("cert-manager.io/v1", "Certificate", False),
        ("serving.knative.dev/v1", "Service", False),
        ("shop.example.com/v1", "Widget", True),
    ],
)
def test_nothing_is_said_of_a_group_that_has_schemas(tmp_path, version, kind, is_noted):
    user = manifest(
        "a",
        kind,
        version,
        rest="spec = var.v",
        namespace="kubernetes_namespace_v1.shop.metadata[0].name",
    )
    assert rules(tmp_path, namespace() + user) == [("note", "namespace-needed-at-plan")] * is_noted


@pytest.mark.parametrize("source", ['chart = "cert-manager"', 'path = "apps"'])
@pytest.mark.parametrize(
    ("version", "kind", "may_install"),
    [("cert-manager.io/v1", "Issuer", True), ("argoproj.io/v1alpha1", "AppProject", False)],
)
def test_an_argo_application_installs_any_crd_but_its_own(
    tmp_path, source, version, kind, may_install
):
    spec = f'spec {{\nsource {{\nrepo_url = "https://charts.jetstack.io"\n{source}\n}}\n}}'
    user = manifest(
        "a", kind, version, rest="spec = var.v", meta="depends_on = [argocd_application.a]"
    )
    text = f'resource "argocd_application" "a" {{\n{spec}\n}}\n{user}'
    assert rules(tmp_path, text) == [("warning", SAME_PLAN)] * may_install
