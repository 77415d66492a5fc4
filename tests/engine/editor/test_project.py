"""The findings in unsaved text, from one edit to the next."""

import gc
import itertools
import random

import pytest

from tests.repositories import BACKEND, PAIR, Repository, git_environment
from tests.support import run, write
from tfk8s_doctor.engine.editor.project import Project
from tfk8s_doctor.hcl.source import Source, Splice
from tfk8s_doctor.system.memory import Cancelled

PROVIDER = 'provider "kubernetes" {\n  config_path = "~/.kube/config"\n}\n'
POD = """\
resource "kubernetes_manifest" "pod" {
  manifest = {
    apiVersion = "v1"
    kind       = "Pod"
    metadata   = { name = "pod", namespace = "default" }
    spec = {
      restartPolicy = "Never"
      containers    = [{ name = "web", image = "web" }]
    }
  }
}
"""
MISSPELT = POD.replace("restartPolicy", "restartPolcy")
YAML = """\
apiVersion: v1
kind: Pod
metadata:
  name: other
  namespace: default
spec:
  restartPolicy: Never
  containers:
  - {name: web, image: web}
"""
READS = 'resource "kubernetes_manifest" "read" {\n  manifest = yamldecode(%s)\n}\n'


def check(project, **texts):
    opened = {project.top / name.replace("_", "."): text for name, text in texts.items()}
    return project.check(opened, bool)


def places(problems):
    return sorted((p.span.path.rpartition("/")[2], p.span.line, p.rule or "") for p in problems)


def fixed(text, fix, path):
    source = Source(path, text.encode())
    return source.spliced(Splice(*source.extent(one.span), one.text) for one in fix.edits)


@pytest.fixture
def project(tmp_path):
    return Project(write(tmp_path, {"provider.tf": PROVIDER}))


def committed(folder, files):
    Repository(folder).commit({"provider.tf": PROVIDER, **files})
    return Project(folder)


def test_checks_a_file_that_is_not_on_disk(project):
    assert places(check(project, new_tf=MISSPELT)) == [("new.tf", 7, "schema-mismatch")]
    assert check(project, new_tf=POD) == []
    assert not (project.top / "new.tf").exists()


def test_checks_a_module_through_its_callers(project):
    call = 'module "m" {\n  source = "../m"\n  policy = "%s"\n}\n'
    write(project.top, {"a/main.tf": call % "Never", "b/main.tf": call % "Often"})
    text = POD.replace('"Never"', "var.policy") + 'variable "policy" {}\n'
    (problem,) = check(project, **{"m/main_tf": text})
    assert "Often" in problem.message and "In the root b." in problem.message


@pytest.mark.parametrize("call", ['file("a.yaml")', 'templatefile("a.yaml", {})'])
def test_a_fault_in_yaml_is_shown_there_and_links_to_the_block(project, call):
    write(project.top, {"main.tf": READS % call, "a.yaml": YAML})
    block, written = check(project, a_yaml=YAML.replace("restartPolicy", "restartPolcy"))
    assert places([written]) == [("a.yaml", 7, "schema-mismatch")]
    assert [label.span for label in written.related] == [block.span]


def test_takes_head_as_applied_as_the_hook_does(tmp_path):
    project = committed(tmp_path, {**PAIR, "backend.tf": BACKEND})
    assert check(project, widget_tf=PAIR["widget.tf"]) == []


def test_names_a_change_that_is_left_unchecked(tmp_path):
    project = committed(tmp_path, {})
    (problem,) = check(project, main_tf=READS % "var.text" + 'variable "text" {}\n')
    assert (problem.severity, problem.span.line) == ("note", 1)
    assert "var.text" in problem.message


def test_honours_the_settings_and_the_baseline(project):
    write(project.top, {"main.tf": MISSPELT})
    assert check(project, main_tf=MISSPELT)
    run(project.top, "check", "--write-baseline", "known.json", env=git_environment())
    write(project.top, {".tfk8s-doctor.toml": 'baseline = "known.json"\n'})
    assert project.has_changed_on_disk()
    assert check(project, main_tf=MISSPELT) == []


@pytest.mark.parametrize(
    "typed",
    [
        'resource "kubernetes_manifest" "new" {\n  manifest = {\n    kind = \n',
        'resource "kubernetes_manifest" "new\n',
        'module "new" {\n}\n',
        "reso\n",
        "locals {\n  a = local.a\n}\n",
    ],
)
def test_a_half_typed_block_keeps_the_other_findings(project, typed):
    problems = check(project, main_tf=typed + MISSPELT)
    (finding,) = (one for one in problems if one.rule)
    assert finding.span.line == 7 + typed.count("\n")
    assert len(problems) == 2
    assert fixed(typed + MISSPELT, finding.fixes[0], project.top / "main.tf") == typed + POD


