import pytest

from tests.builders import namespace
from tests.teardowns import too_early

RULE = "credentials-destroyed-first"
SHOP = "kubernetes_namespace_v1.shop"
CLUSTER = 'resource "aws_eks_cluster" "main" { name = "main" }\n'
ENTRY = """
data "aws_caller_identity" "me" {}
resource "aws_eks_access_entry" "a" {
  cluster_name  = aws_eks_cluster.main.name
  principal_arn = %s
}
"""
BY_REFERENCE = "host = aws_eks_cluster.main.endpoint"
ACCOUNT = """
provider "kubernetes" {
  alias       = "admin"
  config_path = "~/.kube/config"
}
resource "kubernetes_token_request_v1" "ci" {
  provider = kubernetes.admin
  metadata { name = "ci" }
}
resource "kubernetes_cluster_role_binding_v1" "ci" {
  provider = kubernetes.admin
  metadata { name = "ci" }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = "cluster-admin"
  }
  subject {
    kind      = "ServiceAccount"
    name      = "%s"
    namespace = "default"
  }
}
"""


def needed(folder, settings, text, meta=""):
    text += f'provider "kubernetes" {{\n{settings}\n}}\n' + namespace(meta=meta)
    found = too_early(folder, text)
    assert all(one[:3] == ("warning", RULE, SHOP) for one in found)
    return [one[3] for one in found]


def test_the_callers_access_entry(tmp_path):
    text = CLUSTER + ENTRY % "data.aws_caller_identity.me.arn"
    assert needed(tmp_path, BY_REFERENCE, text) == ["aws_eks_access_entry.a"]
    assert needed(tmp_path, BY_REFERENCE, text, "depends_on = [aws_eks_access_entry.a]") == []
    through_provider = f"{BY_REFERENCE}\ntoken = aws_eks_access_entry.a.id"
    assert needed(tmp_path, through_provider, text) == []


@pytest.mark.parametrize(
    "role", ['"arn:ci"', '"arn:aws:iam::${data.aws_caller_identity.me.account_id}:role/ci"']
)
def test_another_principals_counts_only_if_the_provider_logs_in_as_it(tmp_path, role):
    text = CLUSTER + ENTRY % role
    assert needed(tmp_path, BY_REFERENCE, text) == []
    login = f'{BY_REFERENCE}\nexec {{\ncommand = "aws"\nargs = ["--role-arn", {role}]\n}}'
    assert needed(tmp_path, login, text) == ["aws_eks_access_entry.a"]


def test_an_entry_of_another_cluster(tmp_path):
    text = CLUSTER + CLUSTER.replace("main", "other") + ENTRY % "data.aws_caller_identity.me.arn"
    assert needed(tmp_path, "host = aws_eks_cluster.other.endpoint", text) == []


@pytest.mark.parametrize(("name", "count"), [("main", 1), ("other", 0)])
@pytest.mark.parametrize(
    "settings", ["host = data.aws_eks_cluster.it.endpoint", 'config_context = "arn:cluster/NAME"']
)
def test_a_cluster_that_is_found_by_name(tmp_path, settings, name, count):
    text = CLUSTER + f'data "aws_eks_cluster" "it" {{ name = "{name}" }}\n'
    assert (
        needed(tmp_path, settings.replace("NAME", name), text) == ["aws_eks_cluster.main"] * count
    )


def test_a_kubeconfig_that_is_named_by_its_path(tmp_path):
    text = 'resource "local_file" "config" { filename = "kubeconfig" }\n'
    assert needed(tmp_path, 'config_path = "kubeconfig"', text) == ["local_file.config"]
    assert needed(tmp_path, "config_path = local_file.config.filename", text) == []


def test_the_binding_of_the_providers_service_account(tmp_path):
    settings = 'host = "https://a"\ntoken = kubernetes_token_request_v1.ci.token'
    assert needed(tmp_path, settings, ACCOUNT % "ci") == ["kubernetes_cluster_role_binding_v1.ci"]
    assert needed(tmp_path, settings, ACCOUNT % "other") == []


@pytest.mark.parametrize(("role", "count"), [("container.admin", 1), ("storage.admin", 0)])
def test_the_callers_role_in_a_project(tmp_path, role, count):
    text = f"""
    data "google_client_openid_userinfo" "me" {{}}
    resource "google_project_iam_member" "me" {{
      role   = "roles/{role}"
      member = "user:${{data.google_client_openid_userinfo.me.email}}"
    }}
    """
    assert len(needed(tmp_path, 'host = "https://a"', text)) == count
