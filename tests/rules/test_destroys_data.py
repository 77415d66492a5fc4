import pytest

from tests.builders import crd, manifest, namespace, widget
from tests.changes import findings_since, kubectl, verdicts_since

RULE = "destroys-data"
CLAIM = "kubernetes_persistent_volume_claim_v1.data"


def claim(name="data", size="2Gi", rest=""):
    return f"""
resource "kubernetes_persistent_volume_claim_v1" "data" {{
  metadata {{
    name = "{name}"
  }}
  spec {{
    access_modes = ["ReadWriteOnce"]
    {rest}
    resources {{
      requests = {{ storage = "{size}" }}
    }}
  }}
}}
"""


@pytest.mark.parametrize(
    ("text", "severity"),
    [
        (claim(size="«2|1»Gi"), "error"),
        (claim(rest='storage_class_name = "«slow|fast»"'), "error"),
        (claim(rest='«|storage_class_name = "fast"»'), "warning"),  # the default, perhaps
        (claim(name="«data|store»"), "warning"),
        (f"«{claim()}|»", "warning"),
        (claim(size="«2|3»Gi"), None),
        (claim(size="«2Gi|2048Mi»"), None),
    ],
)
def test_a_claim(text, severity, tmp_path):
    assert verdicts_since(tmp_path, text) == ([(severity, RULE, CLAIM)] if severity else [])


def test_objects_that_follow_their_namespace_do_not_need_the_old_one(tmp_path):
    follows = manifest("a", namespace="kubernetes_namespace_v1.shop.metadata[0].name")
    found = verdicts_since(tmp_path, namespace(name='"«shop|store»"') + follows)
    assert found == [("warning", RULE, "kubernetes_namespace_v1.shop")]


def test_a_dropped_key_points_at_for_each(tmp_path):
    text = namespace(name="each.key", meta='for_each = toset(["a"«, "b"|»])')
    (finding,) = findings_since(tmp_path, text)
    assert (str(finding.address), finding.primary.span.line) == (
        'kubernetes_namespace_v1.shop["b"]',
        6,
    )
    assert finding.replacement is None  # a removed block would stand for "a" too


def test_what_is_never_deleted_is_not_lost(tmp_path):
    body = 'apiVersion = "v1", kind = "Namespace", metadata = { name = "shop" }'
    assert verdicts_since(tmp_path, f"«{kubectl('a', body, 'apply_only = true')}|»") == []


def test_a_custom_resource_moves_to_another_version(tmp_path):
    text = crd(versions=("v1", "v1beta1")) + widget(version="«v1beta1|v1»")
    (finding,) = findings_since(tmp_path, text)
    assert (finding.severity, finding.rule) == ("warning", RULE)
    verb, (address, identifier) = finding.commands[1]
    assert (verb, address) == ("import", "kubernetes_manifest.widget")
    assert identifier.startswith("apiVersion=shop.example.com/v1,")


def test_a_claim_that_may_not_exist_is_a_warning(tmp_path):
    text = claim(size="«2|1»Gi").replace("  metadata {", "  count = var.on ? 1 : 0\n  metadata {")
    (finding,) = findings_since(tmp_path, 'variable "on" {}\n' + text)
    assert (finding.severity, finding.rule, bool(finding.doubts)) == ("warning", RULE, True)
