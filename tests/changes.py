"""Checking a change: from the files of two revisions, or against a state and a cluster."""

import json
import re

from tests.support import write
from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.config.loader import Loader
from tfk8s_doctor.config.root import load_root
from tfk8s_doctor.inventory.appliers import resource_type_of
from tfk8s_doctor.inventory.contents import RootContents
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.kube.views.assumed import AssumedCluster
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.revision import world_since
from tfk8s_doctor.plan.world import World
from tfk8s_doctor.rules.registry import run_rules

_EITHER = re.compile(r"«(.*?)\|(.*?)»", re.DOTALL)


def side(text, number):
    """In a text, «a|b» stands for a before the change (1) and b after it (2)."""
    return _EITHER.sub(lambda found: found[number], text)


def inventory_since(folder, text, files=None, cluster=None):
    def root(number):
        texts = {"main.tf": text, **(files or {})}
        place = write(folder / str(number), {n: side(t, number).encode() for n, t in texts.items()})
        return load_root(Folder(place, "terraform", True, place), Loader(), environment={})

    world = world_since(root(1), root(2), World(), resource_type_of)
    previous = RootContents(world.previous, lambda _: AssumedCluster())
    view = cluster or AssumedCluster()
    return Inventory(RootContents(Plan(root(2), world, resource_type_of), lambda _: view, previous))


def findings_since(folder, text, files=None, cluster=None):
    findings = run_rules(inventory_since(folder, text, files, cluster))
    return [finding for finding in findings if finding.rule != "provider-unconfigured"]


def verdicts_since(folder, text, files=None, cluster=None):
    findings = findings_since(folder, text, files, cluster)
    return [(f.severity, f.rule, str(f.address)) for f in findings]


def kubectl(label, body, rest=""):
    """`body` is the inside of an object expression."""
    return f"""
resource "kubectl_manifest" "{label}" {{
  yaml_body = yamlencode({{ {body} }})
  {rest}
}}
"""


def local_release(label="operator", rest=""):
    return f"""
resource "helm_release" "{label}" {{
  name  = "{label}"
  chart = "./chart"
  {rest}
}}
"""


def chart(version="1.0.0", **files):
    """Each keyword is a folder, with the one document that it holds."""
    texts = {folder: t if isinstance(t, str) else json.dumps(t) for folder, t in files.items()}
    return {
        "chart/Chart.yaml": f"apiVersion: v2\nname: operator\nversion: {version}\n",
        **{f"chart/{folder}/crd.yaml": text for folder, text in texts.items()},
    }
