import pytest

from tests.builders import (
    crd,
    findings_of,
    manifest,
    verdicts,
    widget,
)

SWITCH = 'variable "on" {}\n'


def test_a_version_that_the_crd_lacks_is_not_served(tmp_path):
    (finding,) = findings_of(tmp_path, crd() + widget(version="v2"))
    assert (finding.severity, finding.rule) == ("error", "kind-not-served")
    assert "shop.example.com/v1" in finding.advice


@pytest.mark.parametrize(
    ("pinned", "severity"), [('"1.23"', "warning"), ("var.on", "warning"), ('"1.30"', "error")]
)
def test_a_root_may_pin_its_cluster_to_a_release_that_has_a_removed_api(tmp_path, pinned, severity):
    text = SWITCH + f'resource "aws_eks_cluster" "c" {{\nversion = {pinned}\n}}\n'
    text += manifest("budget", "PodDisruptionBudget", "policy/v1beta1")
    assert verdicts(tmp_path, text) == [(severity, "kind-not-served", "kubernetes_manifest.budget")]
