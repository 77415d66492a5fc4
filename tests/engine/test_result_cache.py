"""A second `check` leaves unchanged roots alone, and reports what a first one would."""

import os
import random
import shutil
import typing
from dataclasses import fields, is_dataclass
from pathlib import Path

import pytest

from tests.repositories import BACKEND, CRD_YAML, PAIR, WIDGET, Repository, under
from tests.roots import output, output_of, provider, remote_state
from tests.support import PROVIDER, run, write
from tfk8s_doctor.analysis import validation
from tfk8s_doctor.engine.check import checking, result_json
from tfk8s_doctor.engine.check.outcome import MaskedOutcome
from tfk8s_doctor.engine.failures import Failure
from tfk8s_doctor.engine.result import RootResult
from tfk8s_doctor.lang.functions import patterns
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.system import trace

BAD, GOOD = "Bad_Name", "goodname"  # equally long
CONFIG_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, namespace: default}\n"
FROM_FILES = """
resource "kubernetes_manifest" "all" {
  for_each = fileset(path.module, "yaml/**/*.yaml")
  manifest = yamldecode(file(each.value))
}
"""
RELEASE = 'resource "helm_release" "r" {\n  name = "r"\n  chart = "./chart"\n}\n'
CHART = "apiVersion: v2\nname: c\nversion: 1.0.0\n"
INSTALLS = '[[chart.crds]]\ngroups = ["shop.example.com"]\n'
CLOUD = BACKEND + 'resource "aws_s3_bucket" "b" {}\n'
IGNORE = "# tfk8s-doctor:ignore object-invalid\n"


class Link(str):
    pass


def namespace(name, label="n"):
    return f'resource "kubernetes_namespace" "{label}" {{\n  metadata {{ name = {name} }}\n}}\n'


def app(*blocks, **files):
    return {"app/main.tf": PROVIDER + "".join(blocks)} | under("app", files)


def call(source, arguments=""):
    return f'module "m" {{\n  source = "{source}"\n  {arguments}\n}}\n'


def downloads(folder):
    entry = f'{{"Key": "m", "Source": "a/b/c", "Dir": ".terraform/modules/{folder}"}}'
    return {"app/.terraform/modules/modules.json": f'{{"Modules": [{entry}]}}'}


def aliased(context):
    resource = namespace(f'"{GOOD}"').replace("{\n", "{\n  provider = kubernetes.b\n", 1)
    return provider(f'alias = "b"\nconfig_context = "{context}"') + resource


def lock(version):
    return f'provider "registry.terraform.io/hashicorp/helm" {{\n  version = "{version}"\n}}\n'


FINE, WRONG = namespace(f'"{GOOD}"'), namespace(f'"{BAD}"')
BY_VARIABLE = f'variable "name" {{ default = "{GOOD}" }}\n' + namespace("var.name")
BY_FILE = namespace(f'try(file("../data/name"), "{GOOD}")')
BY_OUTPUT = remote_state() + namespace(output_of("name"))
UNIT = 'terraform { source = "../modules/m" }\n'
DEPENDENT = (
    UNIT
    + 'dependency "a" { config_path = "../a" }\ninputs = { name = dependency.a.outputs.name }\n'
)
NAMES = {"good": GOOD, "bad": BAD}
UNITS = {
    f"{folder}/{file}": text
    for folder, name in NAMES.items()
    for file, text in {"terragrunt.hcl": "", "main.tf": output("name", f'"{name}"')}.items()
}
MODULE = {"modules/m/main.tf": PROVIDER + BY_VARIABLE}
HELM = 'provider "helm" {}\n' + RELEASE.replace("}", '  set {\nname = "a"\nvalue = "b"\n}\n}')
STATE = """{"version": 4, "resources": [{"mode": "managed", "type": "kubernetes_namespace",
  "name": "old", "provider": "provider[\\"registry.terraform.io/hashicorp/kubernetes\\"]",
  "instances": [{"attributes": {"id": "goodname", "metadata": [{"name": "goodname"}]}}]}]}"""

