import re
from urllib.parse import unquote

import pytest

from tests.repositories import KIND_LINE, WIDGET
from tests.support import PROVIDER, run, write
from tfk8s_doctor.report.check.formats import FORMATS

ACTIONS = {"GITHUB_ACTIONS": "true"}
_COMMAND = re.compile(r"\s*::(\S+?)(?: (.*?))?::(.*)")


def commands(output):
    """Each workflow command as a runner would read it: its name, properties and message."""
    assert "##[" not in output
    found = filter(None, map(_COMMAND.match, output.splitlines()))
    return [
        (
            match[1],
            {k: unquote(v) for k, v in (pair.split("=", 1) for pair in match[2].split(","))},
            unquote(match[3]),
        )
        for match in found
    ]


def annotations(folder, *arguments, **env):
    return commands(run(folder, "check", *arguments, env=ACTIONS | env).stdout)


def test_it_is_the_default_under_github_actions_and_keeps_the_log_readable(checkout):
    result = run(checkout, "check", env=ACTIONS)
    assert result.exit_code == 1
    assert result.stdout.startswith(run(checkout, "check").stdout)
    [(level, properties, message)] = commands(result.stdout)
    assert level == "error"
    assert properties == {
        "title": "tfk8s-doctor (crd-created-in-same-plan)",
        "file": "infra/widget.tf",
        "line": str(KIND_LINE),
        "endLine": str(KIND_LINE),
        "col": "18",
        "endColumn": "25",
    }
    assert "\nApply first: -target=kubernetes_manifest.crd\n" in message
    assert annotations(checkout, "--format=text") == []


@pytest.mark.parametrize(
    ("start", "path"), [("infra", "."), ("docs", "../infra"), ("..", "checkout/infra")]
)
def test_paths_start_at_the_repository(checkout, start, path):
    (checkout / "docs").mkdir()
    [(_, properties, message)] = annotations(checkout / start, path)
    assert properties["file"] == "infra/widget.tf"
    assert "See infra/crd.tf:1" in message


def test_paths_in_a_submodule_start_at_the_workspace(checkout):
    write(checkout, {"infra/.git": "gitdir: ../.git/modules/infra\n"})
    [(_, properties, _)] = annotations(checkout / "infra", GITHUB_WORKSPACE=str(checkout))
    assert properties["file"] == "infra/widget.tf"


def test_a_checkout_without_git_starts_at_the_workspace(checkout):
    (checkout / ".git").rmdir()
    [(_, properties, _)] = annotations(checkout / "infra", GITHUB_WORKSPACE=str(checkout))
    assert properties["file"] == "infra/widget.tf"


def test_a_path_with_separators_survives(checkout):
    (checkout / "infra").rename(checkout / "a,line=9::b%0A")
    [(_, properties, _)] = annotations(checkout)
    assert (properties["file"], properties["line"]) == ("a,line=9::b%0A/widget.tf", str(KIND_LINE))


def test_each_cause_gets_one_of_the_ten_annotations(checkout):
    many = "".join(WIDGET.replace("widget", f"w{n}").replace("blue", f"w{n}") for n in range(15))
    last = 'resource "kubernetes_manifest" "last" {\n  manifest = "text"\n}\n'
    write(checkout, {"infra/widget.tf": many + last})
    output = run(checkout, "check", env=ACTIONS).stdout
    titles = [properties["title"] for _, properties, _ in commands(output)]
    assert len(titles) == 10
    assert titles[1] == "tfk8s-doctor (manifest-malformed)"
    assert "which leaves 6 errors to this log" in output


def test_a_line_in_a_shared_module_gets_one_annotation(checkout):
    (checkout / "infra/main.tf").unlink()
    caller = PROVIDER + 'module "shop" { source = "../infra" }\n'
    write(checkout, {"a/main.tf": caller, "b/main.tf": caller})
    [(_, _, message)] = annotations(checkout)
    assert message.endswith("The same holds in 1 other root.")


def test_a_long_message_is_cut(checkout):
    write(checkout, {"infra/widget.tf": WIDGET.replace("widget", "w" * 5000)})
    write(
        checkout,
        {
            "infra/crd.tf": (checkout / "infra/crd.tf")
            .read_text()
            .replace('"crd"', '"' + "c" * 5000 + '"')
        },
    )
    [(_, _, message)] = annotations(checkout)
    assert len(message) == 4096


def test_a_root_that_cannot_be_checked_is_annotated(checkout):
    write(checkout, {"broken/main.tf": "#\n#\nresource {{{"})
    (level, properties, message), _ = annotations(checkout)
    assert (level, properties["file"], properties["line"]) == ("error", "broken/main.tf", "3")
    assert message.startswith("The root broken could not be checked")


def test_a_check_that_cannot_start_is_annotated(checkout):
    [(level, _, message)] = annotations(checkout, "nowhere")
    assert (level, message) == ("error", "nowhere: no such file or folder")


@pytest.mark.parametrize("name", FORMATS)
def test_no_text_of_a_configuration_becomes_a_command(checkout, name):
    key = r"\n::warning title=a::x\r::notice title=a::y\u2028::error title=a::z ##[group]"
    widget = WIDGET.replace("{\n", f'{{\n  for_each = toset(["{key}"])\n', 1)
    widget = widget.replace('"Widget"', '"Widget" # ##[warning]comment')
    write(checkout, {"infra/widget.tf": widget, "::error title=theirs::/main.tf": "{"})
    (checkout / "infra").rename(checkout / "x\n::error title=theirs::")
    result = run(checkout, "check", "--format", name, env=ACTIONS)
    titles = [properties["title"] for _, properties, _ in commands(result.output)]
    ours = ["tfk8s-doctor (cannot-check)", "tfk8s-doctor (crd-created-in-same-plan)"]
    assert titles == (ours if name == "github" else [])


def test_the_job_summary_is_added_to(checkout, tmp_path):
    (summary := tmp_path / "summary.md").write_text("Earlier")
    annotations(checkout, GITHUB_STEP_SUMMARY=str(summary))
    assert summary.read_text() == "Earlier\n" + run(checkout, "check", "--format=markdown").stdout


@pytest.mark.parametrize("room", [0, 150, 600])
def test_the_job_summary_stays_within_the_limit(checkout, tmp_path, room):
    (summary := tmp_path / "summary.md").write_text("x" * (2**20 - room))
    annotations(checkout, GITHUB_STEP_SUMMARY=str(summary))
    assert summary.stat().st_size <= 2**20
    assert ("tfk8s-doctor: 1 error" in summary.read_text()) == bool(room)


def test_a_job_summary_that_cannot_be_written_fails_nothing(checkout):
    result = run(checkout, "check", env=ACTIONS | {"GITHUB_STEP_SUMMARY": str(checkout)})
    assert (result.exit_code, len(commands(result.stdout))) == (1, 1)
    assert "no job summary was written" in result.stderr
