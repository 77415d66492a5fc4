from tests.builders import (
    manifest,
    namespace,
    verdicts,
)


def test_a_look_up_is_a_guard_only_for_what_it_would_find(tmp_path):
    lookup = 'data "kubernetes_all_namespaces" "all" {}\n'
    guard = 'count = contains(data.kubernetes_all_namespaces.all.namespaces, "shop") ? 0 : 1'
    assert [v[1] for v in verdicts(tmp_path, lookup + namespace(meta=guard))] == [
        "create-if-absent"
    ]
    assert verdicts(tmp_path, lookup + manifest("settings", meta=guard)) == []
