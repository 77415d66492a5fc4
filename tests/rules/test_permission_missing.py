import pytest

from tests.builders import findings_of, manifest, namespace, namespace_entry
from tests.rules.answering import Answering


def verdicts(folder, text, cluster, **world):
    found = findings_of(folder, text, cluster=cluster, **world)
    return [(one.severity, one.phase) for one in found if one.rule == "permission-missing"]


@pytest.mark.parametrize(("other_login", "severity"), [(False, "error"), (True, "warning")])
def test_only_a_manifest_needs_the_list_of_crds(tmp_path, other_login, severity):
    cluster = Answering(sends=False, lists_crds=False, other_login=other_login)
    assert verdicts(tmp_path, manifest("a") + namespace(), cluster) == [(severity, "plan")]


def test_a_manifest_is_created_by_a_patch(tmp_path):
    cluster = Answering(denies=["patch"])
    assert verdicts(tmp_path, manifest("a") + namespace(), cluster) == [("error", "apply")]


def test_what_does_not_change_needs_only_to_be_read(tmp_path):
    state = [namespace_entry()]
    writes = Answering("Namespace/shop", denies=["create", "patch", "update", "delete"])
    assert verdicts(tmp_path, namespace(), writes, state=state) == []
    reads = Answering("Namespace/shop", denies=["get"])
    assert verdicts(tmp_path, namespace(), reads, state=state) == [("error", "plan")]


def test_a_removal_needs_delete(tmp_path):
    text = 'provider "kubernetes" {\n  config_path = "~/.kube/config"\n}\n'
    cluster = Answering("Namespace/shop", denies=["delete"])
    assert verdicts(tmp_path, text, cluster, state=[namespace_entry()]) == [("error", "apply")]


def test_a_binding_of_the_same_run_may_grant_it(tmp_path):
    role = 'roleRef = { kind = "ClusterRole", name = "admin" }'
    binding = manifest("b", "RoleBinding", "rbac.authorization.k8s.io/v1", rest=role)
    found = verdicts(tmp_path, binding + namespace(), Answering(denies=["create"]))
    assert found == [("error", "apply"), ("warning", "apply")]
