"""Waits, on a cluster with controllers."""

import json
import subprocess
import sys

import pytest

from tests.e2e.harness import HarnessError, start_cluster
from tests.e2e.test_recording import PROJECT, recorder
from tests.support import PROVIDER, write
from tests.workloads import awaited, pod_spec, workload


def test_controllers_do_not_start_on_the_machines_own_network():
    with pytest.raises(HarnessError, match="network of their own"), start_cluster(controllers=True):
        pass


@pytest.mark.parametrize("name", ["wait-secret-after-deployment", "wait-secret-beside-deployment"])
def test_only_the_reverse_dependency_hangs(name):
    recorder("--verify", name)


def test_diagnose_says_what_the_cluster_says_and_only_reads(tmp_path):
    web = workload(pod=pod_spec(nodeSelector={"disk": "fast"}))
    text = awaited("web", web, "rollout = true", 'timeouts {\n create = "8s"\n}')
    write(tmp_path, {"main.tf": PROVIDER + text})
    command = [sys.executable, "-m", "tests.e2e.timed_out", tmp_path]
    done = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    (finding,) = result["report"]["findings"]
    assert (finding["rule"], finding["address"]) == ("never-ready", "kubernetes_manifest.web")
    assert "didn't match Pod's node affinity/selector" in finding["message"]
    assert {verb for verb, _ in result["requests"]} == {"get", "list"}
    assert not [path for _, path in result["requests"] if "/log" in path or "secrets" in path]
