"""A copy of a case beside a new cluster, with all that comes before the run under test."""

import json
import shutil
from contextlib import contextmanager
from dataclasses import dataclass

from tests.e2e.harness import Cluster, Workspace, kubeconfig_for, open_workspace, start_cluster
from tests.recording.case import Case

CONTEXT = "lab"  # the name that cases give as config_context


@dataclass(frozen=True)
class Scene:
    case: Case
    cluster: Cluster
    workspace: Workspace  # its root is the copy of the case's folder

    def terraform(self, root, *arguments, **options):
        return self.workspace.terraform(*arguments, cwd=f"config/{root}", **options)

    def doctor(self, *arguments):
        return self.workspace.doctor(*arguments, cwd="config")


@contextmanager
def set_scene(case):
    user = case.facts.get("user", "admin")
    with (
        start_cluster(users=[user], controllers=case.facts.get("controllers", False)) as cluster,
        open_workspace(cluster, engine=case.engine) as workspace,
    ):
        workspace.copy(case.folder)
        workspace.environment.update(case.facts.get("env", {}))
        _log_in(workspace, cluster, "admin")
        for objects in sorted(workspace.root.glob("cluster*.yaml")):
            workspace.apply_objects(objects.read_text())
        if (workspace.root / "elsewhere").exists():
            _apply(workspace, "elsewhere")
        for root in case.roots:
            previous, config = (workspace.root / part / root for part in ("previous", "config"))
            if previous.exists():
                _apply(workspace, previous, *case.var_file("-var-file"))
                if (state := previous / "terraform.tfstate").exists():  # else a backend has it
                    shutil.copy(state, config)
            workspace.terraform("init", "-no-color", cwd=config)
        if "then" in case.facts:
            workspace.run("sh", "-ec", case.facts["then"])
        _log_in(workspace, cluster, user)
        yield Scene(case, cluster, workspace)


def _log_in(workspace, cluster, user):
    workspace.kubeconfig.write_text(json.dumps(kubeconfig_for({CONTEXT: cluster}, user)))


def _apply(workspace, folder, *arguments):
    workspace.terraform("init", "-no-color", cwd=folder)
    workspace.terraform("apply", "-auto-approve", "-no-color", *arguments, cwd=folder)
