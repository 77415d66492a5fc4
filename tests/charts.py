"""Local charts and their releases, and a Helm for charts whose templates hold no action."""

import io
import json
import sys
import tarfile
from unittest import mock

from tests.builders import findings_of
from tfk8s_doctor.kube.charts import helm

HELM = 'provider "helm" {\n  kubernetes = { config_path = "~/.kube/config" }\n}\n'
WITH_HELM = {helm.PROGRAM_VARIABLE: sys.executable}  # it must exist, and is never run


def chart(*objects, name="app", more="", folder="templates"):
    files = {f"{name}/{folder}/{at}.yaml": json.dumps(one) for at, one in enumerate(objects)}
    return {f"{name}/Chart.yaml": f"apiVersion: v2\nname: {name}\nversion: 1.0.0\n{more}", **files}


def packed(files):
    """An archive with exactly these names."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def body(kind="ConfigMap", name="a", version="v1", **metadata):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name, **metadata}}


def local_release(label="app", rest="", path="./app"):
    header = f'resource "helm_release" "{label}"'
    return f'\n{header} {{\n  name  = "{label}"\n  chart = "{path}"\n  {rest}\n}}\n'


def as_written(_, call, __):
    with tarfile.open(fileobj=io.BytesIO(call.archive)) as tar:
        files = {one.name: tar.extractfile(one).read().decode() for one in tar}
    name = files["chart/Chart.yaml"].split("name: ")[1].split()[0]
    return helm.Answer(
        "".join(
            f"---\n# Source: {path.replace('chart', name, 1)}\n{text}\n"
            for path, text in files.items()
            if path.startswith(("chart/templates/", "chart/crds/"))
        )
    )


def rendered_findings(folder, text, answer=as_written, **world):
    with mock.patch.object(helm, "template", answer):
        return findings_of(folder, text, environment=WITH_HELM, **world)


def summary(findings):
    return [(f.severity, f.rule, str(f.address)) for f in findings]