# Each change alters the report of the root `app`. None: the file is deleted.
CHANGES = {
    "an edit": (app(FINE), app(WRONG)),
    "a new file": (app(FINE), {"app/more.tf": namespace(f'"{BAD}"', "m")}),
    "a deleted file": (app(**{"more.tf": WRONG}), {"app/more.tf": None}),
    "a file that is a link": (
        app(**{"more.tf": Link("../shared/n.txt")}) | {"shared/n.txt": FINE},
        {"shared/n.txt": WRONG},
    ),
    "a module": (app(call("../m")) | {"m/main.tf": FINE}, {"m/main.tf": WRONG}),
    "a module that another root has loaded first": (
        app(call("../m")) | {"m/main.tf": FINE, "a/main.tf": PROVIDER + call("../m")},
        {"m/main.tf": WRONG},
    ),
    "a module that was missing": (app(call("../.vendor/m")), {".vendor/m/main.tf": WRONG}),
    "a module that was outside": (
        app(call("../.links/m")) | {".links/m": Link("../.."), ".m/main.tf": WRONG},
        {".links/m": Link("../.m")},
    ),
    "init": (app(call("a/b/c")) | {"app/.terraform/modules/m/main.tf": WRONG}, downloads("m")),
    "a downloaded module": (
        app(call("a/b/c")) | downloads("m") | {"app/.terraform/modules/m/main.tf": FINE},
        {"app/.terraform/modules/m/main.tf": WRONG},
    ),
    "a workspace": (
        app(namespace("terraform.workspace")) | {"app/.terraform/environment": GOOD},
        {"app/.terraform/environment": BAD},
    ),
    "a lock file": (
        app(HELM, **{".terraform.lock.hcl": lock("2.17.0"), "chart/Chart.yaml": CHART}),
        {"app/.terraform.lock.hcl": lock("3.1.2")},
    ),
    "new variables": (app(BY_VARIABLE), {"app/a.auto.tfvars": f'name = "{BAD}"\n'}),
    "an environment": (
        app(BY_VARIABLE) | {f"app/env/{e}.tfvars": f'name = "{GOOD}"\n' for e in ("dev", "prod")},
        {"app/env/prod.tfvars": f'name = "{BAD}"\n'},
    ),
    "new environments": (
        app(BY_VARIABLE),
        {f"app/env/{e}.tfvars": f'name = "{BAD}"\n' for e in ("dev", "prod")},
    ),
    "a file that is read": (app(BY_FILE) | {"data/name": GOOD}, {"data/name": BAD}),
    "a file that another root has read first": (
        app(BY_FILE) | {"data/name": GOOD, "a/main.tf": PROVIDER + BY_FILE},
        {"data/name": BAD},
    ),
    "a file that was missing": (app(BY_FILE) | {"data/other": ""}, {"data/name": BAD}),
    "a folder that was missing": (app(BY_FILE), {"data/name": BAD}),
    "a link to a file": (
        app(BY_FILE) | {"data/name": Link("good"), "data/good": GOOD, "data/bad": BAD},
        {"data/name": Link("bad")},
    ),
    "a link to a folder": (
        app(BY_FILE) | {"data": Link("good"), "good/name": GOOD, "bad/name": BAD},
        {"data": Link("bad")},
    ),
    "a link that led nowhere": (
        app(BY_FILE) | {"data/name": Link("../later/name"), "later/other": ""},
        {"later/name": BAD},
    ),
    "a file under a fileset": (
        app(FROM_FILES, **{"yaml/deep/a.yaml": CONFIG_MAP % GOOD}),
        {"app/yaml/deep/b.yaml": CONFIG_MAP % BAD},
    ),
    "a chart": (
        app(RELEASE, WIDGET, **{"chart/Chart.yaml": CHART}),
        {"app/chart/crds/w.yaml": CRD_YAML},
    ),
    "a CRD elsewhere": (
        app(WIDGET) | {"a/main.tf": PROVIDER + WIDGET, "far/away/crd.yaml": ""},
        {"far/away/crd.yaml": CRD_YAML.replace("integer", "object")},
    ),
    "a root that installs its CRD": (
        app(WIDGET) | {"crds/main.tf": CLOUD, "crds/crd.yaml": CRD_YAML.replace("Widget", "W")},
        under("crds", PAIR | {"widget.tf": ""}),
    ),
    "a state": (app(FINE), {"app/terraform.tfstate": STATE}),
    "new settings": (app(WRONG), {".tfk8s-doctor.toml": '[rules]\nobject-invalid = "note"\n'}),
    "the catalog in the settings": (
        app(RELEASE.replace("./chart", "widgets"), WIDGET) | {".tfk8s-doctor.toml": ""},
        {".tfk8s-doctor.toml": '[[chart]]\nname = "widgets"\n' + INSTALLS},
    ),
    "an output that it reads": (
        app(BY_OUTPUT) | {"platform/main.tf": PROVIDER + output("name", f'"{GOOD}"')},
        {"platform/main.tf": PROVIDER + output("name", f'"{BAD}"')},
    ),
    "a file behind the output of an output": (
        app(BY_OUTPUT)
        | {"platform/main.tf": PROVIDER + remote_state("z") + output("name", output_of("n", "z"))}
        | {"z/main.tf": PROVIDER + output("n", 'file("name")'), "z/name": GOOD},
        {"z/name": BAD},
    ),
    "where another root keeps its state": (
        app(BY_OUTPUT) | {"platform/main.tf": BACKEND + output("name", f'"{BAD}"')},
        {"platform/main.tf": PROVIDER + output("name", f'"{BAD}"')},
    ),
    "a root on its cluster": (
        {"app/main.tf": provider() + FINE, "a/main.tf": provider()},
        {"a/main.tf": provider() + FINE},
    ),
    "a root that joins its cluster": (
        {"app/main.tf": provider() + FINE, "a/main.tf": provider('config_context = "b"') + FINE},
        {"a/main.tf": provider() + FINE},
    ),
    "a loop that closes elsewhere": (
        {"app/main.tf": PROVIDER + remote_state("a") + FINE + output("o", 1)}
        | {"a/main.tf": provider() + WIDGET + output("o", 1), "b/crd.yaml": CRD_YAML}
        | {"b/main.tf": provider() + PAIR["crd.tf"]},
        {"b/main.tf": provider() + PAIR["crd.tf"] + remote_state("app")},
    ),
    "a Terragrunt include": (
        MODULE
        | {"app/terragrunt.hcl": UNIT + 'include { path = find_in_parent_folders("root.hcl") }\n'}
        | {"root.hcl": f'inputs = {{ name = "{GOOD}" }}\n'},
        {"root.hcl": f'inputs = {{ name = "{BAD}" }}\n'},
    ),
    "a Terragrunt source": (
        MODULE | {"app/terragrunt.hcl": UNIT},
        {"modules/m/main.tf": PROVIDER + WRONG},
    ),
    "a Terragrunt dependency": (
        MODULE
        | {"app/terragrunt.hcl": DEPENDENT, "a/terragrunt.hcl": ""}
        | {"a/main.tf": output("name", f'"{GOOD}"')},
        {"a/main.tf": output("name", f'"{BAD}"')},
    ),
    "a link to a dependency": (
        MODULE | {"app/terragrunt.hcl": DEPENDENT, "a": Link("good")} | UNITS,
        {"a": Link("bad")},
    ),
    "a link to a state": (
        app(BY_OUTPUT)
        | {f"{d}/main.tf": PROVIDER + output("name", f'"{n}"') for d, n in NAMES.items()}
        | {"platform": Link("good")},
        {"platform": Link("bad")},
    ),
    "a provider that joins its cluster": (
        {"app/main.tf": provider() + FINE, "a/main.tf": provider() + aliased("b")},
        {"a/main.tf": provider() + aliased("prod")},
    ),
    "a root that no longer needs an ignore comment": (
        app(call("../m"))
        | {"m/main.tf": BY_VARIABLE.replace("resource", IGNORE + "resource")}
        | {"b/main.tf": PROVIDER + call("../m", f'name = "{BAD}"')},
        {"b/main.tf": PROVIDER + call("../m")},
    ),
    "a root that an edit would harm": (
        app('resource "kubernetes_manifest" "a" { manifest = yamldecode(file("../a.yaml")) }\n')
        | {"a.yaml": CONFIG_MAP % GOOD + "status: {}\n", "b/main.tf": CLOUD},
        {"b/main.tf": CLOUD + output("o", 'yamldecode(file("../a.yaml")).status')},
    ),
}


