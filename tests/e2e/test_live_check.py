"""`check --live` and `snapshot`, run as users run them."""

import json
import socket
import sys
import time

import pytest

from tests.builders import widget, widget_crd
from tests.e2e.harness import kubeconfig_for, open_workspace, start_cluster
from tests.kube.stand_in import serving

RBAC = "/apis/rbac.authorization.k8s.io/v1"
DEFAULT = "/api/v1/namespaces/default"
PROVIDER = 'provider "kubernetes" { config_path = "~/.kube/config" }\n'
SHOP = 'resource "kubernetes_namespace_v1" "shop" {\n  metadata { name = "shop" }\n}\n'
SECRET = 'resource "kubernetes_secret_v1" "login" {\n  metadata { name = "login" }\n}\n'
SHOP_EXISTS = ("object-exists", "kubernetes_namespace_v1.shop")
SETTINGS = """
    resource "kubernetes_manifest" "settings" {
      manifest = {
        apiVersion = "v1"
        kind       = "ConfigMap"
        metadata   = { name = "settings", namespace = "default" }
        data       = { mode = "fast" }
      }
    }
"""
EVERYTHING = (
    PROVIDER
    + SHOP
    + SECRET
    + SETTINGS
    + """
    import {
      to = kubernetes_manifest.settings
      id = "apiVersion=v1,kind=ConfigMap,namespace=default,name=settings"
    }
    resource "kubernetes_manifest" "typo" {
      manifest = {
        apiVersion = "apps/v1"
        kind       = "Deploymnet"
        metadata   = { name = "web", namespace = "default" }
      }
    }
    """
)


def create(cluster, path, name, **content):
    status, answer = cluster.request("POST", path, {"metadata": {"name": name}, **content})
    assert status == 201, answer


@pytest.fixture(scope="module")
def cluster():
    with start_cluster(users=["reader"], audit=True) as started:
        create(started, "/api/v1/namespaces", "shop")
        create(started, f"{DEFAULT}/secrets", "login", stringData={"password": "hunter2"})
        create(started, f"{DEFAULT}/configmaps", "settings", data={"mode": "sluggish"})
        rules = [{"apiGroups": [""], "resources": ["namespaces"], "verbs": ["get"]}]
        create(started, f"{RBAC}/clusterroles", "reader", rules=rules)
        create(
            started,
            f"{RBAC}/clusterrolebindings",
            "reader",
            roleRef={"kind": "ClusterRole", "name": "reader"},
            subjects=[{"kind": "User", "name": "reader"}],
        )
        yield started


def errors(report):
    return sorted((f["rule"], f["address"]) for f in report["findings"] if f["severity"] == "error")


def unchecked(report):
    return {entry["address"]: entry["reason"] for entry in report["unchecked"]}


def our_requests(cluster, since=0):
    return [e for e in cluster.audit_events()[since:] if "tfk8s-doctor" in e.get("userAgent", "")]


def test_a_module_makes_namespaces_of_which_one_exists(workspace):
    workspace.write(
        {
            "main.tf": PROVIDER + 'module "teams" { source = "./teams" }\n',
            "teams/main.tf": """
                resource "kubernetes_namespace_v1" "team" {
                  for_each = toset(["billing", "search", "shop"])
                  metadata { name = each.key }
                }
            """,
        }
    )
    address = 'module.teams.kubernetes_namespace_v1.team["shop"]'
    status, report = workspace.report("--live")
    assert (status, errors(report)) == (1, [("object-exists", address)])

    workspace.terraform("init")
    failed = workspace.terraform("apply", "-auto-approve", "-no-color", check=False)
    assert 'namespaces "shop" already exists' in failed.stderr
    assert errors(workspace.report("--live")[1]) == [("object-exists", address)]

    workspace.terraform("import", address, "shop")
    status, report = workspace.report("--live", "--strict")
    assert (status, report["findings"]) == (0, [])


def test_forbidden_look_ups_are_unchecked(cluster, workspace):
    workspace.kubeconfig.write_text(json.dumps(kubeconfig_for({"e2e": cluster}, "reader")))
    workspace.write({"main.tf": PROVIDER + SHOP + SECRET})
    status, report = workspace.report("--live")
    assert (status, errors(report)) == (1, [SHOP_EXISTS])
    reason = unchecked(report)["kubernetes_secret_v1.login"]
    assert 'get secrets in the namespace "default"' in reason
    assert workspace.doctor("check", "--live", "--strict").returncode == 2


