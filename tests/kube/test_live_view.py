import socket
import threading
from dataclasses import replace

import pytest

from tests.kube.stand_in import serving
from tfk8s_doctor.kube.live import ClusterUnreachable, LiveCluster
from tfk8s_doctor.kube.live.api import Limits
from tfk8s_doctor.kube.live.transport import environment_proxy
from tfk8s_doctor.kube.objects import HELM_RELEASE, NAMESPACE, GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.releases import ExistingRelease
from tfk8s_doctor.kube.views.cluster import (
    Absent,
    Applying,
    CannotTell,
    ExistingObject,
    FieldConflict,
    Questions,
    ServedKind,
)
from tfk8s_doctor.kube.views.connection import Connection

CONFIG_MAP = GroupVersionKind("", "v1", "ConfigMap")
SECRET = GroupVersionKind("", "v1", "Secret")
WIDGET = GroupVersionKind("example.com", "v1", "Widget")
MAPS = "/api/v1/namespaces/shop/configmaps"
SECRETS = "/api/v1/namespaces/shop/secrets"
WEB = ObjectRef(CONFIG_MAP, "shop", "web")
QUICK = Limits(first_wait=0, longest_wait=0, page_size=10, names_per_page=5)
IMPATIENT = replace(QUICK, silence=0.5, transfer=0.8)


@pytest.fixture
def server():
    with serving() as stand_in:
        yield stand_in


def connect(server, limits=QUICK, progress=None, **settings):
    connection = Connection(**{"host": server.url, **settings})
    return LiveCluster(connection, allow_exec=False, limits=limits, progress=progress)


def look_up(view, *refs):
    view.prefetch(Questions(objects=set(refs)))
    return [view.object(ref) for ref in refs]


def failing(prefix, fault):
    return lambda request: fault if request.path.startswith(prefix) else None


def maps(count):
    return [ObjectRef(CONFIG_MAP, "shop", f"map-{n:03}") for n in range(count)]


def test_objects_exist_or_are_absent(server):
    server.add(MAPS, "web")
    server.add("/api/v1/namespaces", "old", metadata={"deletionTimestamp": "2024-01-01T00:00:00Z"})
    view = connect(server)
    assert look_up(
        view,
        WEB,
        WEB._replace(name="other"),
        ObjectRef(NAMESPACE, "ignored", "old"),
        ObjectRef(GroupVersionKind("nowhere.io", "v1", "Thing"), "shop", "web"),
    ) == [ExistingObject(), Absent(), ExistingObject(terminating=True), Absent()]
    assert (view.version, view.kind(NAMESPACE)) == ("1.34", ServedKind(namespaced=False))


def test_only_what_is_new_is_fetched_and_only_by_prefetch(server):
    view = connect(server)
    assert isinstance(view.object(WEB), CannotTell) and not server.requests
    look_up(view, WEB)
    look_up(view, WEB, WEB._replace(name="other"))
    paths = [request.path for request in server.requests]
    assert paths == ["/version", "/api/v1", f"{MAPS}/web", f"{MAPS}/other"]


def test_look_ups_run_side_by_side_and_report_progress(server):
    together = threading.Barrier(4, timeout=30)

    def wait_for_the_others(request):
        if request.path.startswith(MAPS):
            together.wait()

    server.fault = wait_for_the_others
    heard = []
    view = connect(server, progress=lambda *counts: heard.append(counts))
    assert look_up(view, *maps(4)) == [Absent()] * 4
    assert heard == [(1, 1), (2, 5), (3, 5), (4, 5), (5, 5)]


@pytest.mark.parametrize(
    ("fault", "cause", "attempts"),
    [
        (401, "401 Unauthorized", 1),
        (403, 'permission to get configmaps in the namespace "shop"', 1),
        (302, "302 Found", 1),
        (429, "429 Too Many Requests", 4),
        (500, "500 Internal Server Error", 4),
        (503, "503 Service Unavailable", 4),
        ("drop", "the connection broke", 4),
        ("hang", "timed out", 1),
        ("trickle", "took over", 1),
        ("trickle headers", "took over", 1),
        (b"<html>Sign in</html>", "not a Kubernetes document", 1),
        (b'{"metadata": []}', "not that object", 1),
    ],
)
def test_only_a_404_means_absent(server, fault, cause, attempts):
    server.fault = failing(MAPS, fault)
    is_slow = fault in ("hang", "trickle", "trickle headers")
    [answer] = look_up(connect(server, IMPATIENT if is_slow else QUICK), WEB)
    assert cause in answer.reason and answer.asked
    assert len(server.requests) == 2 + attempts


