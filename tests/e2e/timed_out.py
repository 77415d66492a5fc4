"""Applies a root on a cluster with controllers, and prints what `diagnose --live` makes of it.

python -m tests.e2e.timed_out FOLDER
"""

import json
import sys
from pathlib import Path

from tests.e2e.harness import kubeconfig_for, open_workspace, start_cluster
from tests.e2e.harness.network import enter_private_network


def main():
    enter_private_network()
    with (
        start_cluster(users=["reader"], audit=True, controllers=True) as cluster,
        open_workspace(cluster) as workspace,
    ):
        workspace.copy(Path(sys.argv[1]))
        workspace.terraform("init")
        done = workspace.terraform("apply", "-auto-approve", check=False)
        workspace.write({"run.log": done.stdout + done.stderr})
        # A user of its own, so that the audit log tells its requests from Terraform's.
        binding = "create clusterrolebinding reader --clusterrole=cluster-admin --user=reader"
        workspace.run("kubectl", *binding.split())
        workspace.kubeconfig.write_text(json.dumps(kubeconfig_for({"own": cluster}, "reader")))
        report = workspace.doctor("diagnose", "--log", "run.log", "--live", "--format", "json")
        requests = [(one["verb"], one["requestURI"]) for one in cluster.audit_events("reader")]
        print(json.dumps({"report": json.loads(report.stdout), "requests": requests}))


if __name__ == "__main__":
    main()