def test_a_server_that_is_down(workspace):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        host = f"https://127.0.0.1:{held.getsockname()[1]}"
        workspace.write({"main.tf": f'provider "kubernetes" {{ host = "{host}" }}\n' + SHOP})
        done = workspace.doctor("check", "--live")
    assert done.returncode == 2
    assert f"{host} does not answer" in " ".join(done.stdout.split())


def test_a_server_that_hangs_on_one_look_up(workspace):
    with serving() as server:
        for name in ("default", "shop"):
            server.add("/api/v1/namespaces", name)
        server.fault = lambda request: "hang" if "/secrets/" in request.path else None
        provider = f'provider "kubernetes" {{ host = "{server.url}" }}\n'
        workspace.write({"main.tf": provider + SHOP + SECRET})
        status, report = workspace.report("--live")
    assert (status, errors(report)) == (1, [SHOP_EXISTS])
    assert "timed out" in unchecked(report)["kubernetes_secret_v1.login"]


def test_two_aliases_are_two_clusters(cluster, workspace):
    workspace.write(
        {
            "main.tf": SHOP
            + """
            provider "kubernetes" {
              config_path    = "~/.kube/config"
              config_context = "full"
            }
            provider "kubernetes" {
              alias          = "edge"
              config_path    = "~/.kube/config"
              config_context = "empty"
            }
            resource "kubernetes_namespace_v1" "edge" {
              provider = kubernetes.edge
              metadata { name = "shop" }
            }
            """
        }
    )
    with start_cluster() as empty:
        contexts = kubeconfig_for({"empty": empty, "full": cluster})
        workspace.kubeconfig.write_text(json.dumps(contexts))
        assert errors(workspace.report("--live")[1]) == [SHOP_EXISTS]
        text = workspace.doctor("check", "--live").stdout
        assert cluster.url in text and empty.url in text
        _, swapped = workspace.report("--live", "--context", "empty", "--context", "edge=full")
        assert errors(swapped) == [("object-exists", "kubernetes_namespace_v1.edge")]


@pytest.mark.parametrize(
    ("provider", "hint"),
    [
        ('variable "host" {}\nprovider "kubernetes" { host = var.host }\n', "--context"),
        ('provider "kubernetes" {}\n', "provider-unconfigured"),
    ],
)
def test_the_current_context_is_never_a_fallback(cluster, workspace, provider, hint):
    workspace.write({"main.tf": provider + SHOP + SETTINGS})
    before = len(cluster.audit_events())
    status, report = workspace.report("--live", env={"KUBECONFIG": str(workspace.kubeconfig)})
    assert (status, errors(report), our_requests(cluster, before)) == (0, [], [])
    assert hint in json.dumps(report)


def test_a_context_stands_in_for_opaque_settings(workspace):
    provider = 'variable "host" {}\nprovider "kubernetes" { host = var.host }\n'
    workspace.write({"main.tf": provider + SHOP})
    assert errors(workspace.report("--live", "--context", "e2e")[1]) == [SHOP_EXISTS]


@pytest.mark.parametrize("place", ["block", "kubeconfig"])
def test_a_plugin_among_the_checked_files_needs_permission(cluster, workspace, place):
    api_version = "client.authentication.k8s.io/v1"
    config = kubeconfig_for({"e2e": cluster})
    plugin = {"apiVersion": api_version, "command": sys.executable, "args": ["login.py"]}
    config["users"][0]["user"] = {"exec": plugin}
    settings = {
        "kubeconfig": 'config_path = "kubeconfig"',
        "block": f"""
            host                   = "{cluster.url}"
            cluster_ca_certificate = file("ca.crt")
            exec {{
              api_version = "{api_version}"
              command     = "{sys.executable}"
              args        = ["login.py"]
            }}""",
    }
    credential = json.dumps({"status": {"token": cluster.tokens["admin"]}})
    workspace.write(
        {
            "main.tf": f'provider "kubernetes" {{\n{settings[place]}\n}}\n' + SHOP,
            "ca.crt": cluster.authority.read_text(),
            "kubeconfig": json.dumps(config),
            "login.py": f"open('ran', 'w'); print({credential!r})",
        }
    )
    _, report = workspace.report("--live")
    assert "--allow-exec" in unchecked(report)["kubernetes_namespace_v1.shop"]
    assert not (workspace.root / "ran").exists()
    assert errors(workspace.report("--live", "--allow-exec")[1]) == [SHOP_EXISTS]


