import pytest

from tests.builders import Cluster, findings_of, release
from tests.changes import findings_since
from tests.charts import body, chart, local_release, rendered_findings
from tests.workloads import applied, awaited, claim, of_rule, reading, reading_key, secret, workload
from tfk8s_doctor.analysis.waits.unmet import is_near_miss
from tfk8s_doctor.kube.views.health import Health, Storage, StorageClass
from tfk8s_doctor.kube.views.impact import ChangeImpact

RULE = "needed-object-missing"
WEB = applied("web", workload(pod=reading()))


def found(folder, text, **world):
    return of_rule(RULE, findings_of(folder, text, **world))


def test_offline_an_undeclared_secret_may_exist(tmp_path):
    assert found(tmp_path, WEB) == []


def test_the_cluster_proves_it_only_for_what_is_waited_for(tmp_path):
    assert found(tmp_path, WEB, cluster=Cluster()) == [("error", "web")]
    assert found(tmp_path, WEB, cluster=Cluster({"Secret/db"})) == []
    assert found(tmp_path, WEB, cluster=Cluster(forbidden=True)) == []
    hasty = applied("web", workload(pod=reading()), rest="wait_for_rollout = false")
    assert found(tmp_path, hasty, cluster=Cluster()) == []


def test_what_we_cannot_see_may_make_it(tmp_path):
    assert found(tmp_path, WEB + release(), cluster=Cluster()) == [("warning", "web")]
    later = release(rest="depends_on = [kubectl_manifest.web]")
    assert found(tmp_path, WEB + later, cluster=Cluster()) == [("error", "web")]
    hidden = applied("db", secret("${var.name}")) + 'variable "name" {}\n'
    assert found(tmp_path, WEB + hidden, cluster=Cluster()) == []


def test_a_charts_own_job_may_make_it(tmp_path):
    rules = [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["create"]}]
    role = body("Role", "a", "rbac.authorization.k8s.io/v1") | {"rules": rules}
    files = chart(workload(pod=reading()), role)
    findings = rendered_findings(tmp_path, local_release(), files=files, cluster=Cluster())
    assert of_rule(RULE, findings) == []


@pytest.mark.parametrize(
    "maker",
    [
        body("Certificate", "a", "cert-manager.io/v1") | {"spec": {"secretName": "db"}},
        body("ExternalSecret", "db", "external-secrets.io/v1"),
        body("ExternalSecret", "a", "external-secrets.io/v1")
        | {"spec": {"target": {"name": "db"}}},
        body("SealedSecret", "db", "bitnami.com/v1alpha1"),
    ],
)
def test_a_custom_resource_makes_it(tmp_path, maker):
    assert found(tmp_path, WEB + applied("maker", maker), cluster=Cluster()) == []


def test_the_same_name_in_another_namespace_is_a_near_miss_unless_it_is_used_or_copied(tmp_path):
    other = applied("db", secret(namespace="shop"))
    assert found(tmp_path, WEB + other) == [("warning", "web")]
    user = workload("api", pod=reading()) | {"metadata": {"name": "api", "namespace": "shop"}}
    assert found(tmp_path, WEB + other + applied("api", user)) == []
    copied = secret(namespace="shop", annotations={"reflection-allowed": "true"})
    assert found(tmp_path, WEB + applied("db", copied)) == []


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("db-credential", "db-credentials", True),
        ("pubilc", "public", True),
        ("db-auth", "dbauth", True),
        ("shard-1", "shard-2", False),
        ("tenant-a", "tenant-b", False),
        ("gp2", "gp3", False),
        ("web-tls", "api-tls", False),
    ],
)
def test_which_names_are_slips(one, other, expected):
    assert is_near_miss(one, other) is expected


@pytest.mark.parametrize(
    ("maker", "expected"),
    [
        (applied("db", secret()), [("error", "web")]),
        (applied("db", secret() | {"stringData": {"passwd": "x"}}), []),
        (applied("db", secret() | {"data": {}}), []),
        (applied("db", secret() | {"data": "${var.data}"}) + 'variable "data" {}\n', []),
        (applied("db", secret(annotations={"secret-generator.v1/autogenerate": "passwd"})), []),
        (applied("db", secret(), rest="lifecycle {\nignore_changes = all\n}"), []),
    ],
)
def test_a_key_is_missing_only_if_we_see_all_that_writes_keys(tmp_path, maker, expected):
    assert found(tmp_path, applied("web", workload(pod=reading_key("passwd"))) + maker) == expected


@pytest.mark.parametrize(("image", "severity"), [("web:«1|2»", "error"), ("web:1", "warning")])
def test_a_renamed_secret_stops_only_a_rollout(tmp_path, image, severity):
    web = applied("web", workload(pod=reading()), "db").replace("web:1", image)
    text = web + applied("db", secret()).replace('"name": "db"', '"name": "«db|next»"')
    assert of_rule(RULE, findings_since(tmp_path, text)) == [(severity, "web")]


DISK = StorageClass("disk", is_default=False, waits_for_consumer=False)


@pytest.mark.parametrize(
    ("spec", "storage", "count"),
    [
        ({"storageClassName": "fast"}, Storage((DISK,), ()), 1),
        ({"storageClassName": "fast"}, Storage((DISK,), ("fast",)), 0),
        ({"storageClassName": "fast"}, None, 0),
        ({"storageClassName": "disk"}, Storage((DISK,), ()), 0),
        ({}, Storage((DISK,), ()), 1),
        ({}, Storage((DISK._replace(is_default=True),), ()), 0),
    ],
)
def test_a_claim_needs_a_class_or_a_free_volume(tmp_path, spec, storage, count):
    text = awaited("data", claim(**spec), 'fields = { "status.phase" = "Bound" }')
    cluster = Cluster(impact=ChangeImpact(health=Health(storage)))
    assert found(tmp_path, text, cluster=cluster) == [("error", "data")] * count


@pytest.mark.parametrize(
    ("reference", "count"),
    [
        ({"name": "pubilc", "kind": "ClusterIssuer"}, 1),
        ({"name": "public", "kind": "ClusterIssuer"}, 0),
        ({"name": "pubilc", "kind": "ClusterIssuer", "group": "other.example.com"}, 0),
    ],
)
def test_a_custom_resources_reference(tmp_path, reference, count):
    certificate = body("Certificate", "a", "cert-manager.io/v1") | {
        "spec": {"issuerRef": reference}
    }
    text = applied("issuer", body("ClusterIssuer", "public", "cert-manager.io/v1"))
    assert found(tmp_path, text + applied("web", certificate)) == [("warning", "web")] * count


def test_a_sensitive_name_is_not_shown(tmp_path):
    text = applied("web", workload(pod=reading_key('${sensitive("hunter2")}'))).replace('\\"', '"')
    (finding,) = (
        f for f in findings_of(tmp_path, text + applied("db", secret())) if f.rule == RULE
    )
    assert "hunter2" not in finding.message + finding.advice
