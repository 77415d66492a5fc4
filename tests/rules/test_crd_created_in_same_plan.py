import pytest

from tests.builders import (
    RANDOM,
    Cluster,
    crd,
    findings_of,
    issuer,
    manifest,
    manifest_entry,
    release,
    state_entry,
    verdicts,
    widget,
    widget_crd,
    widget_schema,
)

SAME_PLAN = "crd-created-in-same-plan"
APPLICATION = 'spec = { project = "default", destination = {} }'
SWITCH = 'variable "on" {}\n'
WIDGET = "kubernetes_manifest.widget"


@pytest.mark.parametrize(
    ("settings", "severity"),
    [
        ('set {\nname = "installCRDs"\nvalue = true\n}', "error"),
        ('set = [{ name = "crds.enabled", value = "true" }]', "error"),
        ("values = [yamlencode({ installCRDs = true })]", "error"),
        ('values = ["installCRDs: true\\nrole: x${random_id.r.hex}"]', "error"),
        (
            'dynamic "set" {\nfor_each = { installCRDs = true }\n'
            "content {\nname = set.key\nvalue = set.value\n}\n}",
            "error",
        ),
        ('set = [{ name = "installCRDs", value = var.on }]', "warning"),
        ("values = [var.on]", "warning"),
        ("", None),
    ],
)
def test_a_catalog_chart_installs_its_crds_by_its_switch(tmp_path, settings, severity):
    text = SWITCH + RANDOM + release("tls", "cert-manager", settings) + issuer()
    # With its CRD from elsewhere, the issuer still races the release's webhook.
    expected = (severity, SAME_PLAN) if severity else ("warning", "webhook-not-ready")
    assert verdicts(tmp_path, text) == [(*expected, "kubernetes_manifest.issuer")]


@pytest.mark.parametrize(
    ("installer", "label"),
    [
        (release(), "helm_release.app"),
        (
            'resource "terraform_data" "app" {\n'
            'provisioner "local-exec" {\ncommand = "kubectl apply -f x"\n}\n}\n',
            "terraform_data.app",
        ),
        (
            manifest("app", "Application", "argoproj.io/v1alpha1", rest=APPLICATION),
            "kubernetes_manifest.app",
        ),
    ],
)
def test_a_hint_gives_a_warning_only_when_it_is_waited_for(tmp_path, installer, label):
    (finding,) = findings_of(tmp_path, installer + widget(meta=f"depends_on = [{label}]"))
    assert (finding.severity, finding.rule, tuple(map(str, finding.apply_first))) == (
        "warning",
        SAME_PLAN,
        (label,),
    )
    assert verdicts(tmp_path, installer + widget()) == []


@pytest.mark.parametrize(("plural", "severities"), [("widgets", ["error"]), ("gadgets", [])])
def test_a_url_named_after_a_crd_counts_as_one(tmp_path, plural, severities):
    text = f"""
        data "http" "crd" {{
          url = "https://example.com/${{var.on}}/shop.example.com_{plural}.yaml"
        }}
        resource "kubernetes_manifest" "crd" {{
          manifest = yamldecode(data.http.crd.response_body)
        }}
    """
    assert [v[0] for v in verdicts(tmp_path, SWITCH + text + widget())] == severities


def test_an_opaque_count_makes_a_warning_that_names_it(tmp_path):
    (finding,) = findings_of(tmp_path, SWITCH + crd() + widget(meta="count = var.on ? 1 : 0"))
    assert finding.severity == "warning"
    assert finding.doubts == ("count depends on var.on",)


def test_instances_that_never_exist_together_do_not_meet(tmp_path):
    text = SWITCH + crd("count = var.on ? 1 : 0") + widget(meta="count = !var.on ? 1 : 0")
    assert verdicts(tmp_path, text) == []


def test_a_crd_for_another_cluster_is_no_installer(tmp_path):
    providers = """
        provider "kubernetes" {
          config_path = "~/a"
        }
        provider "kubernetes" {
          alias       = "other"
          config_path = "~/@"
        }
    """
    text = providers + crd("provider = kubernetes.other") + widget()
    assert verdicts(tmp_path, text.replace("@", "b")) == []
    assert verdicts(tmp_path, text.replace("@", "a")) == [("error", SAME_PLAN, WIDGET)]


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (crd() + widget(rest='spec = { size = "s" }'), []),
        (crd(versions=("v1", "v2")) + widget(version="v2"), [("error", SAME_PLAN, WIDGET)]),
        (crd(fields=("size", "colour")) + widget(rest='spec = { size = "s" }'), []),
        (
            crd(fields=("size", "colour")) + widget(rest='spec = { colour = "red" }'),
            [("error", SAME_PLAN, WIDGET)],
        ),
        (crd() + widget(rest='spec = { colour = "red" }'), [("error", "schema-mismatch", WIDGET)]),
    ],
    ids=["unchanged", "new version", "field not used", "new field", "no such field"],
)
def test_a_crd_that_is_applied_already(tmp_path, text, expected, live):
    state = [manifest_entry("kubernetes_manifest.crd", widget_crd())]
    cluster = Cluster(widgets={"v1": widget_schema("size")}) if live else None
    assert verdicts(tmp_path, text, state=state, cluster=cluster) == expected


def test_switching_on_the_crds_of_an_applied_release(tmp_path):
    text = release("tls", "cert-manager", 'values = ["installCRDs: true"]') + issuer()

    def with_values(values):
        attributes = {"name": "tls", "chart": "cert-manager", "values": values}
        return verdicts(tmp_path, text, state=[state_entry("helm_release.tls", attributes)])

    assert with_values(["installCRDs: true"]) == []
    assert with_values([]) == [("error", SAME_PLAN, "kubernetes_manifest.issuer")]


def test_the_cluster_settles_what_the_files_leave_open(tmp_path):
    waiting = release() + widget(meta="depends_on = [helm_release.app]")
    assert verdicts(tmp_path, waiting, cluster=Cluster()) == [("error", SAME_PLAN, WIDGET)]
    assert verdicts(tmp_path, waiting, cluster=Cluster(widgets={"v1": widget_schema("a")})) == []
    assert verdicts(tmp_path, widget(), cluster=Cluster()) == [("error", "kind-not-served", WIDGET)]


@pytest.mark.parametrize(
    ("enabled", "severities"), [("false", []), ("true", ["error"]), ("var.on", ["warning"])]
)
def test_opentofu_can_switch_a_block_off(tmp_path, enabled, severities):
    text = SWITCH + crd() + widget(meta=f"lifecycle {{\nenabled = {enabled}\n}}")
    assert [found[0] for found in verdicts(tmp_path, text)] == severities
