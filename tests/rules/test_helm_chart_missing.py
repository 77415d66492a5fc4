import pytest

from tests.builders import findings_of, release, verdicts
from tests.charts import HELM, chart, local_release

ERROR = [("error", "helm-chart-missing", "helm_release.app")]
WARNING = [("warning", *ERROR[0][1:])]
NEEDY = chart(more="dependencies: [{name: db, version: 1.0.0, condition: never}]")


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("./nope", ERROR),
        ("${path.module}/nope", ERROR),
        ("charts/team/nope", ERROR),
        ("./app/templates", ERROR),
        ("./app", []),
        ("app", []),
        ("bitnami/redis", []),
        ("oci://registry.example.com/charts/redis", []),
        ("/outside/the/tree", []),
    ],
)
def test_paths(path, expected, tmp_path):
    assert verdicts(tmp_path, local_release(path=path), files=chart({})) == expected


def test_provider_2_finds_out_only_in_the_apply(tmp_path):
    pin = 'terraform {\n required_providers {\n helm = { version = "~> 2.0" }\n }\n}\n'
    assert [f.phase for f in findings_of(tmp_path, pin + local_release())] == ["apply"]
    assert [f.phase for f in findings_of(tmp_path, HELM + local_release())] == ["plan"]


def test_a_folder_hides_the_chart_of_a_repository(tmp_path):
    assert verdicts(tmp_path, release(chart="app"), files={"app/values.yaml": ""}) == ERROR
    assert verdicts(tmp_path, release(chart="app"), files=chart()) == WARNING


def test_a_subchart_must_be_there_even_if_it_is_disabled(tmp_path):
    assert verdicts(tmp_path, local_release(), files=NEEDY) == ERROR
    assert verdicts(tmp_path, local_release(rest="dependency_update = true")) == []
    assert verdicts(tmp_path, local_release(), state_unseen=True) == WARNING
    vendored = {"app/charts/any/Chart.yaml": "name: db\nversion: 1.0.0"}
    assert verdicts(tmp_path, local_release(), files=vendored) == []


def test_an_empty_folder_may_be_a_submodule(tmp_path):
    (tmp_path / "vendor").mkdir()
    assert verdicts(tmp_path, local_release(path="./vendor/charts/app")) == WARNING


@pytest.mark.parametrize(("version", "expected"), [("2.0.0", ERROR), ("v1.0.0", [])])
def test_the_version_must_be_that_of_a_local_chart(version, expected, tmp_path):
    text = HELM + local_release(rest=f'version = "{version}"')
    assert verdicts(tmp_path, text, files=chart()) == expected


CLONES = 'resource "terraform_data" "a" {\nprovisioner "local-exec" {\ncommand = "./clone"\n}\n}\n'
RUNS = 'data "external" "a" {\nprogram = ["./clone"]\n}\n'


@pytest.mark.parametrize(
    ("version", "writer", "awaited", "expected"),
    [
        (2, CLONES, "terraform_data.a", WARNING),
        (2, CLONES, "", ERROR),
        (3, CLONES, "terraform_data.a", ERROR),  # it looks while it plans
        (3, RUNS, "data.external.a", WARNING),
    ],
)
def test_the_run_itself_may_write_the_chart(version, writer, awaited, expected, tmp_path):
    pin = f'terraform {{\nrequired_providers {{\nhelm = {{ version = "~> {version}.0" }}\n}}\n}}\n'
    text = pin + writer + local_release(rest=f"depends_on = [{awaited}]")
    assert verdicts(tmp_path, text) == expected
