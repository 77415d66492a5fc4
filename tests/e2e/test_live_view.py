"""The live view against a real API server, which is also the judge of its predictions."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tests.e2e.harness import kubeconfig_for, open_workspace, start_cluster
from tfk8s_doctor.kube.live import ClusterUnreachable, LiveCluster
from tfk8s_doctor.kube.objects import CRD, HELM_RELEASE, NAMESPACE, GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.views.cluster import Absent, Applying, ExistingObject, Questions, ServedKind
from tfk8s_doctor.kube.views.connection import Connection, ExecPlugin

CONFIG_MAP = GroupVersionKind("", "v1", "ConfigMap")
SECRET = GroupVersionKind("", "v1", "Secret")
SERVICE = GroupVersionKind("", "v1", "Service")
DEPLOYMENT = GroupVersionKind("apps", "v1", "Deployment")
TYPED, OPEN, SCHEMALESS = (
    GroupVersionKind("example.com", "v1", kind) for kind in ("Widget", "Gadget", "Blob")
)
SYSTEM = ObjectRef(NAMESPACE, None, "kube-system")
ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
SIZED = {"type": "object", "properties": {"size": {"type": "integer"}}}
SCHEMAS = {
    TYPED: {"type": "object", "properties": {"spec": SIZED}},
    OPEN: {"type": "object", "properties": {"spec": ANYTHING}},
    SCHEMALESS: ANYTHING,
}


def collection(gvk):
    prefix = "apis" if gvk.group else "api"
    scope = "" if gvk in (CRD, NAMESPACE) else "namespaces/default/"
    return f"/{prefix}/{gvk.api_version}/{scope}{gvk.kind.lower()}s"


def manifest(gvk, name, content):
    metadata = {"name": name, **content.get("metadata", {})}
    return {"apiVersion": gvk.api_version, "kind": gvk.kind, **content, "metadata": metadata}


def create(cluster, gvk, name, **content):
    path = f"{collection(gvk)}?fieldManager=other"
    status, answer = cluster.request("POST", path, manifest(gvk, name, content))
    assert status == 201, answer


def apply(cluster, gvk, name, content, manager):
    path, body = f"{collection(gvk)}/{name}?fieldManager={manager}", manifest(gvk, name, content)
    return cluster.request("PATCH", path, body, content_type="application/apply-patch+yaml")


@pytest.fixture(scope="module")
def cluster():
    with start_cluster(users=["nobody"], audit=True) as started:
        for gvk, schema in SCHEMAS.items():
            plural = f"{gvk.kind.lower()}s"
            version = {"served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
            spec = {
                "group": gvk.group,
                "scope": "Namespaced",
                "names": {"kind": gvk.kind, "plural": plural},
                "versions": [{"name": "v1", **version}],
            }
            create(started, CRD, f"{plural}.{gvk.group}", spec=spec)
        for _ in range(300):
            published = str(started.request("GET", "/openapi/v3/apis/example.com/v1"))
            if all(gvk.kind in published for gvk in SCHEMAS):
                break
            time.sleep(0.1)
        yield started


def connection_to(cluster, user="admin"):
    authority = cluster.authority.read_text()
    return Connection(host=cluster.url, authority=authority, token=cluster.tokens[user])


def ask(connection, **questions):
    view = LiveCluster(connection, allow_exec=True)
    view.prefetch(Questions(**questions))
    return view


def test_every_way_to_log_in(cluster, tmp_path):
    by_token = connection_to(cluster)
    anonymous = replace(by_token, token="")
    certificate, key = (path.read_text() for path in cluster.admin_certificate)
    (tmp_path / "config").write_text(json.dumps(kubeconfig_for({"e2e": cluster})))
    (tmp_path / "token").write_text(by_token.token)
    (tmp_path / "ca.crt").write_text(by_token.authority)

    def by_plugin(**status):
        code = f"print({json.dumps({'status': status})!r})"
        return replace(
            anonymous, plugin=ExecPlugin("v1", sys.executable, ("-c", code), (), tmp_path)
        )

    views = [
        ask(connection, objects={SYSTEM})
        for connection in (
            by_token,
            replace(by_token, host=cluster.url.removeprefix("https://")),
            replace(by_token, authority="", insecure=True),
            replace(by_token, tls_server_name="kubernetes.default"),
            replace(anonymous, client_certificate=certificate, client_key=key),
            by_plugin(token=by_token.token),
            by_plugin(clientCertificateData=certificate, clientKeyData=key),
            Connection((tmp_path / "config",)),
            Connection(host=cluster.url, service_account=tmp_path),
        )
    ]
    assert {view.object(SYSTEM) for view in views} == {ExistingObject("Kubernetes itself")}
    assert {(view.identity, view.version) for view in views} == {(views[0].identity, "1.34")}


def test_wrong_credentials_and_certificates(cluster):
    good = connection_to(cluster)
    assert "401" in ask(replace(good, token="wrong"), objects={SYSTEM}).object(SYSTEM).reason
    with pytest.raises(ClusterUnreachable, match="certificate is not trusted"):
        ask(replace(good, authority=""))
    with pytest.raises(ClusterUnreachable, match="certificate is for another name"):
        ask(replace(good, tls_server_name="other.test"))


def test_impersonation(cluster, tmp_path):
    config = kubeconfig_for({"e2e": cluster})
    config["users"][0]["user"] |= {"as": "someone", "as-groups": ["a", "b"]}
    (tmp_path / "config").write_text(json.dumps(config))
    view = ask(Connection((tmp_path / "config",)), objects={SYSTEM})
    assert "permission to get namespaces" in view.object(SYSTEM).reason


def test_kinds_and_their_near_misses(cluster):
    expected = {
        NAMESPACE: ServedKind(namespaced=False),
        TYPED: ServedKind(namespaced=True),
        TYPED._replace(version="v2"): Absent((TYPED,)),
        DEPLOYMENT._replace(kind="Deploymnet"): Absent((DEPLOYMENT,)),
        GroupVersionKind("extensions", "v1beta1", "Deployment"): Absent((DEPLOYMENT,)),
        GroupVersionKind("cert-manager.io", "v1", "Issuer"): Absent(),
    }
    view = ask(connection_to(cluster, "nobody"), kinds=set(expected))
    assert {gvk: view.kind(gvk) for gvk in expected} == expected


@pytest.mark.parametrize("user", ["admin", "nobody"])
def test_schemas_with_and_without_the_right_to_read_crds(cluster, user):
    ingress = GroupVersionKind("networking.k8s.io", "v1", "Ingress")
    kinds = [CONFIG_MAP, ingress, TYPED, OPEN, SCHEMALESS]
    view = ask(connection_to(cluster, user), schemas=set(kinds))
    assert [view.schema(gvk).structured for gvk in kinds] == [True, True, True, True, False]
    widget = view.schema(TYPED)
    assert widget.resolve(widget.root)["properties"]["spec"] == SIZED


def deployment(container=(), pod=(), **spec):
    labels = {"app": "web"}
    containers = [{"name": "web", "image": "web:1", **dict(container)}]
    template = {"metadata": {"labels": labels}, "spec": {"containers": containers, **dict(pod)}}
    return {"spec": {"selector": {"matchLabels": labels}, "template": template, **spec}}


def service(selector, **port):
    return {"spec": {"selector": selector, "ports": [{"port": 80, **port}]}}


CHANGES = {
    "value": (CONFIG_MAP, {"data": {"a": "1", "b": "1"}}, {"data": {"a": "2", "b": "1"}}),
    "new-key": (CONFIG_MAP, {"data": {"a": "1"}}, {"data": {"b": "2"}}),
    "label": (SECRET, {"metadata": {"labels": {"a": "1"}}}, {"metadata": {"labels": {"a": "2"}}}),
    "string-data": (SECRET, {"data": {"a": "YQ=="}}, {"stringData": {"a": "b"}}),
    "set": (
        CONFIG_MAP,
        {"metadata": {"finalizers": ["example.com/a"]}},
        {"metadata": {"finalizers": ["example.com/b"]}},
    ),
    "same": (DEPLOYMENT, deployment(), deployment()),
    "default": (DEPLOYMENT, deployment(), deployment(replicas=3)),
    "image": (DEPLOYMENT, deployment(replicas=0), deployment({"image": "web:2"}, replicas=1)),
    "atomic-list": (DEPLOYMENT, deployment({"args": ["a"]}), deployment({"args": ["a", "b"]})),
    "atomic-map": (
        DEPLOYMENT,
        deployment(pod={"nodeSelector": {"a": "1"}}),
        deployment(pod={"nodeSelector": {"b": "1"}}),
    ),
    "empty-map": (
        DEPLOYMENT,
        deployment({"resources": {}}),
        deployment({"resources": {"limits": {"cpu": "1"}}}),
    ),
    "filled-map": (
        DEPLOYMENT,
        deployment(strategy={}),
        deployment(strategy={"rollingUpdate": {"maxSurge": 2}}),
    ),
    "quantity": (
        DEPLOYMENT,
        deployment({"resources": {"limits": {"cpu": "500m"}}}),
        deployment({"resources": {"limits": {"cpu": "0.5"}}}),
    ),
    "keyed": (
        DEPLOYMENT,
        deployment({"env": [{"name": "A", "value": "1"}, {"name": "B", "value": "1"}]}),
        deployment({"env": [{"name": "C", "value": "2"}, {"name": "A", "value": "2"}]}),
    ),
    "port": (SERVICE, service({"a": "1"}, targetPort=1), service({"a": "1"}, targetPort=2)),
    "selector": (SERVICE, service({"a": "1", "b": "1"}), service({"a": "1"})),
    "custom": (TYPED, {"spec": {"size": 1}}, {"spec": {"size": 2}}),
    "open": (OPEN, {"spec": {"a": {"b": 1}, "c": [1]}}, {"spec": {"a": {"d": 1}, "c": [2]}}),
}


@pytest.mark.parametrize("operation", ["update", "apply"])
@pytest.mark.parametrize("case", CHANGES)
def test_conflicts_are_those_that_the_server_raises(cluster, case, operation):
    (gvk, before, after), name = CHANGES[case], f"{case}-{operation}"
    if operation == "update":
        create(cluster, gvk, name, **before)
    else:
        assert apply(cluster, gvk, name, before, "other")[0] == 201
    assert_predicted(cluster, gvk, name, after)


def test_an_object_without_managed_fields(cluster):
    create(cluster, CONFIG_MAP, "old", data={"a": "1"})
    path, patch = f"{collection(CONFIG_MAP)}/old", {"metadata": {"managedFields": [{}]}}
    cluster.request("PATCH", path, patch, content_type="application/merge-patch+json")
    assert assert_predicted(cluster, CONFIG_MAP, "old", {"data": {"a": "2", "b": "2"}})


def assert_predicted(cluster, gvk, name, content):
    applying = Applying(ObjectRef(gvk, "default", name), manifest(gvk, name, content), "Terraform")
    predicted = ask(connection_to(cluster), applies=[applying]).conflicts(applying)
    status, answer = apply(cluster, gvk, name, content, "Terraform")
    assert status in (200, 409), answer
    causes = answer["details"]["causes"] if status == 409 else []
    assert sorted((c.path[-1], c.manager) for c in predicted) == sorted(
        (cause["field"].rpartition(".")[2], cause["message"].split('"')[1]) for cause in causes
    )
    return predicted


def test_a_release_is_in_use_for_as_long_as_the_provider_refuses_its_name(cluster):
    release = ObjectRef(HELM_RELEASE, "default", "shop")
    child = ObjectRef(CONFIG_MAP, "default", "shop")
    config = """
        variable "replace" { default = false }
        provider "helm" { kubernetes = { config_path = "~/.kube/config" } }
        resource "helm_release" "shop" {
          name    = "shop"
          chart   = "./chart"
          replace = var.replace
        }
    """

    def found(ref):
        return ask(connection_to(cluster), objects={ref}).object(ref)

    with open_workspace(cluster) as workspace:
        workspace.write(
            {
                "main.tf": config,
                "chart/Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}",
                "chart/templates/map.yaml": json.dumps(manifest(CONFIG_MAP, "shop", {})),
            }
        )
        assert found(release) == Absent()
        workspace.run("helm", "install", "shop", "./chart")
        assert (found(release).status, found(release).replaceable) == ("deployed", False)
        assert found(child).owner == 'the Helm release "default/shop"'
        workspace.run("helm", "uninstall", "shop", "--keep-history")
        assert (found(release).status, found(release).replaceable) == ("uninstalled", True)
        workspace.terraform("init")
        refused = workspace.terraform("apply", "-auto-approve", check=False)
        assert "cannot re-use a name" in refused.stderr
        workspace.terraform("apply", "-auto-approve", "-var", "replace=true")


def test_two_thousand_objects_take_a_few_requests(cluster):
    refs = [ObjectRef(CONFIG_MAP, "default", f"many-{n:04}") for n in range(2000)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda ref: create(cluster, CONFIG_MAP, ref.name), refs[::3]))
    before = len(cluster.audit_events())
    view = ask(connection_to(cluster), objects=set(refs))
    assert [ref for ref in refs if view.object(ref) != Absent()] == refs[::3]
    ours = [e for e in cluster.audit_events()[before:] if "tfk8s" in e.get("userAgent", "")]
    assert 0 < len(ours) <= 4
