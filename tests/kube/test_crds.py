import pytest

from tfk8s_doctor.kube.crds import read_crd


@pytest.mark.parametrize(
    ("scope", "namespaced"), [("Namespaced", True), ("Cluster", False), ("namespaced", None)]
)
def test_a_misspelt_scope_is_not_taken_for_the_other(scope, namespaced):
    spec = {"group": "shop.example.com", "names": {"kind": "Widget"}, "scope": scope}
    assert read_crd({"kind": "CustomResourceDefinition", "spec": spec}).namespaced is namespaced
