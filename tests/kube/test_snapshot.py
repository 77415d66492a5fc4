import json
from dataclasses import replace
from pathlib import Path

import pytest

from tests.kube.stand_in import serving
from tfk8s_doctor.kube.live import LiveCluster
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
from tfk8s_doctor.kube.views.snapshot import read_snapshot, write_snapshot
from tfk8s_doctor.lang.values import Opaque
from tfk8s_doctor.model.errors import InputError

STORED = Path(__file__).parent / "snapshot-format-1.json"
WIDGET = GroupVersionKind("example.com", "v1", "Widget")
TYPO = WIDGET._replace(kind="Widgt")
WEB = ObjectRef(GroupVersionKind("", "v1", "ConfigMap"), "shop", "web")
SECRET = WEB._replace(gvk=GroupVersionKind("", "v1", "Secret"))
SHOP = ObjectRef(NAMESPACE, None, "shop")
RELEASE = WEB._replace(gvk=HELM_RELEASE)
FORBIDDEN = WEB._replace(namespace="locked")
NEW = WEB._replace(name="new")
APPLY = Applying(WEB, {"data": {"mode": "wanted-value", "more": Opaque("x", ())}}, "Terraform")
QUESTIONS = Questions(
    kinds={TYPO},
    schemas={WIDGET},
    objects={WEB, SECRET, SHOP._replace(namespace="ignored"), RELEASE, FORBIDDEN, NEW},
    applies=[APPLY, replace(APPLY, ref=SECRET), replace(APPLY, ref=NEW)],
)


@pytest.fixture(scope="module")
def live():
    metadata = {
        "annotations": {"meta.helm.sh/release-name": "web", "note": "live-value"},
        "managedFields": [{"manager": "helm", "fieldsV1": {"f:data": {"f:mode": {}}}}],
    }
    labels = {"owner": "helm", "name": "web", "version": "1", "status": "failed"}
    schema = {"openAPIV3Schema": {"properties": {"size": {"type": "integer"}}}}
    spec = {
        "group": "example.com",
        "names": {"kind": "Widget"},
        "versions": [{"name": "v1", "schema": schema}],
    }
    with serving() as server:
        server.add("/api/v1/namespaces", "shop")
        for plural in ("configmaps", "secrets"):
            collection = f"/api/v1/namespaces/shop/{plural}"
            server.add(collection, "web", metadata=metadata, data={"mode": "live-value"})
        server.add(collection, "sh.helm.release.v1.web.v1", metadata={"labels": labels})
        crds = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
        server.add(crds, "widgets.example.com", kind="CustomResourceDefinition", spec=spec)
        server.fault = lambda request: 403 if "/locked/" in request.path else None
        view = LiveCluster(Connection(host=server.url, token="token-value"), allow_exec=False)
        view.prefetch(QUESTIONS)
    return view


@pytest.fixture
def saved(live, tmp_path):
    write_snapshot(tmp_path / "cluster.json", {"kubernetes": (live, QUESTIONS)})
    return tmp_path / "cluster.json"


def answers(view):
    return [
        (view.name, view.identity, view.version),
        *map(view.kind, [TYPO, WIDGET, NAMESPACE]),
        *map(view.schema, QUESTIONS.schemas),
        *map(view.object, [*QUESTIONS.objects, SHOP]),
        *map(view.conflicts, QUESTIONS.applies),
    ]


def test_a_snapshot_answers_as_the_cluster_did(live, saved):
    assert answers(read_snapshot(saved)["kubernetes"]) == answers(live)


def test_it_holds_no_value(saved):
    assert "-value" not in saved.read_text()


def test_a_secrets_data_leaves_no_trace(live, tmp_path):
    for word in ("one", "two"):
        questions = Questions(applies=[Applying(SECRET, {"data": {"mode": word}}, "Terraform")])
        write_snapshot(tmp_path / word, {"kubernetes": (live, questions)})
    assert (tmp_path / "one").read_text() == (tmp_path / "two").read_text()


def test_what_was_not_recorded_cannot_be_told(saved):
    view = read_snapshot(saved)["kubernetes"]
    for answer in (
        view.kind(WIDGET._replace(version="v2")),
        view.schema(NAMESPACE),
        view.object(WEB._replace(name="later")),
        view.conflicts(replace(APPLY, manifest={"data": {"mode": "changed"}})),
    ):
        assert answer == CannotTell("the snapshot does not cover it; take a new one")


def test_format_1_stays_readable():
    view = read_snapshot(STORED)["kubernetes"]
    assert view.version == "1.34"
    assert (view.kind(TYPO), view.kind(WIDGET)) == (Absent((WIDGET,)), ServedKind(True))
    assert view.schema(WIDGET).root == {"properties": {"size": {"type": "integer"}}}
    assert view.object(WEB) == ExistingObject('the Helm release "web"')
    assert view.object(RELEASE) == ExistingRelease(status="failed")
    assert view.object(NEW) == Absent()
    assert "403" in view.object(FORBIDDEN).reason
    assert view.conflicts(APPLY) == (FieldConflict(("data", "mode"), "helm"),)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot read"),
        (b"\xff{", "not valid JSON"),
        pytest.param(b"[" * 100_000, "not valid JSON", id="deep"),
        (b'{"format_version": "1.0", "values": {}}', "is not a snapshot"),
        (b'{"format": "tfk8s-doctor-snapshot", "format_version": 3}', "upgrade tfk8s-doctor"),
        (b'{"format": "tfk8s-doctor-snapshot", "format_version": 1}', "damaged"),
    ],
)
def test_bad_files(tmp_path, content, message):
    if content is not None:
        (tmp_path / "bad").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_snapshot(tmp_path / "bad")


def test_damage_anywhere_is_refused(tmp_path):
    def leaves(data):
        for key, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from leaves(item) if isinstance(item, dict | list) else [(data, key)]

    document = json.loads(STORED.read_text())
    for holder, key in list(leaves(document)):
        sound, holder[key] = holder[key], [[]]
        (tmp_path / "bad").write_text(json.dumps(document))
        with pytest.raises(InputError):
            read_snapshot(tmp_path / "bad")
        holder[key] = sound


def test_a_failed_write_leaves_nothing_behind(live, tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(InputError, match="cannot be written"):
        write_snapshot(tmp_path / "folder", {"kubernetes": (live, QUESTIONS)})
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]
