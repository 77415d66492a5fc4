import pytest

from tests.builders import (
    findings_of,
    manifest,
    namespace,
    namespace_entry,
    release,
    state_entry,
    verdicts,
)
from tests.changes import findings_since

UNKNOWN = "provider-unknown-at-plan"


def provider(body, name="kubernetes"):
    return f'provider "{name}" {{\n{body}\n}}\n'


CLUSTER = 'resource "aws_eks_cluster" "c" {\nname = "c"\n}\n'
SETTINGS = "kubernetes_manifest.settings"


def test_a_registry_module_is_judged_without_init(tmp_path):
    text = 'module "eks" {\nsource = "terraform-aws-modules/eks/aws"\n}\n'
    text += provider("host = module.eks.cluster_endpoint") + manifest("settings")
    (finding,) = findings_of(tmp_path, text)
    assert (finding.severity, finding.rule, tuple(map(str, finding.apply_first))) == (
        "error",
        UNKNOWN,
        ("module.eks",),
    )


def test_a_data_source_of_a_new_cluster_leaves_the_provider_unknown(tmp_path):
    text = 'data "aws_eks_cluster" "c" {\nname = @\n}\n' + provider(
        "host = data.aws_eks_cluster.c.endpoint"
    )
    text = CLUSTER + text + manifest("settings")
    (finding,) = findings_of(tmp_path, text.replace("@", "aws_eks_cluster.c.name"))
    assert (finding.severity, tuple(map(str, finding.apply_first))) == (
        "error",
        ("aws_eks_cluster.c",),
    )
    assert verdicts(tmp_path, text.replace("@", '"older"')) == []


def test_a_kube_variable_may_stand_in_for_an_unknown_host(tmp_path):
    text = CLUSTER + provider("host = aws_eks_cluster.c.endpoint") + manifest("settings")
    found = verdicts(tmp_path, text, environment={"KUBE_CONFIG_PATH": "x"})
    assert found == [("warning", UNKNOWN, SETTINGS)]


def test_a_kubeconfig_that_the_run_writes_matters_until_it_is_there(tmp_path):
    text = 'resource "local_file" "k" {\nfilename = "kubeconfig"\ncontent = "x"\n}\n'
    text += provider("config_path = local_file.k.filename") + manifest("settings")
    assert verdicts(tmp_path, text) == [("error", UNKNOWN, SETTINGS)]
    assert verdicts(tmp_path, text, files={"kubeconfig": "x"}) == []


def test_replacing_the_cluster_stops_the_refresh_of_typed_resources(tmp_path):
    text = CLUSTER + provider("host = aws_eks_cluster.c.endpoint") + namespace()

    def with_cluster(tainted):
        cluster = state_entry(
            "aws_eks_cluster.c", {"name": "c", "endpoint": "https://x"}, tainted=tainted
        )
        return verdicts(tmp_path, text, state=[cluster, namespace_entry()])

    assert with_cluster(tainted=False) == []
    assert with_cluster(tainted=True) == [("error", UNKNOWN, "kubernetes_namespace_v1.shop")]


BUMPED = 'resource "aws_eks_cluster" "main" {\n  name = "main"\n  version = "«1.33|1.34»"\n}\n'
BUMPED_MODULE = """
module "eks" {
  source             = "terraform-aws-modules/eks/aws"
  kubernetes_version = "«1.33|1.34»"
}
"""
LOGIN = """
data "aws_eks_cluster_auth" "main" {
  SOURCE
}
provider "kubernetes" {
  host  = "https://example.com"
  token = data.aws_eks_cluster_auth.main.token
}
provider "helm" {
  kubernetes = { host = "https://example.com", token = data.aws_eks_cluster_auth.main.token }
}
"""


@pytest.mark.parametrize(
    ("cluster", "source", "is_deferred"),
    [
        (BUMPED, "name = aws_eks_cluster.main.name", True),
        (BUMPED, 'name = "main"', False),
        (BUMPED_MODULE, "depends_on = [module.eks]", True),
        (BUMPED_MODULE, "name = module.eks.cluster_name", False),
    ],
)
def test_a_version_bump_defers_the_token(cluster, source, is_deferred, tmp_path):
    text = cluster + LOGIN.replace("SOURCE", source) + namespace() + release()
    found = {(f.severity, f.phase, f.address.resource_type) for f in findings_since(tmp_path, text)}
    both = {("error", "plan", "kubernetes_namespace_v1"), ("error", "apply", "helm_release")}
    assert found == (both if is_deferred else set())


@pytest.mark.parametrize(
    ("login", "severity"), [("", "error"), ('exec { command = "a" }', "warning")]
)
def test_a_host_is_unknown_only_if_its_cluster_is_replaced(login, severity, tmp_path):
    text = 'resource "aws_eks_cluster" "main" {\nvpc_config { subnet_ids = ["«a|b»"] }\n}\n'
    text += 'data "aws_eks_cluster_auth" "main" {\nname = aws_eks_cluster.main.name\n}\n'
    settings = "host = aws_eks_cluster.main.endpoint\ntoken = data.aws_eks_cluster_auth.main.token"
    (finding,) = findings_since(tmp_path, text + provider(f"{settings}\n{login}") + namespace())
    assert (finding.severity, finding.rule) == (severity, UNKNOWN)
