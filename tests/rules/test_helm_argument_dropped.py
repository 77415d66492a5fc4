import pytest

from tests.builders import findings_of
from tests.charts import HELM
from tests.rules.test_helm_version_not_exact import HELM_2, SOURCE, release


@pytest.mark.parametrize(
    ("rest", "fails"),
    [
        ('description = ""', True),
        ("description = terraform_data.v.output", True),
        ('keyring = "keys.gpg"', True),
        ('description = "shop"', False),
        ("description = null", False),
        ('keyring = "keys.gpg"\nverify = true', False),
    ],
)
def test_only_provider_3_drops_them(rest, fails, tmp_path):
    found = findings_of(tmp_path, HELM + SOURCE + release(rest))
    assert [(f.severity, f.rule) for f in found] == [("error", "helm-argument-dropped")] * fails
    older = findings_of(tmp_path, HELM_2 + SOURCE + release(rest))
    assert "helm-argument-dropped" not in [f.rule for f in older]
