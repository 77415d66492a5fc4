"""What the Helm provider does on an upgrade that the files do not show."""

import pytest

from tests.charts import HELM, WITH_HELM, chart, local_release
from tests.repositories import BACKEND, CRD_YAML, WIDGET, Repository
from tests.support import PROVIDER, found, report
from tfk8s_doctor.kube.charts import helm

TOP = PROVIDER + HELM + BACKEND
SET = 'set = [{ name = "token", value = "a" }]'
FAILS = [("error", "helm-render-fails", "helm_release.app")]
REQUIRED = {"app/templates/t.yaml": '{{ $_ := required "no token" .Values.token }}'}


def needs_token(_, call, __):
    stopped = "execution error at (app/templates/t.yaml:1:3): no token"
    return helm.Answer("", None if "token" in call.values else stopped)


def change(folder, before, after, **options):
    repository = Repository(folder)
    repository.commit(before)
    repository.write(after)
    return found(report(folder, "--since", "HEAD", **options))


def release(rest, more=""):
    return {"main.tf": TOP + local_release(rest=rest) + more}


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ("", []),
        ('values = ["{}"]', []),
        ('values = ["other: 1"]', FAILS),
        ("reset_values = true", FAILS),
        ('namespace = "kube-public"', FAILS),
    ],
)
def test_an_upgrade_with_no_values_keeps_the_old_ones(rest, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(helm, "template", needs_token)
    before = chart() | REQUIRED | release(SET)
    assert change(tmp_path, before, release(rest), env=WITH_HELM) == expected


@pytest.mark.parametrize(("rest", "expected"), [("", False), ("reset_values = true", True)])
def test_and_so_the_crds_that_they_switch_on(rest, expected, tmp_path):
    crd = {"app/templates/crd.yaml": "{{ if .Values.token }}\n" + CRD_YAML + "{{ end }}\n"}
    before, no_helm = chart() | crd | release(SET, WIDGET), {helm.PROGRAM_VARIABLE: ""}
    findings = change(tmp_path, before, release(rest, WIDGET), env=no_helm)
    assert any(rule == "destroys-in-use" for _, rule, _ in findings) == expected


@pytest.mark.parametrize(("rest", "expected"), [("", FAILS), ("upgrade_install = true", [])])
def test_upgrade_install_keeps_the_installed_version(rest, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(helm, "template", needs_token)
    newer = {name: text.replace("1.0.0", "1.1.0") for name, text in chart().items()}
    assert change(tmp_path, chart() | release(rest), newer | REQUIRED, env=WITH_HELM) == expected
