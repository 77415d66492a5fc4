"""What an object's metadata says of its owner, and of the owners of its fields."""

import pytest

from tfk8s_doctor.kube.live.conflicts import predict
from tfk8s_doctor.kube.live.owners import owner_of
from tfk8s_doctor.kube.objects import GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.views.cluster import Applying, FieldConflict
from tfk8s_doctor.lang.values import Opaque

HELM = {"meta.helm.sh/release-name": "web", "meta.helm.sh/release-namespace": "shop"}
FLUX = {"helm.toolkit.fluxcd.io/name": "web", "helm.toolkit.fluxcd.io/namespace": "flux"}
PARENTS = [{"kind": "A", "name": "a"}, {"kind": "Deployment", "name": "web", "controller": True}]
REF = ObjectRef(GroupVersionKind("example.com", "v1", "Widget"), "shop", "web")
PORT = {"f:ports": {'k:{"port":80,"protocol":"TCP"}': {".": {}, "f:name": {}}}}
PORTS = {"ports": [{"port": 80, "protocol": "TCP", "name": "http"}]}


def managers(*names):
    return {"managedFields": [{"manager": name, "time": str(n)} for n, name in enumerate(names)]}


@pytest.mark.parametrize(
    ("metadata", "owner"),
    [
        ({"annotations": HELM}, 'the Helm release "shop/web"'),
        ({"annotations": HELM, "labels": FLUX}, 'the Flux HelmRelease "flux/web"'),
        ({"annotations": HELM, "ownerReferences": PARENTS}, 'the Deployment "web"'),
        (
            {"annotations": {"argocd.argoproj.io/tracking-id": "shop:apps/Deployment:shop/web"}},
            'the Argo CD application "shop"',
        ),
        (
            {"labels": {"app.kubernetes.io/managed-by": "Helm"}, **managers("argocd-controller")},
            "Argo CD",
        ),
        (managers("kube-apiserver"), "Kubernetes itself"),
        (managers("prometheus-operator"), 'the controller "prometheus-operator"'),
        (managers("kubectl-create", "istio-operator"), None),
        ({"annotations": {"meta.helm.sh/release-name": "a\n\x1bb"}}, 'the Helm release "ab"'),
        ({"labels": [], "ownerReferences": 3, "managedFields": [None]}, None),
    ],
)
def test_owner(metadata, owner):
    assert owner_of(metadata) == owner


def prediction(owned, current, wanted, manager="other", operation="Update"):
    entry = {"manager": manager, "operation": operation, "fieldsV1": {"f:spec": owned}}
    metadata = {"managedFields": [entry]}
    applying = Applying(REF, {"spec": wanted}, "Terraform")
    return predict(applying, metadata, {"metadata": metadata, "spec": current})


@pytest.mark.parametrize(
    ("owned", "current", "wanted", "path"),
    [
        ({"f:size": {}}, {"size": 1}, {"size": 2}, ("size",)),
        ({"f:size": {}}, {"size": 0}, {"size": 2}, ("size",)),
        ({"f:size": {}}, {"size": 1}, {"size": "1"}, None),
        ({"f:size": {}}, {"size": 1}, {"size": None, "colour": "red"}, None),
        ({"f:args": {}}, {"args": ["a"]}, {"args": ["a", "b"]}, ("args",)),
        ({"f:selector": {}}, {"selector": {"a": "1"}}, {"selector": {"b": "1"}}, ("selector",)),
        ({"f:limits": {}}, {"limits": {}}, {"limits": {"cpu": "1"}}, None),
        (PORT, PORTS, {"ports": [{"port": 1}, {"port": 80, "name": "web"}]}, ("ports", 1, "name")),
        (PORT, PORTS, {"ports": [{"port": 80, "protocol": "UDP", "name": "web"}]}, None),
    ],
)
def test_conflicts(owned, current, wanted, path):
    expected = [FieldConflict(("spec", *path), "other")] if path else []
    assert prediction(owned, current, wanted).conflicts == expected


def test_a_manager_conflicts_with_its_own_updates_but_not_its_own_applies():
    case = ({"f:size": {}}, {"size": 1}, {"size": 2}, "Terraform")
    assert prediction(*case, "Update").conflicts and not prediction(*case, "Apply").conflicts


def test_an_opaque_value_matters_only_in_a_contested_field():
    gap = Opaque("x", ())
    contested = prediction({"f:size": {}}, {"size": 1}, {"size": gap})
    assert contested.undecided and not contested.conflicts
    assert not prediction({"f:size": {}}, {"size": 1}, {"colour": gap}).undecided
