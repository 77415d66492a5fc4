import json

import pytest

from tests.builders import namespace, namespace_entry
from tests.repositories import Repository
from tests.roots import changed, output, output_of, remote_state
from tests.support import PROVIDER, report, run, write

SETTINGS = ".tfk8s-doctor.toml"
ROOT = (
    PROVIDER
    + 'variable "jobs" { default = "jobs" }\nvariable "web" { default = "web" }\n'
    + namespace("web", "var.web")
    + namespace("jobs", "var.jobs")
)
SOUND, CLASH = 'jobs = "batch"\n', 'jobs = "web"\n'


def verdicts(document):
    assert not document["failures"], document["failures"]
    return [(finding["severity"], finding["environments"]) for finding in document["findings"]]


def checked(folder, files, *options):
    return verdicts(report(write(folder, {"main.tf": ROOT} | files), *options))


@pytest.mark.parametrize(
    "layout",
    [
        "{}.tfvars",
        "envs/{}.tfvars",
        "environments/{}/terraform.tfvars",
        "env/{}/values.tfvars",
        "{}/terraform.tfvars",
        "workspace_variables/{}.tfvars",
    ],
)
def test_the_usual_layouts(tmp_path, layout):
    files = {layout.format("dev"): SOUND, layout.format("prod"): CLASH}
    assert checked(tmp_path, files) == [("error", ["prod"])]


def test_files_that_differ_only_in_their_values_are_environments(tmp_path):
    files = {"east.tfvars.json": json.dumps({"jobs": "web"}), "west.tfvars": SOUND}
    assert checked(tmp_path, files) == [("error", ["east"])]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("example.tfvars", CLASH),
        ("prod.sample.tfvars", CLASH),
        ("terraform.tfvars.example", CLASH),
        ("envs/backend-prod.tfvars", CLASH),
        ("envs/prod.tfvars", CLASH + 'bucket = "b"\nkey = "k"\n'),
        ("examples/prod.tfvars", CLASH),
    ],
)
def test_examples_and_backend_settings_are_none(tmp_path, name, text):
    assert checked(tmp_path, {name: text}) == []


def test_one_entry_names_all_in_which_it_holds(tmp_path):
    files = {"dev.tfvars": SOUND, "prod.tfvars": CLASH, "staging.tfvars": 'web = "jobs"'}
    assert checked(tmp_path, files) == [("error", ["prod", "staging"])]
    assert "environments prod and staging" in " ".join(run(tmp_path, "check").output.split())


@pytest.mark.parametrize(
    ("required", "severity"), [("", "warning"), ('variable "team" {}', "error")]
)
def test_common_values_are_a_guess_unless_they_are_required(tmp_path, required, severity):
    files = {
        "team.tf": required,
        "envs/common.tfvars": 'web = "batch"\nteam = "a"',
        "envs/dev.tfvars": 'jobs = "other"',
        "envs/prod.tfvars": SOUND,
    }
    assert checked(tmp_path, files) == [(severity, ["prod"])]


def test_a_stray_file_may_not_be_used(tmp_path):
    assert checked(tmp_path, {"mine.tfvars": CLASH}) == [("warning", ["mine"])]
    files = {"mine.tfvars": SOUND, "terraform.tfvars": CLASH}
    assert checked(tmp_path, files) == [("warning", ["defaults"])]


def test_files_above_the_root(tmp_path):
    files = {
        "roots/shop/main.tf": ROOT + 'variable "team" {}',
        "variables/prod/common.tfvars": 'team = "a"',
        "variables/prod/shop.tfvars": CLASH,
        "variables/dev/common.tfvars": 'team = "b"',
        "variables/dev/other.tfvars": CLASH,
    }
    assert verdicts(report(write(tmp_path, files))) == [("error", ["prod"])]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--env", "dev"], []),
        (["--env", "prod"], [("error", ["prod"])]),
        (["--var-file", "prod.tfvars"], [("error", [])]),
        (["--var-file", "dev.tfvars"], []),
        (["--workspace", "dev"], []),
        (["--var", "jobs=other"], []),
    ],
)
def test_choosing(tmp_path, options, expected):
    assert checked(tmp_path, {"dev.tfvars": SOUND, "prod.tfvars": CLASH}, *options) == expected


def test_an_unknown_name(tmp_path):
    result = run(write(tmp_path, {"main.tf": ROOT, "prod.tfvars": ""}), "check", "--env", "prd")
    assert result.exit_code == 2 and "there are only prod" in result.stderr


def test_a_broken_environment_hides_no_other(tmp_path):
    document = report(write(tmp_path, {"main.tf": ROOT, "dev.tfvars": "a =", "prod.tfvars": CLASH}))
    assert "in the environment dev" in document["failures"][0]["message"]
    assert [finding["environments"] for finding in document["findings"]] == [["prod"]]


