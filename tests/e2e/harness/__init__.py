"""Real Terraform against a real API server, all on loopback. For tests and for scripts.

with start_cluster() as cluster, open_workspace(cluster) as workspace:
    workspace.write({"main.tf": text})
    workspace.terraform("init")
    plan = workspace.terraform("plan", check=False)
"""

from tests.e2e.harness.cluster import Cluster, kubeconfig_for, start_cluster
from tests.e2e.harness.programs import HarnessError, install, program
from tests.e2e.harness.workspace import Workspace, cluster_variables, open_workspace

__all__ = [
    "Cluster",
    "HarnessError",
    "Workspace",
    "cluster_variables",
    "install",
    "kubeconfig_for",
    "open_workspace",
    "program",
    "start_cluster",
]
