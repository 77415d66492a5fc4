import pytest

from tests.builders import findings_of, manifest, namespace, release, verdicts
from tests.editing import edited
from tests.repositories import Repository

HOST = 'host = "https://cluster.example.com"\n'
PEM = 'cluster_ca_certificate = "-----BEGIN CERTIFICATE-----"\n'
BASE64 = 'cluster_ca_certificate = "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t"\n'
ALPHA = 'exec {\n api_version = "client.authentication.k8s.io/v1alpha1"\n command = "x"\n}'
EKS = "cluster_ca_certificate = data.aws_eks_cluster.a.certificate_authority[0].data"
CLOUD = 'data "aws_eks_cluster" "a" {}\ndata "google_container_cluster" "a" {}\n'


def kubernetes(settings):
    return f'{CLOUD}provider "kubernetes" {{\n{settings}\n}}\n'


def severities(folder, text, **world):
    found = verdicts(folder, text, **world)
    assert {rule for _, rule, _ in found} <= {"provider-setting-invalid"}
    return [severity for severity, _, _ in found]


@pytest.mark.parametrize(
    ("settings", "manifests", "typed"),
    [
        ('host = "10.0.0.1:6443"\n' + PEM, ["error"], []),
        ('host = "cluster.example.com:6443"\n' + PEM, [], []),
        ('host = "10.0.0.1"\ninsecure = true', ["error"], ["warning"]),
        ('host = "localhost:8001"', [], []),
        ("host = data.google_container_cluster.a.endpoint\n" + PEM, ["warning"], []),
        (HOST + BASE64, ["error"], ["error"]),
        (HOST + EKS, ["warning"], ["warning"]),
        (HOST + ALPHA, ["error"], ["error"]),
        (HOST + ALPHA.replace("alpha", "beta"), [], []),
        ('config_path = "./kubeconfig"', ["warning"], ["warning"]),
        ('config_paths = ["./kubeconfig", "~/.kube/config"]', [], []),
        ('config_path = "main.tf"', [], []),
    ],
)
def test_settings(settings, manifests, typed, tmp_path):
    assert severities(tmp_path, kubernetes(settings) + manifest("a")) == manifests
    assert severities(tmp_path, kubernetes(settings) + namespace()) == typed


def test_helm_takes_insecure_for_a_sign_of_https(tmp_path):
    text = 'provider "helm" {\n kubernetes = { host = "10.0.0.1", insecure = true }\n}' + release()
    assert severities(tmp_path, text) == []


@pytest.mark.parametrize(("pin", "expected"), [("2.16.1", []), (">= 2.0", ["warning"])])
def test_an_old_provider_has_the_alpha_api(pin, expected, tmp_path):
    text = kubernetes(f'version = "{pin}"\n{HOST}{ALPHA}') + namespace()
    assert severities(tmp_path, text) == expected


@pytest.mark.parametrize(
    "settings",
    [
        'host = "10.0.0.1"',
        "host = data.google_container_cluster.a.endpoint",
        HOST + BASE64,
        HOST + EKS,
        HOST + ALPHA,
    ],
)
def test_the_edit_mends_it(settings, tmp_path):
    findings = findings_of(tmp_path, kubernetes(settings) + manifest("a"))
    assert verdicts(tmp_path, edited(findings)) == []


def test_a_root_in_production_gets_its_kubeconfig_from_somewhere(tmp_path):
    text = kubernetes('config_path = "./kubeconfig"') + namespace()
    assert severities(tmp_path, text, state_unseen=True) == []


@pytest.mark.parametrize(("ignored", "expected"), [(".kube/", []), ("other", ["warning"])])
def test_a_kubeconfig_that_git_ignores_is_absent_on_purpose(ignored, expected, tmp_path):
    Repository(tmp_path).commit({".gitignore": ignored})
    assert (
        severities(tmp_path, kubernetes('config_path = ".kube/config"') + namespace()) == expected
    )


def test_a_module_that_we_cannot_read_may_write_the_kubeconfig(tmp_path):
    text = kubernetes('config_path = "./kubeconfig"') + 'module "c" {\nsource = "a/b/c"\n}\n'
    wait = "depends_on = [module.c]"
    assert severities(tmp_path, text + namespace(meta=wait)) == []
    assert severities(tmp_path, text + namespace()) == ["warning"]
    assert severities(tmp_path, text + manifest("a", meta=wait)) == ["warning"]