class Checkout:
    """With a root of cloud resources, and a cache of its own."""

    def __init__(self, tmp_path, checked):
        self.path, self.cache = Repository(tmp_path / "repository").path, tmp_path / "cache"
        self._checked = checked
        self.write({"cloud/main.tf": CLOUD})

    def write(self, files):
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None or isinstance(content, Link):
                path.unlink(missing_ok=True)
            if isinstance(content, Link):
                path.symlink_to(content)
            elif content is not None:
                write(self.path, {name: content})

    def report(self, *options, env=None, form="json", folder="."):
        """Also sets `checked` to the roots whose rules ran."""
        self._checked.clear()
        env = {"TFK8S_DOCTOR_CACHE_DIR": str(self.cache)} | (env or {})
        result = run(self.path / folder, "check", "--format", form, *options, env=env)
        self.checked = {folder.directory.name for folder in self._checked}
        return result.exit_code, result.output

    @property
    def stored(self):
        return "".join(path.read_text() for path in self.cache.iterdir())


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    checked, of_group = [], checking._Checker._of_group
    monkeypatch.setattr(
        checking._Checker,
        "_of_group",
        lambda me, group: checked.extend(group) or of_group(me, group),
    )
    monkeypatch.setattr(trace, "_CLOCK_TICK", 0)
    return Checkout(tmp_path, checked)


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_is_noticed(name, checkout):
    files, change = CHANGES[name]
    checkout.write(files)
    before = checkout.report()
    assert checkout.report() == before
    assert checkout.checked <= ({"app", "b"} if "ignore" in name else set())
    checkout.write(change)
    after = checkout.report()
    assert after == checkout.report("--no-cache") != before
    assert 2 not in (before[0], after[0])
    assert checkout.report() == after


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_back_is_noticed_outside_git(name, checkout):
    files, change = CHANGES[name]
    shutil.rmtree(checkout.path / ".git")
    checkout.write(files | change)
    checkout.report()
    checkout.write({path: files.get(path) for path in change})
    assert checkout.report() == checkout.report("--no-cache")


