from tests.builders import RANDOM, decoded, verdicts


def test_an_undeclared_name_is_a_warning_and_hides_nothing(tmp_path):
    text = RANDOM + decoded("random_id.r.hex}${var.gone")
    assert verdicts(tmp_path, text) == [
        ("error", "manifest-unknown-at-plan", "kubernetes_manifest.decoded"),
        ("warning", "undeclared-reference", "var.gone"),
    ]
