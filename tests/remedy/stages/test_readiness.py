"""A stage's pods get what they need, although nothing depends on it."""

from tests.builders import crd, widget
from tests.charts import body
from tests.roots import checked
from tests.support import PROVIDER, report, write
from tests.workloads import awaited, pod_spec, reading, workload

OPERATOR = awaited("operator", workload(pod=reading()), "rollout = true")
FIRST = crd(meta="depends_on = [kubernetes_manifest.operator]") + widget()
SECRET = 'resource "kubernetes_secret_v1" "db" {\n  metadata {\n    name = "db"\n  }\n  @\n}\n'


def targets(folder, text):
    (root,) = report(write(folder, {"main.tf": PROVIDER + text}))["roots"]
    return [sorted(stage["targets"]) for stage in root["stages"]]


def test_a_stage_takes_in_the_secret_that_its_deployment_waits_for(tmp_path):
    assert targets(tmp_path, OPERATOR + FIRST + SECRET.replace("@", "")) == [
        ["kubernetes_manifest.crd", "kubernetes_secret_v1.db"]
    ]


def test_a_deployment_waits_for_the_stage_in_which_its_secret_can_be_planned(tmp_path):
    early = crd().replace('"crd"', '"early"') + widget("source")
    text = (OPERATOR + FIRST).replace("shop.example", "late.example") + early
    assert targets(
        tmp_path, text + SECRET.replace("@", "depends_on = [kubernetes_manifest.source]")
    ) == [
        ["kubernetes_manifest.early"],
        ["kubernetes_manifest.crd", "kubernetes_secret_v1.db"],
    ]


def test_no_stage_is_made_for_a_need_alone(tmp_path):
    assert targets(tmp_path, OPERATOR + SECRET.replace("@", "")) == []


def test_the_root_that_has_the_secret_goes_first(tmp_path):
    roots = {"app": OPERATOR, "vault": SECRET.replace("@", "")}
    assert checked(tmp_path, **roots)["order"] == ["vault", "app"]


def test_so_does_one_that_has_a_class_outside_its_namespace(tmp_path):
    web = workload(pod=pod_spec(priorityClassName="high"))
    web["metadata"]["namespace"] = "shop"
    high = body("PriorityClass", "high", "scheduling.k8s.io/v1") | {"value": 1}
    roots = {"app": awaited("web", web, "rollout = true"), "base": awaited("high", high, "")}
    assert checked(tmp_path, **roots)["order"] == ["base", "app"]