@pytest.mark.parametrize("form", ["text", "markdown", "sarif", "github", "gitlab", "junit"])
def test_every_format_is_as_before(form, checkout):
    files = {f"yaml/{name}.yaml": CONFIG_MAP % name + "status: {}\n" for name in "ab"}
    checkout.write(app(WRONG, FROM_FILES, **PAIR, **files))
    first = checkout.report(form=form)
    assert checkout.report(form=form) == first
    assert not checkout.checked
    assert "crd-created-in-same-plan" in first[1]


def test_only_the_roots_that_an_edit_concerns_are_checked(checkout):
    checkout.write(app(BY_OUTPUT) | {"other/main.tf": PROVIDER + WRONG})
    checkout.write({"platform/main.tf": PROVIDER + output("name", '"a"')})
    checkout.report()
    for root, concerned in {"cloud": [], "app": [], "platform": ["app"]}.items():
        checkout.write({f"{root}/more.tf": "locals {}\n"})
        checkout.report()
        assert checkout.checked == {root, *concerned}


def test_an_edit_that_keeps_the_size_and_the_time_is_noticed(checkout):
    checkout.write(app(FINE))
    checkout.report()
    old = (path := checkout.path / "app/main.tf").stat()
    checkout.write(app(WRONG))
    os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))
    assert BAD in checkout.report()[1]


def test_a_file_that_was_written_just_now_proves_nothing(checkout, monkeypatch):
    monkeypatch.setattr(trace, "_CLOCK_TICK", 10**12)
    checkout.write(app(FINE))
    checkout.report()
    checkout.report()
    assert checkout.checked == {"app", "cloud"}


