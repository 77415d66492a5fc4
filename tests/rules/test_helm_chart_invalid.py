import pytest

from tests.builders import findings_of
from tests.charts import HELM, chart, local_release


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("values.yaml", "mode: fast\n  level: 2\n", [("plan", 2)]),
        ("Chart.yaml", "name: app\nversion: [1\n", [("plan", 3)]),
        ("values.schema.json", '\n{\n  "type": "object",\n}\n', [("apply", 4)]),
        ("values.yaml", "# nothing\n", []),
        ("values.yaml", "\0GITCRYPT\0: : :", []),
        ("values.schema.json", "\0GITCRYPT\0", []),
        ("values.schema.json", "\ufeff{}", []),
    ],
)
def test_a_file_that_helm_cannot_parse(name, text, expected, tmp_path):
    files = chart() | {f"app/{name}": text.encode()}
    found = findings_of(tmp_path, HELM + local_release(), files=files)
    assert {(f.severity, f.rule) for f in found} <= {("error", "helm-chart-invalid")}
    assert [(f.phase, f.related[0].span.line) for f in found] == expected
