import pytest

from tests.changes import chart, local_release, verdicts_since
from tests.repositories import CRD_YAML

RULE = "replacement-collides"
KEPT = CRD_YAML.replace(
    "metadata:\n", "metadata:\n  annotations:\n    helm.sh/resource-policy: keep\n"
)
SECRET = """
resource "kubernetes_secret_v1" "it" {
  metadata {
    NAMING
  }
  immutable = true
  data      = { level = "«info|debug»" }
  lifecycle { create_before_destroy = true }
}
"""


@pytest.mark.parametrize(
    ("naming", "fails"),
    [('name = "a"', True), ('name = "«a|b»"', False), ('generate_name = "a-"', False)],
)
def test_the_new_object_needs_another_name(naming, fails, tmp_path):
    found = verdicts_since(tmp_path, SECRET.replace("NAMING", naming))
    assert found == [("error", RULE, "kubernetes_secret_v1.it")] * fails


@pytest.mark.parametrize(
    ("files", "rest", "fails"),
    [
        (chart(templates=KEPT), "", True),
        (chart(templates=KEPT), "take_ownership = true", False),
        (chart(crds=CRD_YAML), "", False),
    ],
)
def test_a_release_moves_away_from_its_crd(files, rest, fails, tmp_path):
    found = verdicts_since(tmp_path, local_release(rest=f'namespace = "«a|b»"\n{rest}'), files)
    assert found == [("error", RULE, "helm_release.operator")] * fails