def test_a_file_that_is_there_only_during_a_run_leaves_no_result(checkout, monkeypatch):
    checkout.write(app(namespace(f'fileexists("name") ? "a" : try(file("name"), "{BAD}")')))
    with monkeypatch.context() as patch:
        looks_at = trace.Trace.looks_at

        def appears(me, path, look="status"):
            looks_at(me, path, look)
            if Path(path).name == "name" and look == "status":
                checkout.write({"app/name": GOOD})

        patch.setattr(trace.Trace, "looks_at", appears)
        assert BAD not in checkout.report()[1]
    checkout.write({"app/name": None})
    assert BAD in checkout.report()[1]


@pytest.mark.parametrize(
    "given",
    [
        {"env": {"TF_VAR_name": BAD}},
        {"options": ["--var", f"name={BAD}"]},
        {"options": ["--var-file", "bad.txt"]},
        {"options": ["--first-apply"]},
        {"options": [".."], "folder": "app"},
    ],
    ids=str,
)
def test_what_a_run_is_given_counts(given, checkout):
    checkout.write(app(BY_VARIABLE) | {"bad.txt": f'name = "{BAD}"\n'})
    before, given = checkout.report(), dict(given)
    options = given.pop("options", [])
    after = checkout.report(*options, **given)
    assert after == checkout.report(*options, "--no-cache", **given) != before


def test_a_baseline_applies_to_what_is_kept(checkout):
    checkout.write(app(WRONG) | {"known/other": "", ".tfk8s-doctor.toml": ""})
    assert checkout.report()[0] == 1
    checkout.report("--write-baseline", "known/a.json")
    assert checkout.report("--baseline", "known/a.json")[0] == 0
    assert not checkout.checked
    assert checkout.report()[0] == 1


def test_a_root_that_met_a_time_limit_is_checked_again(checkout, monkeypatch):
    ruled = CRD_YAML.replace("{type: integer}", "{type: integer, x-kubernetes-validations: [RULE]}")
    checkout.write(app(WIDGET) | {"crd.yaml": ruled.replace("RULE", "{rule: self > 5}")})
    checkout.write({"b/main.tf": PROVIDER + namespace(f'regex("(?:B|a|d|_|N|m|e)+", "{BAD}")')})
    with monkeypatch.context() as patch:
        patch.setattr(validation, "MOST_CEL_SECONDS", 0)
        patch.setattr(patterns, "MOST_SECONDS", 1e-9)
        hurried = checkout.report()[1]
    whole = checkout.report()[1]
    assert checkout.checked == {"app", "b"}
    assert all(text in whole and text not in hurried for text in ("self > 5", "object-invalid"))


def test_a_root_for_which_helm_gave_no_answer_is_checked_again(checkout, tmp_path):
    helm = write(tmp_path, {"helm": "#!/bin/sh\nexit 9\n"}) / "helm"
    helm.chmod(0o700)
    checkout.write(app(RELEASE, **{"chart/Chart.yaml": CHART, "chart/templates/a.yaml": ""}))
    for _ in range(2):
        assert "status 9" in checkout.report(env={"TFK8S_DOCTOR_HELM": str(helm)})[1]
        assert "app" in checkout.checked
    assert "cloud" not in checkout.checked


def test_another_helm_is_asked_again(checkout, tmp_path):
    checkout.write(app(RELEASE, **{"chart/Chart.yaml": CHART, "chart/templates/a.yaml": ""}))
    env = {"TFK8S_DOCTOR_HELM": str(helm := tmp_path / "helm")}
    checkout.report(env=env)
    for words in ("first words", "other words"):
        helm.write_text(f"#!/bin/sh\necho 'Error: {words}' >&2\nexit 1\n")
        helm.chmod(0o700)
        assert words in checkout.report(env=env)[1]


def test_a_new_repository_widens_what_a_root_may_read(checkout):
    shutil.rmtree(checkout.path / ".git")
    checkout.write(under("infra", app(BY_FILE.replace("..", "../..")) | {"b/main.tf": CLOUD}))
    checkout.write({"data/name": BAD})
    assert BAD not in checkout.report(folder="infra")[1]
    Repository(checkout.path)
    assert BAD in checkout.report(folder="infra")[1]


def test_git_is_asked_again_whether_it_ignores_a_file(checkout):
    main = PROVIDER.replace("~/.kube/config", "./kubeconfig") + FINE
    checkout.write({"app/main.tf": main, ".gitignore": "kubeconfig\n"})
    before = checkout.report()
    checkout.write({".gitignore": ""})
    assert checkout.report() == checkout.report("--no-cache") != before


