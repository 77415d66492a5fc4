import pytest

from tests.builders import findings_of

LARGE = """
resource "kubectl_manifest" "it" {
  yaml_body = yamlencode({
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "a" }
    data       = { for i in range(900) : "k${i}" => format("%%0300d", i) }
  })
  %s
}
variable "server_side" {}
"""


@pytest.mark.parametrize("setting", ["", "server_side_apply = false"])
def test_a_client_side_apply_is_edited_into_a_server_side_one(tmp_path, setting):
    [finding] = findings_of(tmp_path, LARGE % setting)
    assert (finding.rule, finding.severity) == ("object-too-large", "error")
    assert finding.edits[0].text[0].startswith("server_side_apply = true")


@pytest.mark.parametrize("value", ["true", "var.server_side"])
def test_a_server_side_apply_makes_no_copy(tmp_path, value):
    assert findings_of(tmp_path, LARGE % f"server_side_apply = {value}") == []
