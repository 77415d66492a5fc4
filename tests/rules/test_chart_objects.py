"""What the rules about any object make of those that a chart renders."""

import pytest

from tests.builders import Cluster, manifest, namespace, widget_crd
from tests.charts import body, chart, local_release, rendered_findings, summary
from tfk8s_doctor.kube.views.cluster import ExistingObject

APP, OWN = "helm_release.app", "kubernetes_manifest.own"
TWICE = "object-declared-twice"
AFTER_OWN, AFTER_APP = f"depends_on = [{OWN}]", f"depends_on = [{APP}]"


def found(folder, text, *objects, **world):
    return summary(rendered_findings(folder, text, **{"files": chart(*objects), **world}))


@pytest.mark.parametrize(
    ("in_release", "in_manifest", "expected"),
    [
        (AFTER_OWN, "", [("error", TWICE, APP)]),
        ("", AFTER_APP, [("error", TWICE, OWN)]),
        ("", "", [("error", TWICE, APP)]),
        (f"take_ownership = true\n{AFTER_OWN}", "", []),
        ("take_ownership = true", "", [("warning", TWICE, OWN)]),
        ('namespace = "kube-system"', "", []),
    ],
)
def test_terraform_creates_it_too(in_release, in_manifest, expected, tmp_path):
    text = local_release(rest=in_release) + manifest("own", meta=in_manifest)
    assert found(tmp_path, text, body()) == expected


def test_helm_adopts_an_object_that_names_the_release(tmp_path):
    marks = '"default", annotations = { "meta.helm.sh/release-name" = "app" }'
    text = local_release(rest=AFTER_OWN) + manifest("own", namespace=marks)
    assert found(tmp_path, text, body()) == []


def test_a_namespace_that_we_cannot_see_is_the_same_in_both(tmp_path):
    text = local_release(rest=f"namespace = var.x\n{AFTER_OWN}") + manifest(
        "own", namespace="var.x"
    )
    files = chart() | {
        "app/templates/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a"
    }
    assert found(tmp_path, 'variable "x" {}' + text, files=files) == [("error", TWICE, APP)]


def test_two_releases_clash_only_over_what_they_own(tmp_path):
    text = local_release() + local_release("more", 'namespace = "kube-system"')
    role = body("ClusterRole", version="rbac.authorization.k8s.io/v1")
    assert found(tmp_path / "role", text, role) == [("error", TWICE, "helm_release.more")]
    assert found(tmp_path / "map", text, body()) == []
    assert found(tmp_path / "crds", text, files=chart(widget_crd(), folder="crds")) == []


def test_a_chart_renders_the_namespace_that_its_release_creates(tmp_path):
    text = local_release(rest='namespace = "shop"\ncreate_namespace = true')
    assert found(tmp_path, text, body("Namespace", "shop")) == [("error", TWICE, APP)]


@pytest.mark.parametrize(
    ("hook", "rest", "clashes"),
    [
        ("pre-install", "", True),
        ("pre-upgrade", "", False),
        ("test", "", False),
        ("pre-install", "disable_webhooks = true", False),
    ],
)
def test_only_a_hook_that_runs_replaces_an_object(hook, rest, clashes, tmp_path):
    text = local_release(rest=f"{rest}\n{AFTER_OWN}") + manifest("own")
    expected = [("error", TWICE, APP)] * clashes
    assert found(tmp_path, text, body(annotations={"helm.sh/hook": hook})) == expected


@pytest.mark.parametrize(
    ("owner", "rest", "clashes"),
    [
        (None, "", True),
        ('the Helm release "default/other"', "", True),
        ('the Helm release "default/app"', "", False),
        (None, "take_ownership = true", False),
    ],
)
def test_the_cluster_has_it(owner, rest, clashes, tmp_path):
    class Owned(Cluster):
        def object(self, ref):
            return ExistingObject(owner) if ref.name == "a" else super().object(ref)

    expected = [("error", "object-exists", APP)] * clashes
    assert found(tmp_path, local_release(rest=rest), body(), cluster=Owned()) == expected


def test_a_kind_that_is_not_served(tmp_path):
    removed = body("PodSecurityPolicy", version="policy/v1beta1")
    assert found(tmp_path, local_release(), removed) == [("error", "kind-not-served", APP)]


def test_a_namespace_other_than_that_of_the_release(tmp_path):
    elsewhere = body(namespace="shop")
    missing = found(tmp_path, local_release(), elsewhere, cluster=Cluster())
    assert missing == [("error", "namespace-missing", APP)]
    racing = found(tmp_path, local_release() + namespace(), elsewhere)
    assert racing == [("warning", "namespace-race", APP)]


def test_a_post_renderer_may_change_anything(tmp_path):
    text = local_release(rest='postrender = { binary_path = "x" }') + manifest("own")
    assert found(tmp_path, text, body()) == []


@pytest.mark.parametrize(
    ("hook", "severity"), [("post-install", "error"), ("pre-upgrade", "warning")]
)
def test_an_invalid_hook_fails_only_the_apply_that_runs_it(hook, severity, tmp_path):
    invalid = body(name="Not Valid", annotations={"helm.sh/hook": hook})
    assert found(tmp_path, local_release(), invalid) == [(severity, "object-invalid", APP)]


def test_a_chart_that_renders_one_object_twice(tmp_path):
    assert found(tmp_path, local_release(), body(), body()) == [("error", TWICE, APP)]
    hook = body(annotations={"helm.sh/hook": "post-install"})
    assert found(tmp_path, local_release(), hook, hook) == []
