"""Also the release that a root asks of its own cluster."""

import pytest

from tests.builders import findings_of
from tests.support import found, report, write
from tfk8s_doctor.kube.views.assumed import AssumedCluster

PRIORITY = """
resource "kubernetes_manifest" "batch" {
  manifest = {
    apiVersion = "flowcontrol.apiserver.k8s.io/v1beta3"
    kind       = "PriorityLevelConfiguration"
    metadata   = { name = "batch" }
    spec       = { type = "Exempt" }
  }
}
"""
NOTE, GONE = ("note", "api-version-deprecated"), ("error", "kind-not-served")


def root(version, more="", host="aws_eks_cluster.this.endpoint"):
    cluster = f'resource "aws_eks_cluster" "this" {{\n  version = "{version}"\n  {more}\n}}\n'
    return f'{cluster}provider "kubernetes" {{\n  host = {host}\n}}\n{PRIORITY}'


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (root("1.31"), (), NOTE),
        (root("1.32"), (), GONE),
        (root("1.32"), ("--kubernetes-version", "1.31"), ("warning", NOTE[1])),
        (root("1.31", "lifecycle { ignore_changes = [version] }"), (), ("warning", GONE[1])),
        (root("1.31", host='"https://other.example.com"'), (), ("warning", GONE[1])),
        (root("1.9"), (), ("warning", GONE[1])),
    ],
)
def test_the_files_tell_the_release(text, options, expected, tmp_path):
    findings = found(report(write(tmp_path, {"main.tf": text}), *options))
    assert [one[:2] for one in findings if one[1] in (NOTE[1], GONE[1])] == [expected]


def test_the_note_names_the_release_and_the_successor(tmp_path):
    (note,) = findings_of(tmp_path, PRIORITY, cluster=AssumedCluster("1.30"))
    assert "1.32" in note.message
    assert "flowcontrol.apiserver.k8s.io/v1)" in note.advice
