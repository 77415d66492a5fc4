import pytest

from tests.builders import Cluster, findings_of, manifest, state_entry, verdicts

IMPORT = 'import {\n  to = %s\n  id = "%s"\n}\n'
OF_MANIFEST = IMPORT % (
    "kubernetes_manifest.it",
    "apiVersion=v1,kind=ConfigMap,namespace=default,name=a",
)
ERROR = [("error", "import-unworkable", "kubernetes_manifest.it")]


def ignoring(what):
    return manifest("it", meta=f"lifecycle {{\n ignore_changes = {what}\n }}")


def secret(rest):
    return f'resource "kubernetes_secret_v1" "it" {{\n metadata {{ name = "a" }}\n {rest}\n}}\n'


def stateful_set(namespace=""):
    return f"""
resource "kubernetes_stateful_set_v1" "it" {{
  metadata {{ name = "a" }}
  spec {{
    service_name = "a"
    selector {{ match_labels = {{ a = "a" }} }}
    template {{
      metadata {{ labels = {{ a = "a" }} }}
      spec {{
        container {{
          name  = "a"
          image = "a"
        }}
      }}
    }}
    volume_claim_template {{
      metadata {{
        name = "data"
        {namespace}
      }}
      spec {{
        access_modes = ["ReadWriteOnce"]
        resources {{ requests = {{ storage = "1Gi" }} }}
      }}
    }}
  }}
}}
"""


@pytest.mark.parametrize(
    ("text", "fails"),
    [
        (OF_MANIFEST + ignoring("[manifest]"), True),
        (OF_MANIFEST + ignoring("all"), True),
        (OF_MANIFEST + ignoring("[manifest.data]"), False),
        (ignoring("[manifest]"), False),
    ],
)
def test_an_ignored_manifest(text, fails, tmp_path):
    assert verdicts(tmp_path, text) == ERROR * fails


def test_after_the_import_command(tmp_path):
    state = [state_entry("kubernetes_manifest.it", {"manifest": None})]
    assert ERROR[0] in verdicts(tmp_path, ignoring("[manifest]"), state=state)


@pytest.mark.parametrize(("namespace", "warns"), [("", True), ('namespace = ""', False)])
def test_a_claim_template(namespace, warns, tmp_path):
    text = IMPORT % ("kubernetes_stateful_set_v1.it", "default/a") + stateful_set(namespace)
    found = [one[:2] for one in verdicts(tmp_path, text)]
    assert found == [("warning", "import-unworkable")] * warns


@pytest.mark.parametrize(
    ("text", "offered"),
    [
        (ignoring("[manifest]"), False),
        (ignoring("[manifest.data]"), True),
        (stateful_set(), False),
        (stateful_set('namespace = ""'), True),
        (secret('data_wo = { a = "b" }\ndata_wo_revision = 1'), False),
        (secret('binary_data = { a = "Yg==" }\nimmutable = true'), False),
        (secret('binary_data = { a = "Yg==" }'), True),
    ],
)
def test_no_such_import_is_offered(text, offered, tmp_path):
    cluster = Cluster({"ConfigMap/a", "StatefulSet/a", "Secret/a"})
    (finding,) = findings_of(tmp_path, text, cluster=cluster)
    assert (finding.rule, finding.adoption is not None) == ("object-exists", offered)


def test_a_typed_resource_may_take_over_from_another(tmp_path):
    old = state_entry("kubernetes_stateful_set.it", {"metadata": [{"name": "a"}]})
    (finding,) = findings_of(tmp_path, stateful_set(), state=[old])
    assert finding.adoption.import_id == "default/a"
