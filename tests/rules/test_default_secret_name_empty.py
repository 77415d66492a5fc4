from tests.builders import state_entry, verdicts
from tfk8s_doctor.kube.views.assumed import AssumedCluster

RULE, ACCOUNT = "default-secret-name-empty", "kubernetes_service_account_v1.a"
DECLARED = 'resource "kubernetes_service_account_v1" "a" {\n metadata {\n name = "a"\n }\n}\n'
NAME = f"{ACCOUNT}.default_secret_name"
READ = DECLARED + f'data "kubernetes_secret_v1" "t" {{\n metadata {{\n name = {NAME}\n }}\n}}\n'


def test_it_fails_as_the_name_of_a_secret(tmp_path):
    assert verdicts(tmp_path, READ) == [("error", RULE, "data.kubernetes_secret_v1.t")]


def test_elsewhere_it_is_silently_empty(tmp_path):
    text = DECLARED + f'output "o" {{\n value = {NAME}\n}}\n'
    assert verdicts(tmp_path, text) == [("warning", RULE, "output.o")]


def test_an_old_account_or_an_old_cluster_has_one(tmp_path):
    attributes = {"metadata": [{"name": "a"}], "default_secret_name": "a-token-x"}
    assert verdicts(tmp_path, READ, state=[state_entry(ACCOUNT, attributes)]) == []
    assert verdicts(tmp_path, READ, cluster=AssumedCluster("1.23")) == []
