import pytest

from tests.charts import chart, local_release, rendered_findings
from tfk8s_doctor.kube.charts.helm import Answer
from tfk8s_doctor.kube.views.assumed import AssumedCluster


@pytest.mark.parametrize(
    ("stated", "fitting", "expected"),
    [
        ("1.33", "1.24.", ["error"]),
        ("1.33", "1.33.0", []),
        ("1.33", "1.33.99", []),
        (None, "1.24.", ["warning"]),
        (None, "1.", []),
    ],
)
def test_any_release_and_patch_that_the_cluster_may_run_will_do(
    stated, fitting, expected, tmp_path
):
    def answer(_, call, __):
        asked = call.options[0].partition("--kube-version=")[2]
        fits = not asked or asked.startswith(fitting)
        return Answer("", None if fits else "chart requires kubeVersion: x which is incompatible")

    world = {"files": chart(more="kubeVersion: x"), "cluster": AssumedCluster(stated)}
    findings = rendered_findings(tmp_path, local_release(), answer, **world)
    assert [f.severity for f in findings if f.rule == "helm-kube-version"] == expected


@pytest.mark.parametrize(
    ("stated", "constraint", "fails"),
    [
        ("v1.33.4-eks-1", ">=1.25.0", True),
        ("v1.33.4-eks-1", ">=1.25.0-0", False),
        ("v1.33.4+k3s1", ">=1.25.0", False),
    ],
)
def test_a_clouds_suffix_counts_as_a_pre_release(stated, constraint, fails, tmp_path):
    world = {"files": chart(more=f'kubeVersion: "{constraint}"'), "cluster": AssumedCluster(stated)}
    findings = rendered_findings(tmp_path, local_release(), lambda *_: Answer("", None), **world)
    assert [f.severity for f in findings if f.rule == "helm-kube-version"] == ["error"] * fails
