"""The README and the manual say what the product does today."""

import re
import textwrap

import click
import pytest

from tests.builders import inventory_of, namespace
from tests.error_page import error_page
from tests.regenerate import PROJECT, STALE, WITH_EXAMPLES, read, with_fresh_examples
from tests.support import report
from tfk8s_doctor.cli.main import cli
from tfk8s_doctor.rules.registry import RULES

OTHER_PAGES = "README.md ARCHITECTURE.md CHANGELOG.md CONTRIBUTING.md fixtures/README.md".split()
MANUAL = sorted(path.relative_to(PROJECT).as_posix() for path in PROJECT.glob("docs/*.md"))


def keys_in(data):
    if isinstance(data, dict):
        return set(data) | keys_in(list(data.values()))
    return set().union(*map(keys_in, data)) if isinstance(data, list) else set()


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_examples_are_the_real_output(name):
    assert read(name) == with_fresh_examples(read(name)), STALE


@pytest.mark.parametrize("words", ["error[crd-created-in-same-plan]", "- id: tfk8s-doctor"])
def test_a_drifted_example_is_noticed(words):
    fresh = with_fresh_examples(read("README.md"))
    drifted = fresh.replace(words, "something else")
    assert drifted != fresh
    assert with_fresh_examples(drifted) == fresh


def test_readme_shows_what_make_demo_runs():
    command = re.search(r"/(tfk8s-doctor check [^;\n]+)", read("Makefile"))[1]
    assert f"$ {command}\n" in read("README.md")


def test_error_table_leads_to_every_rule_about_terraform():
    linked = set(re.findall(r"/rules/pages/(.+?)\.md\)", read("docs/errors.md")))
    assert linked == RULES.keys() - {"unused-ignore"}


def test_error_table_is_made_from_the_rules():
    assert read("docs/errors.md") == error_page(), STALE


@pytest.mark.parametrize("name", cli.list_commands(click.Context(cli)))
def test_every_command_and_option_is_listed(name):
    options = cli.get_command(click.Context(cli), name).params
    shown = (one for one in options if isinstance(one, click.Option) and not one.hidden)
    flags = {flag for one in shown for flag in one.opts if flag.startswith("--")}
    assert flags - set(re.findall(r"--[\w-]+", read("docs/cli.md"))) == set()
    assert re.search(rf"^\| `{name}\b", read("README.md"), re.MULTILINE)


def test_every_key_of_the_json_report_is_described():
    section = read("docs/cli.md").partition("## The JSON report")[2].partition("\n## ")[0]
    described = set(re.findall(r"\w+", " ".join(re.findall(r"`(.*?)`", section))))
    assert keys_in(report(PROJECT, "fixtures", "--no-cache")) - described == set()


def test_readme_lists_every_page():
    assert [name for name in MANUAL if f"]({name})" not in read("README.md")] == []


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    if not (anchor and target.exists()):
        return target.exists()
    headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
    return anchor in {re.sub(r"[^\w -]", "", one).replace(" ", "-").lower() for one in headings}


@pytest.mark.parametrize("name", [*OTHER_PAGES, *MANUAL])
def test_links_lead_somewhere(name):
    prose = re.sub(r"(?ms)^```.*?^```$|`[^`\n]*`", "", read(name))
    links = re.findall(r"\]\((?!\w+:)([^)]+)", prose)
    assert [link for link in links if not leads_somewhere(PROJECT / name, link)] == []


def test_the_example_rule_works(tmp_path):
    code = textwrap.dedent(re.search(r"(?s)```python\n(.*?) *```", read("CONTRIBUTING.md"))[1])
    exec(code, module := {})
    inventory = inventory_of(tmp_path, namespace("bad", '"a.b"') + namespace("good"))
    (finding,) = module["RULE"].check(inventory)
    assert str(finding.address) == "kubernetes_namespace_v1.bad"