def test_a_state_is_that_of_only_one_environment(tmp_path):
    state = {"version": 4, "resources": [namespace_entry("kubernetes_namespace_v1.old", "batch")]}
    files = {"dev.tfvars": SOUND, "prod.tfvars": "", "terraform.tfstate": json.dumps(state)}
    assert ("warning", ["dev"]) in checked(tmp_path, files)
    assert "error" not in dict(checked(tmp_path, files))
    assert checked(tmp_path, files, "--env", "dev") == [("error", ["dev"])]


def test_named_in_the_settings(tmp_path):
    settings = """
        [environments.blue]
        var_files = ["a.values"]
        [environments.green]
        workspace = "web"
        [environments.other]
        var_files = ["only-in-other-roots.tfvars"]
    """
    root = ROOT.replace("var.jobs", 'terraform.workspace == "web" ? "web" : var.jobs')
    files = {SETTINGS: settings, "main.tf": root, "a.values": SOUND, "prod.tfvars": CLASH}
    document = report(write(tmp_path, files))
    assert verdicts(document) == [("error", ["green"])]
    assert [one["name"] for one in document["roots"][0]["environments"]] == ["blue", "green"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("[environments.a]\nlive = true", "cannot be a setting"),
        ('[environments.a]\nvar_file = "x"', 'Did you mean "var_files"'),
        ('[environments."a b"]', "an environment's name"),
        ('[[root]]\npath = "."\n[root.environments.a]\nvar_files = ["x"]', 'no file "x"'),
    ],
)
def test_mistakes_in_the_settings(tmp_path, settings, words):
    [failure] = report(write(tmp_path, {"main.tf": ROOT, SETTINGS: settings}))["failures"]
    assert words in failure["message"] and failure["location"]["path"] == SETTINGS


def test_var_files_of_a_root_entry_keep_their_meaning(tmp_path):
    files = {SETTINGS: 'var_files = ["dev.tfvars"]', "dev.tfvars": SOUND, "prod.tfvars": CLASH}
    assert checked(tmp_path, files) == []


def test_a_baseline_written_with_a_var_file_still_matches(tmp_path):
    write(tmp_path, {"main.tf": ROOT, "dev.tfvars": CLASH, "prod.tfvars": CLASH})
    run(tmp_path, "check", "--var-file", "prod.tfvars", "--write-baseline", "known.json")
    assert verdicts(report(tmp_path, "--baseline", "known.json")) == []


def hook(repository, *files):
    return json.loads(run(repository.path, "hook", *files, "--format", "json").stdout)


def test_a_changed_file_selects_its_environment_in_the_hook(tmp_path):
    repository = Repository(tmp_path)
    repository.commit({"main.tf": ROOT, "envs/dev.tfvars": SOUND, "envs/prod.tfvars": SOUND})
    repository.write({"envs/prod.tfvars": CLASH})
    for files, names in ([], ["prod"]), (["main.tf"], ["dev", "prod"]):
        document = hook(repository, "--first-apply", "envs/prod.tfvars", *files)
        assert [one["name"] for one in document["roots"][0]["environments"]] == names
        assert ("error", ["prod"]) in verdicts(document)


def test_the_hook_checks_the_roots_that_depend_on_a_changed_one(tmp_path):
    roots = {
        "platform": output("name", '"a"'),
        "apps": remote_state() + namespace(name=output_of("name")),
        "other": namespace("other", '"other"'),
    }
    document = hook(changed(tmp_path, roots, {"platform": ""}), "platform/main.tf")
    assert [root["root"] for root in document["roots"]] == ["platform", "apps"]
    assert [finding["rule"] for finding in document["findings"]] == ["output-missing"]


def test_the_hook_sees_what_an_unchanged_root_declares(tmp_path):
    repository = changed(tmp_path, {"platform": namespace(), "apps": ""}, {"apps": namespace()})
    document = hook(repository, "apps/main.tf")
    assert [root["root"] for root in document["roots"]] == ["apps"]
    assert [finding["rule"] for finding in document["findings"]] == ["object-declared-twice"]


@pytest.mark.parametrize("name", ["prod.tfvars", "eu1.tfvars", "common.tfvars", "prod"])
def test_a_dangling_link_is_named(tmp_path, name):
    write(tmp_path, {"main.tf": 'variable "env" {}', "envs/dev.tfvars": 'env = "dev"'})
    (tmp_path / "envs" / name).symlink_to("../retired")
    result = run(tmp_path, "check")
    assert result.exit_code == 2
    assert f"envs/{name} is a link to ../retired" in " ".join(result.output.split())


def test_a_link_to_secrets_that_this_machine_lacks_stops_nothing(tmp_path):
    write(tmp_path, {"main.tf": 'variable "env" {}', "envs/dev.tfvars": 'env = "dev"'})
    (tmp_path / "envs/secrets.tfvars").symlink_to("../vault")
    assert run(tmp_path, "check").exit_code == 0
