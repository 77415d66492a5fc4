from tests.builders import inventory_of

RELEASE = """
resource "helm_release" "app" {
  name             = "app"
  chart            = "./chart"
  namespace        = "own"
  create_namespace = true
}
"""
CHART = {
    "chart/Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n",
    "chart/templates/ns.yaml": "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: jobs\n",
}


def test_a_release_yields_many_objects_each_with_its_origin(tmp_path):
    objects = inventory_of(tmp_path, RELEASE, files=CHART).objects
    assert [(obj.title, obj.origin.source) for obj in objects] == [
        ('the release "app"', "block"),
        ('the Namespace "own"', "create_namespace"),
        ('the Namespace "jobs"', "chart"),
    ]
