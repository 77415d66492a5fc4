import pytest

from tests.builders import findings_of
from tests.charts import body
from tests.logs import boxed, diagnosis, possible
from tests.support import PROVIDER, write
from tests.workloads import applied, awaited, claim, of_rule, pod_spec, workload

RULE = "never-ready"


@pytest.mark.parametrize(
    ("own", "count"),
    [({"runAsUser": 0}, 1), ({"runAsUser": 0, "runAsNonRoot": False}, 0), ({"runAsUser": 9}, 0)],
)
def test_a_containers_context_wins_over_its_pods(tmp_path, own, count):
    pod = pod_spec({"securityContext": own}, securityContext={"runAsNonRoot": True})
    findings = findings_of(tmp_path, applied("web", workload(pod=pod)))
    assert of_rule(RULE, findings) == [("error", "web")] * count


@pytest.mark.parametrize(
    ("asked", "count"),
    [
        ({}, 0),
        ({"accessModes": ["ReadWriteMany"]}, 1),
        ({"resources": {"requests": {"storage": "2Gi"}}}, 1),
        ({"storageClassName": "fast"}, 1),
    ],
)
def test_a_claim_must_fit_the_volume_that_it_names(tmp_path, asked, count):
    spec = {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1024Mi"}}
    text = applied("share", body("PersistentVolume", "share") | {"spec": spec})
    text += awaited(
        "data", claim(volumeName="share", **asked), 'fields = {"status.phase" = "Bound"}'
    )
    assert of_rule(RULE, findings_of(tmp_path, text)) == [("error", "data")] * count


def test_a_time_out_that_the_files_do_not_explain_gets_its_likely_causes(tmp_path):
    write(tmp_path, {"main.tf": PROVIDER + awaited("web", workload(), "rollout = true")})
    detail = "timed out waiting on rollout to complete"
    document = diagnosis(tmp_path, boxed("Operation timed out", detail, "kubernetes_manifest.web"))
    assert possible(document) == [["wait-deadlock", "needed-object-missing", RULE]]


def test_a_request_with_no_answer_is_no_wait(tmp_path):
    words = 'Get "https://example.com/api": context deadline exceeded'
    assert possible(diagnosis(tmp_path, boxed(words, "", "helm_release.app"))) == [[]]
