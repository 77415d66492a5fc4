"""Reading a cluster's storage, dead webhooks and stalls."""

import json

import pytest

from tests.workloads import webhook
from tfk8s_doctor.kube.live.api import Limits
from tfk8s_doctor.kube.live.discovery import Resource
from tfk8s_doctor.kube.live.errors import RequestFailed
from tfk8s_doctor.kube.live.health import LiveHealth
from tfk8s_doctor.kube.objects import HELM_RELEASE, SECRET, GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.views.health import Health, HealthQuestions, health_of, health_record

POD = ObjectRef(GroupVersionKind("", "v1", "Pod"), "default", "web")


class Server:
    """Answers by the end of a path. Any other list is empty."""

    def __init__(self, answers):
        self.answers, self.paths = answers, []

    def get(self, path, **_):
        self.paths.append(path)
        answer = next((one for end, one in self.answers.items() if path.endswith(end)), [])
        return {"items": answer} if isinstance(answer, list) else answer


def asked(server, questions):
    def each(keys, fetch):
        return {key: fetch(key) for key in keys}

    health = Health()
    live = LiveHealth(health, Limits(), each, lambda g: Resource(g, f"{g.kind.lower()}s", True))
    live.fetch(server, questions)
    return health


def stalls(ref, answers):
    health = asked(Server(answers), HealthQuestions(stalled={ref}))
    return [(one.cause, one.says) for one in health.stalls[ref]]


def pod(**container):
    metadata = {"name": "web", "namespace": "default", "uid": "u"}
    return {"metadata": metadata, "status": {"containerStatuses": [{"name": "app", **container}]}}


def test_an_image_that_cannot_be_pulled():
    waiting = {"reason": "ImagePullBackOff", "message": "no such\x1b image"}
    assert stalls(POD, {"pods/web": pod(state={"waiting": waiting})}) == [
        ("image", "no such image")
    ]


def test_what_a_container_printed_is_never_taken():
    ended = {"terminated": {"exitCode": 3, "reason": "Error", "message": "password=hunter2"}}
    crashed = pod(state={"waiting": {"reason": "CrashLoopBackOff"}}, lastState=ended)
    assert stalls(POD, {"pods/web": crashed}) == [("crash", '"app" exits with status 3 (Error)')]
    event = {"involvedObject": {"uid": "u"}, "reason": "Unhealthy", "message": "password=hunter2"}
    answers = {"pods/web": pod(state={"running": {"startedAt": "x"}}), "events": [event]}
    assert stalls(POD, answers) == [("probe", '"app" runs, and is not ready')]


def test_a_secret_is_never_asked_for():
    server = Server({})
    asked(server, HealthQuestions(stalled={ObjectRef(SECRET, "default", "db")}))
    assert server.paths == []


def test_a_release_answers_only_for_its_own_objects():
    def balancer(name, release):
        metadata = {"name": name, "annotations": {"meta.helm.sh/release-name": release}}
        return {"metadata": metadata, "spec": {"type": "LoadBalancer"}}

    answers = {"services": [balancer("web", "app"), balancer("other", "other")]}
    found = stalls(ObjectRef(HELM_RELEASE, "default", "app"), answers)
    assert found == [("address", "no controller reports an error")]


SELECTING = {"spec": {"selector": {"app": "gate"}}}


@pytest.mark.parametrize(
    ("service", "slices", "expected"),
    [
        (RequestFailed(404, ""), [], [True]),
        (RequestFailed(403, ""), [], []),
        (SELECTING, [{"endpoints": [{"conditions": {"ready": False}}]}], [False]),
        (SELECTING, [{"endpoints": [{"conditions": {"ready": True}}]}], []),
        (SELECTING, RequestFailed(403, ""), []),
        ({"spec": {"type": "ExternalName"}}, [], []),
    ],
)
def test_a_webhook_is_dead_only_if_the_cluster_says_so(service, slices, expected):
    listed = {"validatingwebhookconfigurations": [webhook(failurePolicy="Fail")]}
    server = Server(listed | {"services/gate": service, "endpointslices": slices})
    questions = HealthQuestions({"webhooks", "storage"})
    health = asked(server, questions)
    assert [dead.is_gone for dead in health.webhooks] == expected
    assert health_of(json.loads(json.dumps(health_record(health, questions)))) == health


def test_storage_is_unknown_without_the_volumes():
    server = Server({"persistentvolumes": RequestFailed(403, "")})
    assert asked(server, HealthQuestions({"storage"})).storage is None
