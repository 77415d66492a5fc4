import pytest

from tests.builders import findings_of
from tests.charts import HELM
from tests.rules.test_helm_version_not_exact import release


def rules_of(folder, text):
    return [(f.severity, f.rule) for f in findings_of(folder, text)]


@pytest.mark.parametrize("revision", ["", "data_wo_revision = 1"])
def test_a_secret_gets_no_keys_without_a_revision(revision, tmp_path):
    text = f"""
resource "kubernetes_secret_v1" "tls" {{
  metadata {{ name = "tls" }}
  type    = "kubernetes.io/tls"
  data_wo = {{ "tls.crt" = "a", "tls.key" = "b" }}
  {revision}
}}
"""
    expected = {("error", "object-invalid"), ("warning", "write-only-not-sent")}
    assert set(rules_of(tmp_path, text)) == (set() if revision else expected)


@pytest.mark.parametrize(
    ("rest", "warns"),
    [
        ('set_wo = [{ name = "a", value = "b" }]', True),
        ('set_wo = [{ name = "a", value = "b" }]\nset_wo_revision = 1', False),
        ("set_wo = []", False),
    ],
)
def test_a_release_needs_one_too(rest, warns, tmp_path):
    assert rules_of(tmp_path, HELM + release(rest)) == [("warning", "write-only-not-sent")] * warns
