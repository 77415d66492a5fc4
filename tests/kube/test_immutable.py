"""What depends on the values. The differential test holds the table against a real server."""

import pytest

from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.kube.updates.immutable import refused_changes
from tfk8s_doctor.lang.values import from_python


def refused(kind, before, after, status=None):
    """With a status, `before` is the stored object."""
    old, new = from_python({"spec": before, "status": status}), from_python({"spec": after})
    changes = refused_changes(GroupVersionKind("", "v1", kind), old, new, stored=bool(status))
    return [(change.part, bool(change.doubt)) for change in changes]


def size(text):
    return {"resources": {"requests": {"storage": text}}}


@pytest.mark.parametrize(
    ("after", "status", "fails"),
    [
        ("3Gi", None, False),
        ("1Gi", None, True),
        ("2147483648", None, False),
        ("3Gi", {"phase": "Pending"}, True),
        ("3Gi", {"phase": "Bound", "capacity": {"storage": "2Gi"}}, False),
    ],
)
def test_a_claim_grows_only_once_it_is_bound(after, status, fails):
    found = refused("PersistentVolumeClaim", size("2Gi"), size(after), status)
    assert found == [("spec.resources", False)] * fails


@pytest.mark.parametrize(
    ("before", "after", "doubts"),
    [
        ({}, {"clusterIP": "None"}, [False]),
        ({}, {"clusterIP": "10.0.0.9"}, [True]),
        ({"clusterIP": "None"}, {}, []),
        ({"type": "ExternalName"}, {"clusterIP": "None"}, []),
    ],
)
def test_the_address_of_a_service(before, after, doubts):
    assert refused("Service", before, after) == [("spec.clusterIP", doubt) for doubt in doubts]


def test_what_admission_has_added_to_a_stored_pod_is_no_change():
    own = {"name": "app", "image": "app:1", "args": ["a"]}
    stored = {"containers": [{"name": "proxy", "args": ["b"]}, own], "nodeName": "n"}
    assert refused("Pod", stored, {"containers": [own]}, {"phase": "Running"}) == []
    changed = {"containers": [own | {"args": ["c"]}]}
    assert refused("Pod", stored, changed, {"phase": "Running"}) == [
        ("spec.containers.args", False)
    ]