def test_an_answer_has_a_size_limit(server):
    server.add(MAPS, "web", metadata={"annotations": {"big": "x" * 5000}})
    [answer] = look_up(connect(server, replace(QUICK, answer_bytes=4000)), WEB)
    assert "too large" in answer.reason


def test_throttling_is_waited_out(server):
    server.add(MAPS, "web")
    server.fault = lambda request: 429 if server.requests.count(request) < 3 else None
    assert look_up(connect(server), WEB) == [ExistingObject()]


def test_a_resource_that_keeps_failing_is_given_up_alone(server):
    server.fault = failing(MAPS, 503)
    view = connect(server, replace(QUICK, attempts=1))
    assert all("503" in answer.reason for answer in look_up(view, *maps(200)))
    assert len(server.asked(MAPS)) <= QUICK.topic_failures + QUICK.workers
    assert look_up(view, ObjectRef(SECRET, "shop", "web")) == [Absent()]


def test_many_objects_are_listed_in_pages(server):
    for ref in maps(25):
        server.add(MAPS, ref.name)
    assert look_up(connect(server), *maps(30)) == [ExistingObject()] * 25 + [Absent()] * 5
    assert [request.query.get("continue") for request in server.asked(MAPS)] == [None, "10", "20"]


def test_a_long_list_is_left_for_gets(server):
    for ref in maps(300):
        server.add(MAPS, ref.name)
    assert look_up(connect(server), *maps(302)[-5:]) == [ExistingObject()] * 3 + [Absent()] * 2
    assert len(server.asked(MAPS)) == 1 + 5


@pytest.mark.parametrize(
    ("parameter", "fault"), [("limit", 403), ("continue", 410), ("limit", b"{}")]
)
def test_a_list_that_fails_proves_nothing(server, parameter, fault):
    for ref in maps(25):
        server.add(MAPS, ref.name)
    server.fault = lambda request: fault if parameter in request.query else None
    assert look_up(connect(server), *maps(26)) == [ExistingObject()] * 25 + [Absent()]


def test_a_broken_aggregated_api_spoils_only_itself(server):
    server.fault = failing("/apis/metrics.k8s.io", 503)
    metrics = ObjectRef(GroupVersionKind("metrics.k8s.io", "v1beta1", "PodMetrics"), "shop", "web")
    typo = ObjectRef(WIDGET._replace(kind="Widgt"), "shop", "web")
    view = connect(server)
    broken, *others = look_up(view, metrics, typo, WEB)
    assert "503" in broken.reason and view.kind(metrics.gvk) == broken
    assert others == [Absent(), Absent()]
    assert view.kind(typo.gvk) == Absent((WIDGET,))


@pytest.mark.parametrize(
    ("api_version", "kind", "near"),
    [
        ("example.com/v2", "Widget", (WIDGET,)),
        ("exmaple.com/v1", "Widget", (WIDGET,)),
        ("v1", "configmap", (CONFIG_MAP,)),
        ("../../v1?x", "ConfigMap", (CONFIG_MAP,)),
        ("example.com/v1", "Certificate", ()),
    ],
)
def test_near_kinds(server, api_version, kind, near):
    view, gvk = connect(server), GroupVersionKind.of(api_version, kind)
    view.prefetch(Questions(kinds={gvk}))
    assert view.kind(gvk) == Absent(near)


@pytest.mark.parametrize(
    ("namespace", "name"), [("shop", "web/status"), ("..", "web"), ("shop", ""), (None, "web")]
)
def test_a_bad_name_is_never_sent(server, namespace, name):
    refs = [ObjectRef(gvk, namespace, name) for gvk in (CONFIG_MAP, HELM_RELEASE)]
    assert all(isinstance(answer, CannotTell) for answer in look_up(connect(server), *refs))
    assert not server.asked("/api/v1/")


def test_contents_are_fetched_only_when_contested_and_never_for_a_secret(server):
    def owned_by(manager):
        fields = {"f:data": {"f:mode": {}}}
        return {"managedFields": [{"manager": manager, "operation": "Apply", "fieldsV1": fields}]}

    server.add(MAPS, "web", metadata=owned_by("other"), data={"mode": "slow"})
    server.add(MAPS, "ours", metadata=owned_by("Terraform"), data={"mode": "slow"})
    server.add(SECRETS, "web", metadata=owned_by("other"), data={"mode": "c2xvdw=="})
    refs = [WEB, WEB._replace(name="ours"), WEB._replace(name="new"), WEB._replace(gvk=SECRET)]
    applies = [Applying(ref, {"data": {"mode": "fast"}}, "Terraform") for ref in refs]
    view = connect(server)
    view.prefetch(Questions(objects={r._replace(gvk=SECRET) for r in maps(9)}, applies=applies))
    *answers, secret = map(view.conflicts, applies)
    assert answers == [(FieldConflict(("data", "mode"), "other"),), (), ()]
    assert "never read" in secret.reason
    assert {request.headers["Accept"] for request in server.asked(SECRETS)} == {
        "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
    }
    whole = [r.path for r in server.asked(MAPS) if r.headers["Accept"] == "application/json"]
    assert whole == [f"{MAPS}/web"]


