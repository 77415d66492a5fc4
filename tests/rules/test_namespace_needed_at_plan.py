from tests.builders import (
    crd,
    manifest,
    namespace,
    verdicts,
    widget,
)


def test_only_a_schemaless_kind_needs_its_namespace_to_plan(tmp_path):
    used = namespace() + widget(namespace="kubernetes_namespace_v1.shop.metadata[0].name")

    def severities(text):
        return [v[0] for v in verdicts(tmp_path, text) if v[1] == "namespace-needed-at-plan"]

    assert severities(used) == ["note"]
    assert severities(used + crd(fields=())) == ["error"]
    assert severities(used + crd()) == []


def test_alpha_needs_the_namespace_unless_it_plans_by_itself(tmp_path):
    text = namespace() + manifest(
        "settings",
        namespace="kubernetes_namespace_v1.shop.metadata[0].name",
        meta="provider = kubernetes-alpha",
    )
    local = 'provider "kubernetes-alpha" {\nserver_side_planning = false\n}\n'
    assert [v[:2] for v in verdicts(tmp_path, text)] == [("error", "namespace-needed-at-plan")]
    assert verdicts(tmp_path, local + text) == []
