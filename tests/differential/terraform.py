"""Asks real Terraform what becomes of each case, many cases to a run."""

from __future__ import annotations

import json
import re
import sys

from tests.differential.cases import HERE, KUBECTL, PROVIDER
from tests.e2e.harness import open_workspace, start_cluster

# Every answer of the server that is not a success reaches Terraform in one of these words.
_REFUSAL = re.compile(
    r"API response status|Kubernetes API Error|PATCH for resource|.*uid mismatch"
    r"|.*failed to run apply|(?!Dry-run).* is invalid: "
    r"|Dry-run failed.*(is invalid|failed to create typed patch|cannot unmarshal)",
    re.DOTALL,
)
_CRASH = re.compile(r"Plugin did not respond|Request cancelled|connection is shut down|EOF")
_ADDRESS = re.compile(r"kube(?:rnetes|ctl)_\w+\.(\w+)")


class _Crash(Exception):
    """The provider died, or an error names no case. The run has to be split."""

    def __init__(self, verb, said):
        self.verb = verb
        self.said = said


def outcomes(cases):
    """By name: the outcome, and what Terraform said."""
    try:
        with start_cluster() as cluster, open_workspace(cluster) as workspace:
            return _run(workspace, cases)
    except _Crash as crash:
        if len(cases) == 1:
            return {cases[0].name: (f"{crash.verb} fails", crash.said)}
        print(f"Splitting {len(cases)} cases: {crash.said[:200]}", file=sys.stderr)
        middle = len(cases) // 2
        return outcomes(cases[:middle]) | outcomes(cases[middle:])


def _run(workspace, cases):
    """Each stage takes the cases that fail in it out of the configuration."""
    workspace.apply_objects((HERE / "crds.yaml").read_text())
    workspace.write(
        {"provider.tf": PROVIDER + KUBECTL, **{f"{case.name}.tf": case.text for case in cases}}
    )
    workspace.terraform("init")
    found = {}

    def run(outcome, *arguments):
        events = events_of(workspace, *arguments)
        failed = errors_in(events, arguments[0])
        for name, said in failed.items():
            found[name] = ("refused" if _REFUSAL.match(said) else outcome, said)
            (workspace.root / f"{name}.tf").unlink()
        return events, failed

    while run("plan fails", "plan", "-out=plan")[1]:
        pass
    run("apply fails", "apply", "plan")
    forget(workspace, found)
    while True:
        events, failed = run("next plan fails", "plan")
        if not failed:
            break
        forget(workspace, failed)
    for event in events:
        if event["type"] == "planned_change":
            change = event["change"]
            found.setdefault(change["resource"]["resource_name"], ("never settles", ""))
    return {case.name: found.get(case.name, ("works", "")) for case in cases}


def events_of(workspace, verb, *arguments):
    done = workspace.terraform(verb, "-json", *arguments, check=False)
    return [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]


def errors_in(events, verb):
    said = {}
    for event in events:
        if event["type"] != "diagnostic" or event["diagnostic"]["severity"] != "error":
            continue
        diagnostic = event["diagnostic"]
        text = " ".join(f"{diagnostic['summary']}: {diagnostic['detail']}".split())
        if _CRASH.search(text):
            raise _Crash(verb, text)
        if "range" in diagnostic:
            name = diagnostic["range"]["filename"].removesuffix(".tf")
        elif named := _ADDRESS.search(f"{diagnostic.get('address')} {text}"):
            name = named[1]
        else:
            name = None
        said.setdefault(name, []).append(text)
    if nameless := said.pop(None, None):
        # An apply still tells which resources failed, though not which error is whose.
        hooks = [event["hook"] for event in events if event["type"] == "apply_errored"]
        unexplained = {hook["resource"]["resource_name"] for hook in hooks} - said.keys()
        if not unexplained:
            raise _Crash(verb, nameless[0])
        said |= {name: [nameless[0].partition(" desc = ")[0]] for name in unexplained}
    return {name: " | ".join(texts) for name, texts in said.items()}


def forget(workspace, names):
    path = workspace.root / "terraform.tfstate"
    if path.exists():
        state = json.loads(path.read_text())
        state["resources"] = [r for r in state["resources"] if r["name"] not in names]
        path.write_text(json.dumps(state))
