import pytest

from tests.builders import (
    Cluster,
    crd,
    findings_of,
    issuer,
    manifest,
    manifest_entry,
    namespace,
    namespace_entry,
    release,
    widget,
    widget_crd,
)
from tests.changes import chart, findings_since, kubectl, local_release, verdicts_since
from tests.repositories import CRD_YAML
from tfk8s_doctor.kube.views.impact import ChangeImpact, Count, HeldObjects, Holder

RULE = "destroys-in-use"
SHOP = "kubernetes_namespace_v1.shop"
OPERATOR = "helm_release.operator"
KEPT = CRD_YAML.replace(
    "metadata:\n", "metadata:\n  annotations:\n    helm.sh/resource-policy: keep\n"
)
KUBECTL_WIDGET = 'apiVersion = "shop.example.com/v1", kind = "Widget", metadata = { name = "a" }'


@pytest.mark.parametrize(
    "user",
    [
        manifest("settings", namespace='"shop"'),
        release(rest='namespace = "shop"'),
        release(rest='namespace = "shop"\ncreate_namespace = «false|true»'),
        kubectl(
            "a", 'apiVersion = "v1", kind = "Secret", metadata = { name = "a", namespace = "shop" }'
        ),
    ],
)
def test_a_namespace_goes_from_under_any_kind_of_resource(user, tmp_path):
    (finding,) = findings_since(tmp_path, f"«{namespace()}|»{user}")
    assert (finding.severity, finding.rule, str(finding.address)) == ("error", RULE, SHOP)
    assert finding.related[0].span.path == str(tmp_path / "2" / "main.tf")
    assert f"from = {SHOP}" in finding.replacement


def test_an_opaque_name_is_equal_to_itself(tmp_path):
    text = f'variable "ns" {{}}\n«{namespace(name="var.ns")}|»' + manifest("a", namespace="var.ns")
    assert verdicts_since(tmp_path, text) == [("error", RULE, SHOP)]


def test_a_namespace_of_another_cluster_is_not_in_use(tmp_path):
    providers = """
provider "kubernetes" { host = "https://east" }
provider "kubernetes" {
  alias = "west"
  host  = "https://west"
}
"""
    west = "provider = kubernetes.west"
    text = providers + f"«{namespace(meta=west)}|»" + manifest("a", namespace='"shop"')
    assert verdicts_since(tmp_path, text) == [("warning", "destroys-data", SHOP)]


def test_a_new_address_is_left_to_its_own_rule(tmp_path):
    waits = "depends_on = [kubernetes_namespace_v1.«shop|store»]"
    text = namespace("«shop|store»") + manifest("a", namespace='"shop"', meta=waits)
    assert [rule for _, rule, _ in verdicts_since(tmp_path, text)] == ["rename-destroys-object"]


def test_a_tainted_namespace_takes_its_objects_along(tmp_path):
    body = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "namespace": "shop"}}
    state = [namespace_entry(tainted=True), manifest_entry("kubernetes_manifest.a", body)]
    impact = ChangeImpact(contents={Holder("shop"): HeldObjects((Count("Pod", 12),), whole=True)})
    cluster = Cluster({"Namespace/shop", "ConfigMap/a"}, impact=impact)
    text = namespace() + manifest("a", namespace='"shop"', meta=f"depends_on = [{SHOP}]")
    (finding,) = findings_of(tmp_path, text, state=state, cluster=cluster)
    assert (finding.severity, finding.rule) == ("error", RULE)
    assert "12 Pod" in finding.message


def test_a_crd_goes_from_under_a_kubectl_manifest(tmp_path):
    (finding,) = findings_since(tmp_path, f"«{crd()}|»" + kubectl("a", KUBECTL_WIDGET))
    assert (finding.severity, finding.rule) == ("error", RULE)
    assert "next plan" not in finding.message


def test_a_version_stops_being_served(tmp_path):
    text = f"«{crd(versions=('v1', 'v1beta1'))}|{crd()}»" + widget(version="v1beta1")
    assert verdicts_since(tmp_path, text) == [("error", RULE, "kubernetes_manifest.crd")]


@pytest.mark.parametrize(
    ("files", "is_lost"),
    [
        (chart(templates=CRD_YAML), True),
        (chart(templates=widget_crd()), True),
        (chart(templates=KEPT), False),
        (chart(crds=CRD_YAML), False),
    ],
)
def test_a_release_takes_its_templated_crds_along(files, is_lost, tmp_path):
    found = verdicts_since(tmp_path, f"«{local_release()}|»" + widget(), files)
    assert found == [("error", RULE, OPERATOR)] * is_lost


@pytest.mark.parametrize(
    "setting", ['values = ["crds: «true|false»"]', 'values = ["«crds|other»: true"]']
)
def test_a_value_switches_the_crd_off(setting, tmp_path):
    files = chart(templates="{{- if .Values.crds }}\n" + CRD_YAML + "{{- end }}\n")
    found = verdicts_since(tmp_path, local_release(rest=setting) + widget(), files)
    assert found == [("error", RULE, OPERATOR)]


@pytest.mark.parametrize(("version", "is_lost"), [("«1|2».0.0", True), ("1.0.0", False)])
def test_a_crd_that_moves_to_the_crds_folder_goes_with_the_upgrade(version, is_lost, tmp_path):
    files = chart(version, templates=f"«{CRD_YAML}|»", crds=f"«|{CRD_YAML}»")
    found = verdicts_since(tmp_path, local_release() + widget(), files)
    assert found == [("error", RULE, OPERATOR)] * is_lost


@pytest.mark.parametrize(
    ("version", "more", "severities"),
    [
        ("1.14.0", "", ["error"]),
        ("1.14.0", ", annotations: {helm.sh/resource-policy: keep}", ["warning"]),
        ("1.16.0", "", []),  # it keeps them by default
    ],
)
def test_a_chart_of_the_catalog_has_its_crds_switched_off(version, more, severities, tmp_path):
    settings = f'version = "{version}"\nvalues = ["{{installCRDs: «true|false»{more}}}"]'
    text = release(chart="cert-manager", rest=settings) + issuer()
    found = [severity for severity, rule, _ in verdicts_since(tmp_path, text) if rule == RULE]
    assert found == severities