def test_a_root_that_could_not_be_checked_is_tried_again(checkout):
    checkout.write(app("resource {"))
    assert checkout.report() == checkout.report()
    assert checkout.checked == {"app"}


def test_workers_report_what_they_have_read(checkout, monkeypatch):
    monkeypatch.setattr(checking, "_FEWEST_ROOTS_IN_PARALLEL", 1)
    checkout.write(app(BY_FILE) | {"b/main.tf": PROVIDER + FINE, "data/name": GOOD})
    checkout.report()
    monkeypatch.setattr(checking, "_FEWEST_ROOTS_IN_PARALLEL", 100)
    checkout.write({"data/name": BAD})
    assert BAD in checkout.report()[1]
    assert checkout.checked == {"app"}


def test_what_many_roots_have_read_is_handed_over_once(checkout, monkeypatch):
    given, seen_by = [], trace.seen_by
    monkeypatch.setattr(checking, "seen_by", lambda own: given.append(seen_by(own)) or given[-1])
    checkout.write({f"{name}/main.tf": PROVIDER + WIDGET for name in "abc"} | {"x/far.yaml": ""})
    checkout.report()
    parts = (part for seen in given for part in seen.values() if part)
    assert sum(name.endswith("far.yaml") for part in parts for name, _ in part) == 1
    checkout.write({"x/far.yaml": CRD_YAML})
    checkout.report()
    assert checkout.checked == set("abc")


def test_no_secret_is_stored(checkout):
    secrets = {name: f"zq7{name}Xk29" for name in "literal file variables env path".split()}
    body = f"""
    variable "password" {{ sensitive = true }}
    variable "token" {{}}
    variable "pem" {{ default = "{secrets["path"]}" }}
    resource "kubernetes_secret" "s" {{
      metadata {{ name = "{BAD}" }}
      data = {{
        a = "{secrets["literal"]}", b = file("password.txt"), c = var.password, d = var.token
        e = fileexists(var.pem) ? file(var.pem) : var.pem
      }}
    }}
    {namespace("var.password")}
    """
    files = {"password.txt": secrets["file"], "a.auto.tfvars": 'password = "{variables}"'}
    checkout.write(app(body, **{name: text.format(**secrets) for name, text in files.items()}))
    for _ in range(2):
        checkout.report(env={"TF_VAR_token": secrets["env"]})
    assert not checkout.checked
    checkout.report("--var", f"token={secrets['env']}")
    assert BAD in checkout.stored
    assert [secret for secret in secrets.values() if secret in checkout.stored] == []


def test_a_cause_is_not_stored(checkout, monkeypatch):
    monkeypatch.setattr(Finding, "cause", property(lambda _: "zq7Xk29", lambda *_: None))
    checkout.write(app(WRONG))
    checkout.report()
    assert BAD in checkout.stored and "zq7Xk29" not in checkout.stored


def test_each_record_in_an_outcome_can_be_stored():
    pending, reached = [MaskedOutcome], set()
    while pending:
        # A root that has either of the two is not kept.
        if (kind := pending.pop()) not in (*reached, Failure, Finding):
            reached.add(kind)
            pending += typing.get_args(kind)
            if is_dataclass(kind) or hasattr(kind, "_fields"):
                pending += typing.get_type_hints(kind).values()
    records = {kind for kind in reached if is_dataclass(kind) or hasattr(kind, "_fields")}
    assert RootResult in records and len(fields(RootResult)) > 10
    assert records <= set(result_json._TYPES)


@pytest.mark.parametrize("seed", range(4))
def test_any_series_of_changes_gives_the_report_of_a_first_check(seed, checkout):
    chance = random.Random(seed)
    chosen = chance.sample(sorted(CHANGES), 3)
    versions = [
        under(f"part-{at}", files)
        for at, (before, change) in enumerate(map(CHANGES.get, chosen))
        for files in (before | change, dict.fromkeys(change) | before)
    ]
    for _ in range(8):
        checkout.write(chance.choice(versions))
        assert checkout.report() == checkout.report("--no-cache")
