from tests.builders import RANDOM, findings_of, inventory_of, manifest, namespace, state_entry
from tests.rules.answering import Answering
from tfk8s_doctor.analysis.preparation import prepare
from tfk8s_doctor.kube.views.admission import Rejected
from tfk8s_doctor.rules.shared.unchecked import unchecked

SECRET = """
resource "kubernetes_secret_v1" "it" {
  metadata {
    name = "login"
  }
  data = { password = "hunter2-very-secret", token = random_id.r.hex }
}
"""
SETTINGS = """
resource "kubernetes_config_map_v1" "it" {
  metadata {
    name = "settings"
  }
  data = { mode = "fast", retries = 3 }
}
"""


def verdicts(folder, text, message, by="admission"):
    cluster = Answering(rejects={"a": Rejected(by, message)})
    return [(one.rule, one.severity) for one in findings_of(folder, text, cluster=cluster)]


def skipped(folder, text, cluster, **world):
    inventory = inventory_of(folder, text, cluster=cluster, **world)
    prepare(inventory)
    return [item.reason for item in unchecked(inventory)]


def test_a_denial_is_an_error_unless_the_run_changes_who_denies(tmp_path):
    said = 'configmaps "a" is forbidden: exceeded quota: small'
    assert verdicts(tmp_path, manifest("a"), said) == [("admission-denied", "error")]
    quota = manifest("quota", "ResourceQuota", name='"small"')
    assert verdicts(tmp_path, manifest("a") + quota, said) == [("admission-denied", "warning")]


def test_an_object_may_wait_for_another_of_the_run(tmp_path):
    said = 'pods "a" is forbidden: serviceaccount "robot" not found'
    account = manifest("account", "ServiceAccount", name='"robot"')
    assert verdicts(tmp_path, manifest("a"), said) == [("admission-denied", "error")]
    assert verdicts(tmp_path, manifest("a") + account, said) == []


def test_a_name_that_is_hidden_in_the_message_is_still_waited_for(tmp_path):
    said = 'denied the request: account "{}" not found'.format
    cluster = Answering(rejects={"a": Rejected("admission", said("(hidden)"), said("robot-7x"))})
    account = manifest("account", "ServiceAccount", name='"robot-7x"')
    assert findings_of(tmp_path, manifest("a") + account, cluster=cluster) == []


def test_a_refusal_is_reported_once(tmp_path):
    invalid = [("object-invalid", "error")]
    assert verdicts(tmp_path, manifest("a"), "is invalid", "validation") == invalid
    text = manifest("a", rest='data = { "a/b" = "c" }')
    assert verdicts(tmp_path, text, "is invalid", "validation") == invalid


def test_what_the_provider_drops_and_converts_is_sent_so(tmp_path):
    rest = 'spec = { ports = [{ port = "80", targetPort = "81", nme = "a" }], type = null }'
    cluster = Answering()
    assert skipped(tmp_path, manifest("a", "Service", rest=rest), cluster) == []
    method, body = cluster.sent["a"]
    assert (method, body["spec"]) == ("apply", {"ports": [{"port": 80, "targetPort": 81}]})


def test_an_update_of_a_typed_resource_sends_the_difference(tmp_path):
    metadata = [{"name": "settings", "namespace": "default"}]
    recorded = {"metadata": metadata, "data": {"mode": "fast", "old": "x"}}
    cluster = Answering("ConfigMap/settings")
    skipped(
        tmp_path, SETTINGS, cluster, state=[state_entry("kubernetes_config_map_v1.it", recorded)]
    )
    assert cluster.sent == {"settings": ("merge", {"data": {"old": None, "retries": "3"}})}


def test_no_secret_is_sent(tmp_path):
    marked = manifest("a", rest='data = { key = sensitive("hunter2-very-secret") }')
    cluster = Answering()
    reasons = skipped(tmp_path, RANDOM + SECRET + marked, cluster)
    assert reasons == ["no dry run was made, since it holds a sensitive value"]
    assert list(cluster.sent) == ["login"]
    assert cluster.sent["login"][1]["stringData"] == {"password": "{}", "token": "{}"}


def test_an_object_in_a_new_namespace_is_unchecked(tmp_path):
    cluster = Answering()
    reasons = skipped(tmp_path, namespace() + manifest("a", namespace='"shop"'), cluster)
    assert reasons == ["no dry run can be made until its namespace exists"]
    assert list(cluster.sent) == ["shop"]