@pytest.mark.parametrize(("driver", "store"), [("secret", SECRETS), ("configmap", MAPS)])
def test_a_release_has_the_status_of_its_latest_revision(server, driver, store):
    for revision in range(1, 13):
        status = "uninstalled" if revision == 12 else "superseded"
        labels = {"owner": "helm", "name": "web", "version": str(revision), "status": status}
        server.add(store, f"sh.helm.release.v1.web.v{revision}", metadata={"labels": labels})
    release = ObjectRef(HELM_RELEASE, "shop", "web")
    found, other = look_up(
        connect(server, helm_driver=driver), release, release._replace(name="db")
    )
    assert (found, other) == (ExistingRelease(status="uninstalled"), Absent())
    assert found.replaceable


def test_releases_in_a_database_cannot_be_seen(server):
    [answer] = look_up(connect(server, helm_driver="sql"), WEB._replace(gvk=HELM_RELEASE))
    assert "helm_driver" in answer.reason


def test_a_schema_that_cannot_be_had_names_the_permission(server):
    server.fault = failing("/apis/apiextensions", 403)
    view = connect(server)
    view.prefetch(Questions(schemas={WIDGET}))
    assert "get customresourcedefinitions.apiextensions.k8s.io" in view.schema(WIDGET).reason


def test_a_server_that_is_down():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        host = f"http://127.0.0.1:{held.getsockname()[1]}"
        with pytest.raises(ClusterUnreachable, match=f"{host} does not answer: .*refused"):
            look_up(LiveCluster(Connection(host=host), allow_exec=False), WEB)


def test_a_server_that_hangs_is_waited_for_once(server):
    server.fault = failing("/", "hang")
    view = connect(server, IMPATIENT)
    for _ in range(2):
        with pytest.raises(ClusterUnreachable, match="timed out"):
            look_up(view, WEB)
    assert len(server.requests) == 1


@pytest.mark.parametrize("fault", [404, 302, 400, b"<html>", b"{}"])
def test_another_kind_of_server_is_no_empty_cluster(server, fault):
    server.fault = failing("/", fault)
    with pytest.raises(ClusterUnreachable, match="not a Kubernetes API server"):
        look_up(connect(server), WEB)


def test_refused_credentials_leave_everything_unchecked(server):
    server.fault = failing("/", 401)
    [answer] = look_up(view := connect(server), WEB)
    assert "401" in answer.reason
    assert view.admission.refuses_login


def test_a_token_is_not_sent_in_the_clear(server):
    look_up(connect(server, token="hunter2"), WEB)
    assert server.requests and "hunter2" not in repr(server.requests)


def test_requests_go_through_the_proxy(server):
    with serving() as proxy:
        look_up(connect(server, proxy_url=proxy.url.replace("//", "//me:word@")), WEB)
    assert not server.requests
    assert proxy.requests[-1].target == f"{server.url}{MAPS}/web"
    assert proxy.requests[-1].headers["proxy-authorization"] == "Basic bWU6d29yZA=="


@pytest.mark.parametrize(
    ("url", "exempt", "proxied"),
    [
        ("https://api.example.com", "", True),
        ("https://api.example.com", "ample.com", True),
        ("https://api.example.com", "other.test, .example.com", False),
        ("https://api.example.com:6443", "api.example.com:6443", False),
        ("https://192.0.2.7", "192.0.2.0/24", False),
        ("https://127.0.0.1:6443", "", False),
        ("http://api.example.com", "", False),
    ],
)
def test_proxy_variables(url, exempt, proxied):
    chosen = environment_proxy(url, {"https": "proxy.test:3128", "no": exempt})
    assert chosen == ("http://proxy.test:3128" if proxied else "")


def test_identity_is_the_servers_not_the_users():
    def identity(host, **settings):
        return LiveCluster(Connection(host=host, **settings), allow_exec=False).identity

    assert identity("https://API.test/") == identity("https://api.test:443", token="other")
    assert identity("https://api.test/clusters/a") != identity("https://api.test/clusters/b")
