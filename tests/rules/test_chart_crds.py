"""Whether Helm or our own template engine decides on the CRDs of a chart."""

import json

import pytest

from tests.builders import findings_of
from tests.charts import HELM, body, chart, local_release, rendered_findings
from tests.support import PROVIDER, write
from tfk8s_doctor.kube.charts import helm

CRD = body("CustomResourceDefinition", "widgets.example.com", "apiextensions.k8s.io/v1")
CRD["spec"] = {
    "group": "example.com",
    "scope": "Namespaced",
    "names": {"kind": "Widget", "plural": "widgets"},
    "versions": [{"name": "v1", "served": True, "storage": True}],
}
WIDGET = body("Widget", version="example.com/v1", namespace="default")
ROOT = f"""{PROVIDER}{HELM}{local_release()}
resource "kubernetes_manifest" "widget" {{
  manifest   = {json.dumps(WIDGET)}
  depends_on = [helm_release.app]
}}
"""
RENDERED = f"---\n# Source: app/templates/crd.yaml\n{json.dumps(CRD)}\n"


def write_chart(folder, version):
    template = f'{{{{ if semverCompare ">=1.2.0" {version} }}}}\n{json.dumps(CRD)}\n{{{{ end }}}}\n'
    write(folder, {**chart(), "app/templates/crd.yaml": template})


def severities(findings):
    return [f.severity for f in findings if f.rule == "crd-created-in-same-plan"]


@pytest.mark.parametrize(
    ("version", "answer", "expected"),
    [
        ('"1.4.0"', helm.Answer(RENDERED), ["error"]),
        ('"1.0.0"', helm.Answer(""), []),
        (".Capabilities.KubeVersion.Version", helm.Answer(RENDERED), ["warning"]),
        (".Capabilities.KubeVersion.Version", helm.Answer(""), ["warning"]),
        ('"1.4.0"', helm.Answer("", "out of memory"), ["warning"]),
    ],
)
def test_helm_decides_only_where_it_is_exact(tmp_path, version, answer, expected):
    write_chart(tmp_path, version)
    assert severities(rendered_findings(tmp_path, ROOT, lambda *_: answer)) == expected


def test_without_helm_a_function_that_we_lack_leaves_a_doubt(tmp_path):
    write_chart(tmp_path, '"1.4.0"')
    assert severities(findings_of(tmp_path, ROOT)) == ["warning"]
