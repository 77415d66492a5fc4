"""`state pull`, with a script in Terraform's place that logs how it is called."""

import json

import pytest

from tests.builders import namespace, namespace_entry
from tests.support import found, report, run, write

BACKEND = 'terraform {\n  backend "s3" {}\n}\n'
PROGRAM = """
    #!/bin/sh
    echo "$1 $2 in ${TF_WORKSPACE:-the selected one}" >> "$0.log"
    case "$1" in
      workspace) printf '* default\\n  prod\\n' ;;
      state) echo 'Error: Access denied: key=hunter2' >&2; cat "$0.state" ;;
    esac
"""
EXISTS = ("object-exists", "kubernetes_namespace_v1.shop")


@pytest.fixture
def root(tmp_path):
    """Its namespace is one that every cluster has, so only the state can tell that all is well."""
    entry = namespace_entry(name="kube-system")
    write(
        tmp_path,
        {
            "bin/terraform": PROGRAM,
            "bin/terraform.state": json.dumps({"version": 4, "resources": [entry]}),
            "root/main.tf": BACKEND + namespace(name='"kube-system"'),
            "root/.terraform/terraform.tfstate": '{"backend": {"type": "s3", "config": {}}}',
        },
    )
    (tmp_path / "bin/terraform").chmod(0o755)
    return tmp_path / "root"


def check(root, *options):
    """The finding on the namespace, why the state is missing, and the calls that were made."""
    program = root.parent / "bin/terraform"
    document = report(root, *options, env={"TERRAFORM": str(program)})
    log = program.with_suffix(".log")
    return (
        [severity for severity, *rest in found(document) if tuple(rest) == EXISTS],
        "".join(item["reason"] for item in document["unchecked"] if item["address"] == "the state"),
        log.read_text().splitlines() if log.exists() else [],
    )


def test_only_live_pulls_the_state(root):
    assert check(root) == (["warning"], "", [])
    assert check(root, "--live") == ([], "", ["state pull in the selected one"])


def test_a_workspace_is_pulled_only_if_it_exists(root):
    listing = "workspace list in the selected one"
    severities, reason, calls = check(root, "--live", "--workspace", "typo")
    assert (severities, calls) == (["warning"], [listing])
    assert 'no workspace "typo"' in reason
    assert check(root, "--live", "--workspace", "prod")[2][1:] == [listing, "state pull in prod"]


def test_a_failed_pull_is_said_without_its_details(root):
    (root.parent / "bin/terraform.state").unlink()
    severities, reason, _ = check(root, "--live")
    assert severities == ["warning"]
    assert "Access denied" in reason
    assert "hunter2" not in reason


@pytest.mark.parametrize(
    ("backend", "cure"),
    [("", "init"), ('{"backend": {"config": {"exec": [{"command": "x"}]}}}', "--allow-exec")],
)
def test_nothing_is_run_for_a_backend_that_is_not_ready(root, backend, cure):
    write(root, {".terraform/terraform.tfstate": backend})
    _, reason, calls = check(root, "--live")
    assert cure in reason
    assert calls == []
    assert run(root, "check", "--live", "--strict").exit_code == 2


@pytest.mark.parametrize(("user", "is_pulled"), [("exec: {command: x}", False), ("token: x", True)])
def test_a_backends_kubeconfig_among_the_checked_files_runs_nothing(root, user, is_pulled):
    backend = {"backend": {"type": "kubernetes", "config": {"config_path": "access"}}}
    kubeconfig = f"users: [{{name: a, user: {{{user}}}}}]"
    write(root, {".terraform/terraform.tfstate": json.dumps(backend), "access": kubeconfig})
    _, reason, calls = check(root, "--live")
    assert (bool(calls), "--allow-exec" in reason) == (is_pulled, not is_pulled)
