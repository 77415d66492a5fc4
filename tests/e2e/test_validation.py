"""The examples of the unit tests, held against a real server."""

import json

import pytest

from tests.builders import widget_crd
from tests.e2e.harness import open_workspace, start_cluster
from tests.kube.validation.examples import builtin_examples, custom_examples
from tfk8s_doctor.kube.live.discovery import api_path


@pytest.fixture(scope="module")
def server():
    with start_cluster() as cluster:
        yield cluster


def is_refused(server, manifest):
    prefix = api_path(manifest["apiVersion"])
    resources = server.request("GET", prefix)[1]["resources"]
    resource = next(one for one in resources if one["kind"] == manifest["kind"])
    manifest["metadata"].pop("namespace", None)
    scope = "/namespaces/default" if resource["namespaced"] else ""
    status, _ = server.request("POST", f"{prefix}{scope}/{resource['name']}?dryRun=All", manifest)
    return {201: False, 400: True, 422: True}[status]


def test_built_in_kinds(server):
    wrong = [
        line
        for line, manifest, blamed in builtin_examples()
        if is_refused(server, manifest) != bool(blamed)
    ]
    assert wrong == []


def test_custom_kinds(server):
    schema, values = custom_examples()
    crd = widget_crd()
    crd["spec"]["versions"][0]["schema"] = {"openAPIV3Schema": schema}
    with open_workspace(server) as workspace:
        workspace.apply_objects(json.dumps(crd))
    header = {"apiVersion": "shop.example.com/v1", "kind": "Widget", "metadata": {"name": "x"}}
    wrong = [row for row in values if is_refused(server, header | {row[0]: row[1]}) != row[2]]
    assert wrong == []
