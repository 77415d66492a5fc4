import json

import pytest

from tfk8s_doctor.kube.charts.refusals import LONGEST_MESSAGE, brief
from tfk8s_doctor.kube.echoes import without_echoes
from tfk8s_doctor.kube.live.admission import _outcome
from tfk8s_doctor.kube.live.errors import RequestFailed
from tfk8s_doctor.kube.objects import GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.views.admission import DryRunCall
from tfk8s_doctor.lang.values import from_python


@pytest.mark.parametrize(
    ("sent", "error", "shown"),
    [
        ({"dsn": "x9-Kq2!a"}, "'x9-Kq2!a' does not match", "'(hidden)' does not match"),
        ({"dsn": 'x9"Kq2'}, r'got "x9\"Kq2"', 'got "(hidden)"'),
        ({"dsn": "me,x9Kq2ab"}, "no such user: x9Kq2ab", "no such user: (hidden)"),
        ({"token": 4711}, "got 4711, want 47110", "got (hidden), want 47110"),
        ({"token": "admin"}, "at '/admin': 'admin' is bad", "at '/admin': '(hidden)' is bad"),
    ],
)
def test_a_value_is_taken_out(sent, error, shown):
    assert without_echoes(error, from_python(sent)) == shown


def test_what_is_known_to_be_plain_stays():
    sent = {"name": "web-7f9c2", "image": "a.io/web:1", "a": ["ClusterIP", "512Mi", "fast", 3]}
    sent |= {"b": "my-app2", "c": "v1.22.3", "token": "", "secret": "true"}
    sent |= {"notes": "Set runAsNonRoot: 1 in the schema.\n"}
    error = "my-app2/templates/a.yaml:1:3: web-7f9c2 a.io/web:1 ClusterIP 512Mi fast 3 v1.22.3 true"
    error += " runAsNonRoot in the schema."
    assert without_echoes(error, from_python(sent)) == error


def test_a_value_goes_before_the_error_is_cut_short():
    error = "a" * (LONGEST_MESSAGE - 5) + " x9-Kq2!a"
    assert "x9" not in brief(error, from_python({"dsn": "x9-Kq2!a"}))


def test_a_webhook_repeats_the_object():
    body = {"metadata": {"name": "web-7f9c2"}, "env": [{"name": "TOKEN", "value": "orchid"}]}
    ref = ObjectRef(GroupVersionKind("", "v1", "Pod"), "default", "web-7f9c2")
    said = 'admission webhook "a" denied the request: web-7f9c2 sets TOKEN to {}'.format
    failure = RequestFailed(400, "refused", said("orchid"))
    outcome = _outcome(failure, DryRunCall(ref, "create", json.dumps(body), "a"))
    assert outcome == ("admission", said("(hidden)"), said("orchid"))
