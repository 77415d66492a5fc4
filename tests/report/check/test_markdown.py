import random
import re
import shlex

from markdown_it import MarkdownIt

from tests.repositories import CRD, WIDGET
from tests.support import run, write
from tfk8s_doctor.engine.result import Diagnostic, Result, RootResult
from tfk8s_doctor.model.findings import Label
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.report.check import markdown
from tfk8s_doctor.report.check.markdown import code, fenced, prose

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    *"`*_[]()<>|~$&@#!\\ .:\n",
    "```",
    "<img src=x>",
    "[a](b)",
    "https://a.b",
    "word",
    " `x` ",
]


def rendered(folder, *arguments):
    return run(folder, "check", "--format=markdown", *arguments).stdout


def fences(text):
    return {token.info: token.content for token in PARSER.parse(text) if token.type == "fence"}


def test_it_holds_the_finding_the_sequence_and_the_graph(checkout):
    text = rendered(checkout / "infra")
    assert text.startswith("## tfk8s-doctor: 1 error\n")
    blocks = fences(text)
    assert "--> infra/widget.tf:4:18" in blocks["text"]
    assert [line for line in blocks["sh"].splitlines() if line[0] != "#"] == [
        "terraform -chdir=infra apply -target=kubernetes_manifest.crd",
        "terraform -chdir=infra apply",
    ]
    assert blocks["mermaid"].splitlines() == [
        "flowchart LR",
        '  subgraph stage1["1. apply with -target"]',
        '    n1_0["kubernetes#95;manifest.crd"]',
        "  end",
        '  subgraph stage2["2. apply the rest"]',
        '    n2_0["kubernetes#95;manifest.widget"]',
        "  end",
        "  stage1 ==> stage2",
        "  n1_0 -.-> n2_0",
    ]


def test_every_instance_is_named(checkout):
    widget = WIDGET.replace("{\n", "{\n  count = 30\n", 1).replace("blue", "w${count.index}")
    write(checkout, {"infra/widget.tf": widget})
    text = rendered(checkout)
    assert all(f"`kubernetes_manifest.widget[{number}]`" in text for number in range(30))


def test_a_key_stays_text_in_the_script_and_the_graph(checkout):
    key = r"a\"] --> b; $(x) ``` <b>"
    write(checkout, {"infra/crd.tf": CRD.replace("{\n", f'{{\n  for_each = toset(["{key}"])\n', 1)})
    blocks = fences(rendered(checkout))
    words = shlex.split(blocks["sh"].replace("\\\n", ""), comments=True)
    assert words[3] in (
        f'-target=kubernetes_manifest.crd["{key}"]',
        "-target=kubernetes_manifest.crd",
    )
    nodes = [line for line in blocks["mermaid"].splitlines() if line.startswith("    ")]
    assert all(re.fullmatch(r' +\w+\["[\w .,#;-]+"\]', line) for line in nodes)


def test_no_text_becomes_markup():
    chance = random.Random(6)
    for _ in range(1500):
        text = "".join(chance.choices(PIECES, k=chance.randint(1, 12)))
        for line in (prose(text), code(text)):
            _, inline, _ = PARSER.parse(f"Lead {line}")
            assert {token.type for token in inline.children} <= {"text", "code_inline"}, text
            plain = "".join(token.content for token in inline.children if token.type == "text")
            assert not re.search(r"[@$<`]|://", plain), text
        assert [token.type for token in PARSER.parse(fenced(text.split("\n")))] == ["fence"], text


def test_a_limit_costs_explanations_before_findings():
    place = Label(Span("main.tf"), "here")
    findings = [
        Diagnostic(
            root=".",
            rule="rule",
            severity="error",
            phase="plan",
            address=f"a.b{n}",
            message="why " * 100 + str(n),
            primary=place,
        )
        for n in range(50)
    ]
    result = Result((RootResult(".", findings=tuple(findings)),))
    assert "why why" in markdown.render(result)
    brief = markdown.render(result, 5000)
    assert "why why" not in brief
    assert "`a.b49`" in brief
    cut = markdown.render(result, 1000)
    assert len(cut) <= 1000
    assert "`a.b0`" in cut
    assert "too long to show" in cut
