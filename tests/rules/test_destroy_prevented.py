import pytest

from tests.builders import manifest, namespace, release
from tests.changes import verdicts_since

GUARD = "lifecycle { prevent_destroy = true }"


@pytest.mark.parametrize(
    ("text", "address"),
    [
        (manifest("a", "«ConfigMap|Secret»", meta=GUARD), "kubernetes_manifest.a"),
        (
            manifest("a", name="count.index", meta=f"count = «2|1»\n{GUARD}"),
            "kubernetes_manifest.a[1]",
        ),
        (release(rest=f'«namespace = "shop"|»\n{GUARD}'), "helm_release.app"),
        (release(rest=f'«|namespace = "default"»\n{GUARD}'), None),
        (f"«{manifest('a', meta=GUARD)}|»", None),
        (namespace(name='"shop"\nlabels = { a = "«1|2»" }', meta=GUARD), None),
    ],
)
def test_what_the_guard_stops(text, address, tmp_path):
    expected = [("error", "destroy-prevented", address)] if address else []
    assert verdicts_since(tmp_path, text) == expected