@pytest.mark.parametrize(
    ("state", "replace", "refused"),
    [("uninstalled", "false", True), ("uninstalled", "true", False), ("deployed", "true", True)],
)
def test_replace_takes_the_name_of_a_release_that_is_over(
    cluster, workspace, state, replace, refused
):
    name = f"{state}-{replace}"
    labels = {"owner": "helm", "name": name, "version": "1", "status": state}
    record = {"metadata": {"name": f"sh.helm.release.v1.{name}.v1", "labels": labels}}
    assert cluster.request("POST", f"{DEFAULT}/secrets", record)[0] == 201
    config = f"""
        provider "helm" {{ kubernetes = {{ config_path = "~/.kube/config" }} }}
        resource "helm_release" "web" {{
          name    = "{name}"
          chart   = "./chart"
          replace = {replace}
        }}
    """
    chart = "{apiVersion: v2, name: web, version: 1.0.0}"
    workspace.write({"main.tf": config, "chart/Chart.yaml": chart})
    expected = [("object-exists", "helm_release.web")] if refused else []
    assert errors(workspace.report("--live")[1]) == expected


def test_one_snapshot_keeps_two_roots_apart(workspace):
    saved = workspace.home / "clusters.json"
    with serving() as empty:
        elsewhere = f'provider "kubernetes" {{ host = "{empty.url}" }}\n'
        workspace.write({"a/main.tf": PROVIDER + SHOP, "b/main.tf": elsewhere + SHOP})
        workspace.doctor("snapshot", ".", "--out", saved, check=True)
    _, report = workspace.report("--snapshot", saved)
    assert [(f["root"], f["rule"]) for f in report["findings"]] == [("a", "object-exists")]


def test_two_thousand_objects(cluster, workspace):
    create(cluster, f"{DEFAULT}/configmaps", "many-1234")
    many = """
        resource "kubernetes_manifest" "many" {
          count = 2000
          manifest = {
            apiVersion = "v1"
            kind       = "ConfigMap"
            metadata   = { name = "many-${count.index}", namespace = "default" }
          }
        }
    """
    workspace.write({"main.tf": PROVIDER + many})
    before = len(cluster.audit_events())
    _, report = workspace.report("--live")
    assert errors(report) == [("object-exists", "kubernetes_manifest.many[1234]")]
    assert not report["unchecked"] and len(our_requests(cluster, before)) < 20


def test_a_snapshot_gives_the_same_findings_without_credentials(cluster, workspace):
    workspace.write({"main.tf": EVERYTHING})
    saved = workspace.home / "cluster.json"
    status, live = workspace.report("--live")
    assert errors(live) == [
        ("field-manager-conflict", "kubernetes_manifest.settings"),
        ("kind-not-served", "kubernetes_manifest.typo"),
        SHOP_EXISTS,
        ("object-exists", "kubernetes_secret_v1.login"),
    ]
    workspace.doctor("snapshot", ".", "--out", saved, check=True)
    for secret in ("hunter2", "aHVudGVyMg", "sluggish", cluster.tokens["admin"]):
        assert secret not in saved.read_text()

    with open_workspace() as elsewhere:
        elsewhere.write({"main.tf": EVERYTHING})
        same_status, replayed = elsewhere.report("--snapshot", saved)
    assert same_status == status
    assert (replayed["findings"], replayed["unchecked"]) == (live["findings"], live["unchecked"])


def test_the_audit_log_shows_only_reads(cluster, workspace):
    workspace.write({"main.tf": EVERYTHING})
    before, kubeconfig = len(cluster.audit_events()), workspace.kubeconfig.read_bytes()
    workspace.report("--live")
    events = cluster.audit_events()[before:]
    assert events and {event["verb"] for event in events} <= {"get", "list"}
    assert workspace.kubeconfig.read_bytes() == kubeconfig


def test_a_snapshot_can_hold_the_crds_that_are_not_yet_in_use(cluster, workspace):
    path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
    create(cluster, path, "widgets.shop.example.com", spec=widget_crd()["spec"])
    for _ in range(300):
        if cluster.request("GET", "/apis/shop.example.com/v1")[0] == 200:
            break
        time.sleep(0.1)
    workspace.write({"main.tf": PROVIDER + SECRET})
    saved = workspace.home / "cluster.json"
    workspace.doctor("snapshot", ".", "--all-crds", "--out", saved, check=True)
    workspace.write({"widget.tf": widget(rest="spec = { colour = 1 }")})
    _, replayed = workspace.report("--snapshot", saved)
    assert ("schema-mismatch", "kubernetes_manifest.widget") in errors(replayed)
