import pytest

from tests.builders import findings_of
from tests.charts import HELM
from tests.rules.test_helm_version_not_exact import release


@pytest.mark.parametrize(
    ("values", "names", "fails"),
    [
        ('"image: web"', ["image.tag"], True),
        ('"image: null"', ["image.tag"], True),
        ('"hosts: {a: b}"', ["hosts[0]"], True),
        ('""', ["image", "image.tag"], True),
        ('""', ["image.tag", "image"], False),
        ('"image: {name: web}"', ["image.tag"], False),
        ('"hosts: [a]"', ["hosts[1].name"], False),
        ('"image: web", var.more', ["image.tag"], False),
    ],
)
def test_a_key_on_the_way_must_have_the_shape(values, names, fails, tmp_path):
    sets = ", ".join(f'{{ name = "{name}", value = "x" }}' for name in names)
    text = HELM + 'variable "more" {}\n' + release(f"values = [{values}]\nset = [{sets}]")
    found = [(f.severity, f.rule) for f in findings_of(tmp_path, text)]
    assert found == [("error", "helm-set-conflict")] * fails
