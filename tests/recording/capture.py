"""What `check` may be told before the run under test: states, a saved plan and a snapshot."""

import json

from tests.recording.case import CaseError
from tests.recording.scrubbing import scrubbed


def capture(scene):
    """By the name of the file in recorded/. Changes neither the cluster nor a state."""
    files = _states(scene)
    if scene.case.needs == "plan":
        files["plan"] = _saved_plan(scene)
    files["snapshot"] = _snapshot(scene)
    return scrubbed(files, scene)


def live_report(scene):
    """The result of `check --live`, after `capture` if the case needs a plan."""
    dry_run = ["--dry-run"] if scene.case.needs == "dry-run" else []
    return scene.doctor("check", ".", "--live", *dry_run, *_options(scene), "--format", "json")


def _options(scene):
    plan = ["--plan", scene.workspace.home / "plan.json"] if scene.case.needs == "plan" else []
    return [*scene.case.var_file("--var-file"), *plan]


def _states(scene):
    local = {}
    for root in scene.case.roots:
        folder = scene.workspace.root / "config" / root
        if (folder / ".terraform/terraform.tfstate").exists():  # init found a backend
            if len(scene.case.roots) > 1:
                raise CaseError("a backend's state is replayed with --state, which takes one root")
            return {"remote-state": _trimmed(scene.terraform(root, "state", "pull").stdout)}
        if (file := folder / "terraform.tfstate").exists():
            local[root] = _trimmed(file.read_text())
    return {"states": local} if local else {}


def _trimmed(text):
    state = json.loads(text or '{"version": 4, "resources": []}')
    for key in ("serial", "lineage", "check_results"):
        state.pop(key, None)
    for resource in state["resources"]:
        for instance in resource["instances"]:
            instance.pop("private", None)
            if resource["type"] == "kubernetes_manifest" and instance["attributes"]["object"]:
                # The kind's whole schema, which is most of the file.
                instance["attributes"]["object"]["type"] = "dynamic"
    return state


def _saved_plan(scene):
    if len(scene.case.roots) > 1:
        raise CaseError("a saved plan is of one root")
    root, saved = scene.case.roots[0], scene.workspace.home / "plan"
    scene.terraform(root, "plan", "-no-color", f"-out={saved}", *scene.case.var_file("-var-file"))
    shown = scene.terraform(root, "show", "-json", saved).stdout
    saved.with_suffix(".json").write_text(shown)
    return json.loads(shown)


def _snapshot(scene):
    """None where no cluster can be asked. Any other failure shows as a replay that differs."""
    file = scene.workspace.home / "snapshot.json"
    done = scene.doctor("snapshot", ".", "--out", file, *_options(scene))
    if done.returncode:
        print(f"{scene.case.name}: no snapshot: {' '.join(done.stderr.split())}", flush=True)
        return None
    snapshot, seen = json.loads(file.read_text()), {}
    for cluster in snapshot["clusters"].values():
        # A digest of the address, and so of the port.
        cluster["identity"] = seen.setdefault(cluster["identity"], f"{len(seen) + 1:016}")
    return snapshot
