import pytest

from tests.builders import findings_of, issuer, manifest, release, widget, widget_crd
from tests.charts import body, chart, local_release
from tests.teardowns import teardown, too_early
from tests.workloads import applied

RULE = "operator-destroyed-first"
WIDGET = "kubernetes_manifest.widget"
CRDS = chart(widget_crd(), folder="crds")
OPERATOR = CRDS | chart(body("Deployment", "operator", "apps/v1"))
POOL = manifest("pool", "NodePool", "karpenter.sh/v1", namespace=None, meta="%s")


def public(name, rest=""):
    return f'resource "helm_release" "{name}" {{\nname = "a"\nchart = "{name}"\n{rest}\n}}\n'


def test_only_a_teardown_is_warned_of(tmp_path):
    text = local_release() + widget()
    assert too_early(tmp_path, text, OPERATOR) == [("warning", RULE, WIDGET, "helm_release.app")]
    assert RULE not in [one.rule for one in findings_of(tmp_path, text, all_applied=True)]


@pytest.mark.parametrize(
    "link", [{"meta": "depends_on = [helm_release.app]"}, {"namespace": "helm_release.app.name"}]
)
def test_any_path_to_the_release_will_do(tmp_path, link):
    assert too_early(tmp_path, local_release() + widget(**link), OPERATOR) == []


def test_a_chart_that_runs_nothing_is_no_operator_unless_a_finalizer_is_declared(tmp_path):
    assert too_early(tmp_path, local_release() + widget(), CRDS) == []
    guarded = widget(namespace='"default", finalizers = ["example.com/clean"]')
    [finding] = teardown(tmp_path, local_release() + guarded, CRDS)
    assert "its finalizer example.com/clean" in finding.message


def test_the_operator_may_be_another_chart_than_the_crds(tmp_path):
    text = public("karpenter-crd") + public("karpenter", "skip_crds = true")
    text += POOL % "depends_on = [helm_release.karpenter-crd]"
    assert too_early(tmp_path, text) == [
        ("warning", RULE, "kubernetes_manifest.pool", "helm_release.karpenter")
    ]


def test_a_kind_that_is_known_to_get_no_finalizer(tmp_path):
    text = public("cert-manager", 'values = ["crds: {enabled: true}"]') + issuer()
    assert RULE not in [one.rule for one in teardown(tmp_path, text)]


def test_an_object_that_is_not_deleted(tmp_path):
    document = "{apiVersion: shop.example.com/v1, kind: Widget, metadata: {name: a}}"
    kept = f'resource "kubectl_manifest" "a" {{\nyaml_body = "{document}"\napply_only = true\n}}\n'
    assert too_early(tmp_path, local_release() + kept, OPERATOR) == []


def test_the_advice_joins_the_two_modules(tmp_path):
    text = 'module "a" { source = "./a" }\nmodule "b" { source = "./b" }\n'
    files = OPERATOR | {"a/main.tf": local_release(), "b/main.tf": widget()}
    [finding] = teardown(tmp_path, text, files)
    assert "module.b" in finding.advice and finding.replacement == "depends_on = [module.a]"


def test_a_kubectl_manifest_must_also_wait_for_its_deletion(tmp_path):
    def advised(rest):
        scaler = body("ScaledObject", "a", "keda.sh/v1alpha1", namespace="default")
        text = release(chart="keda") + applied("a", scaler, "helm_release.app", rest=rest)
        return [finding.replacement for finding in teardown(tmp_path, text)]

    assert advised("") == ["wait = true"]
    assert advised("wait = true") == []