def test_a_finding_in_a_deleted_file_is_shown_in_an_open_one(tmp_path):
    namespace = 'resource "kubernetes_namespace_v1" "a" {\n  metadata { name = "a" }\n}\n'
    project = committed(tmp_path, {"gone.tf": namespace, "main.tf": POD})
    (tmp_path / "gone.tf").unlink()
    assert places(check(project, main_tf=POD)) == [("main.tf", 1, "destroys-data")]


def test_a_half_typed_block_does_not_count_as_deleted(tmp_path):
    namespace = 'resource "kubernetes_namespace_v1" "a" {\n  metadata {\n    name = "a"\n  }\n}\n'
    pod = POD.replace('"default"', '"a"')
    project = committed(tmp_path, {"main.tf": namespace + pod})
    assert any(one.rule for one in check(Project(tmp_path), main_tf=pod))
    (problem,) = check(project, main_tf=namespace.replace("  }\n", "labels = {\n") + pod)
    assert problem.rule is None


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("restartPolicy", "restart_policy"),
        ("containers", "contianers"),
        ("Never", "never"),
        ("Pod", "Podd"),
        ("apiVersion", "apiversion"),
    ],
)
@pytest.mark.parametrize("name", ["main.tf", "a.yaml"])
def test_a_guess_puts_the_near_name(project, name, right, wrong):
    write(project.top, {"other.tf": READS % 'file("a.yaml")', "a.yaml": YAML})
    path, text = project.top / name, POD if name == "main.tf" else YAML
    broken = text.replace(right, wrong)
    (fix,) = {fix for one in project.check({path: broken}, bool) for fix in one.fixes}
    assert fix.is_guess
    assert fixed(broken, fix, path) == text


def test_a_safe_edit_is_a_fix(project):
    text = POD.replace('image = "web"', 'image = "web", resources = { limits = { cpu = "1000m" } }')
    write(project.top, {"main.tf": POD})
    ((fix,),) = (one.fixes for one in check(project, main_tf=text))
    assert not fix.is_guess
    assert fixed(text, fix, project.top / "main.tf") == text.replace("1000m", "1")


@pytest.mark.parametrize("in_git", [False, True])
def test_nothing_that_is_kept_hides_a_finding(project, in_git):
    """After any edits, on disk too, the findings are those of a new process."""
    choices = {
        "main.tf": [
            POD.replace('"Never"', value) + READS % 'templatefile("a.yaml", { p = local.policy })'
            for value in ("local.policy", 'try(local.more.x, "Never")', 'trimspace(file("p.txt"))')
        ],
        "locals.tf": [
            f"{margin}locals {{\n  policy = {policy}\n  more = {more}\n}}\n"
            for margin in ("", "\n")
            for policy in ('"Never"', '"Often"', 'sensitive("Often")', "timestamp()", "[]")
            for more in ("{}", '{ x = "Seldom" }')
        ],
        "a.yaml": [YAML, YAML.replace("Never", "${p}"), YAML.replace("spec", "sepc"), "a: ["],
        "p.txt": ["Never", "Rarely"],
    }
    generator, seen = random.Random(1), set()
    write(project.top, {name: texts[0].encode() for name, texts in choices.items()})
    opened = {project.top / "other.tf": ""}
    for turn, name in enumerate(itertools.islice(itertools.cycle(choices), 40)):
        if in_git and turn % 9 == 0:
            Repository(project.top).commit()
        write(project.top, {name: generator.choice(choices[name]).encode()})
        problems = project.check(opened, bool)
        assert problems == Project(project.top).check(opened, bool)
        seen.add(tuple(problems))
    assert len(seen) > 6


def test_an_unchanged_object_is_not_evaluated_again(project):
    write(project.top, {"pod.tf": POD})

    def body(text):
        check(project, main_tf=text)
        return project.roots_using(project.top / "main.tf")[0].declared[0].config.body

    assert body("") is body("locals {}\n")


def test_a_cancelled_check_stops_and_spoils_nothing(project):
    opened, asked = {project.top / "main.tf": MISSPELT}, itertools.count()
    with pytest.raises(Cancelled):
        project.check(opened, lambda: next(asked) > 20)
    assert places(project.check(opened, bool)) == [("main.tf", 7, "schema-mismatch")]


def test_sees_a_commit_and_a_new_file(tmp_path):
    project = committed(tmp_path, {"main.tf": POD})
    for change in (
        lambda: write(tmp_path, {"new.tf": ""}),
        lambda: Repository(tmp_path).commit(),
    ):
        check(project, main_tf=POD)
        assert not project.has_changed_on_disk()
        change()
        assert project.has_changed_on_disk()


def test_keeps_no_more_after_more_edits(project):
    write(project.top, {**PAIR, "pod.tf": POD})

    def objects_after(edits):
        for number in edits:
            check(project, **{"crd_tf": PAIR["crd.tf"] + "\n" * (number % 2) + f"# {number}\n"})
        gc.collect()
        return len(gc.get_objects())

    warm = objects_after(range(40))
    assert objects_after(range(40, 140)) - warm < 400
