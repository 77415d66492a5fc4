"""What Terraform does with a case."""

import json

from tests.recording.scrubbing import scrubbed

_LONGEST_TEXT = 400


def observe(scene):
    """Plans and applies each root in its order, then plans each again. Stops at the first fault."""
    case = scene.case
    steps = [(step, root) for step in (_plan_and_apply, _plan_again) for root in case.roots]
    steps += [(_destroy, root) for root in reversed(case.roots) if case.facts.get("destroy")]
    for step, root in steps:
        if truth := step(scene, root):
            return truth | ({"root": root} if "roots" in case.facts else {})
    return {"outcome": "works"}


def _destroy(scene, root):
    errors, _ = _run(scene, root, "destroy", "-auto-approve")
    return {"outcome": "destroy fails", "errors": errors} if errors else None


def _plan_and_apply(scene, root):
    errors, changes = _run(scene, root, "plan")
    if errors:
        return {"outcome": "plan fails", "errors": errors}
    precious = ("kubernetes_namespace", *scene.case.facts.get("precious", []))
    losses = tuple(f"{action} {start}" for action in ("delete", "replace") for start in precious)
    if lost := [change for change in changes if change.startswith(losses)]:
        return {"outcome": "plan destroys", "changes": lost}
    errors, _ = _run(scene, root, "apply", "-auto-approve")
    return {"outcome": "apply fails", "errors": errors} if errors else None


def _plan_again(scene, root):
    errors, changes = _run(scene, root, "plan")
    if errors:
        return {"outcome": "second plan fails", "errors": errors}
    return {"outcome": "never settles", "changes": changes} if changes else None


def _run(scene, root, *arguments):
    """The errors and the planned changes, sorted, since Terraform works in parallel."""
    variables = scene.case.var_file("-var-file")
    done = scene.terraform(root, *arguments, *variables, "-json", check=False)
    events = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    diagnostics = [event["diagnostic"] for event in events if event["type"] == "diagnostic"]
    errors = [item for item in diagnostics if item["severity"] == "error"]
    if done.returncode and not errors:
        errors = [{"summary": done.stderr}]
    changes = [event["change"] for event in events if event["type"] == "planned_change"]
    return (
        sorted(map(_shortened, scrubbed(errors, scene)), key=lambda error: list(error.values())),
        sorted(
            f"{change['action']} {change['resource']['addr']}"
            for change in changes
            if change["action"] not in ("read", "noop")
        ),
    )


def _shortened(error):
    return {
        key: " ".join(error.get(key, "").split())[:_LONGEST_TEXT]
        for key in ("address", "summary", "detail")
    }
