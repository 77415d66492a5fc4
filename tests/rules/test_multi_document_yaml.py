import pytest

from tests.support import PROVIDER, report, write

TWO = "{apiVersion: v1, kind: Namespace, metadata: {name: a}}\n---\n{kind: Namespace}\n"


@pytest.mark.parametrize(
    ("block", "severity", "kept"),
    [
        (
            '"kubernetes_manifest" "a" { manifest = yamldecode(file("TEXT.yaml")) }',
            "error",
            'manifest_decode_multi(file("TEXT.yaml"))',
        ),
        (
            '"kubectl_manifest" "a" { yaml_body = file("TEXT.yaml") }',
            "warning",
            'content = file("TEXT.yaml")\n}\n\nfor_each',
        ),
    ],
)
def test_the_replacement_keeps_the_users_expression(tmp_path, block, severity, kept):
    write(tmp_path, {"main.tf": f"{PROVIDER}resource {block}\n", "TEXT.yaml": TWO})
    (finding,) = report(tmp_path)["findings"]
    assert (finding["rule"], finding["severity"]) == ("multi-document-yaml", severity)
    assert kept in finding["replacement"]
