"""Which parts of a rendered object count. In the sketches, < > enclose a doubt and ? is a hole."""

import pytest

from tfk8s_doctor.kube.charts.doubt import END, HOLE, MAYBE
from tfk8s_doctor.kube.charts.outline import outlines
from tfk8s_doctor.lang.values import Opaque, from_python, walk

RENDERED = {"kind": "A", "spec": {"a": 1, "list": [{"b": 1, "c": 1}, {"d": 1}], "text": "x\ny"}}
SKETCH = "kind: A\nspec:\n  a: 1\n  list:\n  - b: 1\n    c: 1\n  - d: 1\n  text: |\n    x\n    y\n"


def outlined(text):
    return list(outlines(text.translate(str.maketrans("<>?", MAYBE + END + HOLE))))


@pytest.mark.parametrize(
    ("plain", "marked", "hidden"),
    [
        ("", "", []),
        ("a: 1", "a: ?", [("spec", "a")]),
        ("a: 1", "a: <1><2>", [("spec", "a")]),
        ("a: 1", "a: 1<\n  more:\n    e: 1>", [("spec", "more")]),
        ("c: 1", "c: v?", [("spec", "list", 0, "c")]),
        ("c: 1", "c: 1\n    ?", [("spec", "list", 0)]),
        ("  - d: 1", "<  - d: 1>", [("spec", "list")]),
        ("    y", "    ?", [("spec", "text")]),
        ("a: 1", "?: 1", [("spec",)]),
    ],
)
def test_what_may_vary_is_opaque(plain, marked, hidden):
    (outline,) = outlined(SKETCH.replace(plain, marked))
    masked = outline.masked(from_python(RENDERED))
    assert [path for path, value in walk(masked) if isinstance(value, Opaque)] == hidden


def test_a_document_under_a_doubt_has_no_sure_kind():
    found = outlined("kind: A\n---\n<kind: B\n>---\nkind: C")
    assert [outline.kind for outline in found] == ["A", None, "C"]
