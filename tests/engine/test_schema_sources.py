"""Where a custom kind's schema comes from, and what may be an error under each source."""

import json

import pytest
import yaml

from tests.builders import manifest, widget, widget_crd
from tests.repositories import Repository
from tests.support import PROVIDER, found, report, run, write
from tests.system.test_download import serving

MISMATCH, INVALID, NOT_SERVED = "schema-mismatch", "object-invalid", "kind-not-served"
SETTINGS = ".tfk8s-doctor.toml"
SOUND = 'secretName = "a", issuerRef = { name = "b" }'
NEW_IN_1_18 = SOUND + ', signatureAlgorithm = "SHA256WithRSA"'
HELM = 'provider "helm" {\n  kubernetes = { config_path = "~/.kube/config" }\n}\n'
CRD = yaml.safe_dump(widget_crd())
APPLIED = ("--assume-applied", "helm_release.op")


def certificate(spec, version="v1", **more):
    api = f"cert-manager.io/{version}"
    return manifest("web", "Certificate", api, rest=f"spec = {{ {spec} }}", **more)


def release(version, label="op", repository="https://charts.jetstack.io"):
    return f"""
resource "helm_release" "{label}" {{
  name       = "{label}"
  repository = "{repository}"
  chart      = "cert-manager"
  version    = "{version}"
  set        = [{{ name = "installCRDs", value = "true" }}]
}}
"""


def check(folder, text, *arguments, files=None):
    return report(write(folder, {"main.tf": PROVIDER + text, **(files or {})}), *arguments)


def rules(document):
    return [(severity, rule) for severity, rule, _ in found(document)]


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (NEW_IN_1_18, []),
        (SOUND.replace("secretName", "secretname"), [("error", MISMATCH)]),
        (SOUND + ', dnsNames = "a"', [("error", MISMATCH)]),
        (SOUND + ', privateKey = {}, algorithm = "RSA"', [("error", MISMATCH)]),
        (SOUND + ', privateKey = { algorithm = "rsa" }', [("error", INVALID)]),
        (SOUND + ', privateKey = { algorithm = "Dilithium" }', [("warning", INVALID)]),
        (SOUND + ", quantumProof = true", [("warning", MISMATCH)]),
        (SOUND + ', secretNames = ["a"]', [("warning", MISMATCH)]),
        ('issuerRef = { name = "b" }', [("warning", INVALID)]),
    ],
)
def test_with_no_release_known_only_a_lasting_fault_is_an_error(tmp_path, spec, expected):
    document = check(tmp_path, certificate(spec))
    assert (rules(document), document["roots"][0]["checked"]) == (expected, 1)


def test_the_scope_is_known(tmp_path):
    document = check(tmp_path, certificate(SOUND, namespace=None))
    assert rules(document) == [("error", "namespace-scope")]


def test_an_old_api_version_is_a_warning_that_names_its_releases(tmp_path):
    document = check(tmp_path, certificate(SOUND, "v1alpha2"))
    assert rules(document) == [("warning", NOT_SERVED)]
    assert "cert-manager 1.0.0 to 1.5." in document["findings"][0]["message"]


@pytest.mark.parametrize(
    ("releases", "expected"),
    [
        (release("v1.18.2"), []),
        (release("v1.17.2"), [("error", MISMATCH)]),
        (release("v99.0.0"), []),
        (release("1.4.2", repository="https://charts.bitnami.com/bitnami"), []),
        (release("v1.17.2") + release("v1.18.2", "other"), []),
    ],
)
def test_a_chart_pins_the_release(tmp_path, releases, expected):
    other = ("--assume-applied", "helm_release.other") if '"other"' in releases else ()
    document = check(tmp_path, HELM + releases + certificate(NEW_IN_1_18), *APPLIED, *other)
    assert rules(document) == expected


def test_another_root_of_the_cluster_pins_it(tmp_path):
    files = {
        SETTINGS: 'cluster = "one"',
        "base/main.tf": PROVIDER + HELM + release("v1.17.2"),
        "app/main.tf": PROVIDER + certificate(NEW_IN_1_18),
    }
    assert ("error", MISMATCH) in rules(report(write(tmp_path, files)))


@pytest.mark.parametrize(("version", "is_refused"), [("v1.17.2", True), ("v1.18.2", False)])
@pytest.mark.parametrize(
    ("kind", "api", "spec"),
    [
        (
            "Application",
            "argoproj.io/v1alpha1",
            'source = { repoURL = "https://charts.jetstack.io", chart = "cert-manager",'
            ' targetRevision = "@" }',
        ),
        (
            "HelmRelease",
            "helm.toolkit.fluxcd.io/v2",
            'chart = { spec = { chart = "cert-manager", version = "@",'
            ' sourceRef = { kind = "HelmRepository", name = "jetstack" } } }',
        ),
    ],
)
def test_argo_and_flux_pin_it(tmp_path, kind, api, spec, version, is_refused):
    application = manifest("op", kind, api, rest=f"spec = {{ {spec.replace('@', version)} }}")
    document = check(tmp_path, application + certificate(NEW_IN_1_18))
    assert (("error", MISMATCH, "kubernetes_manifest.web") in found(document)) is is_refused


def test_a_change_of_version_shows_what_the_new_crd_refuses(tmp_path):
    repository, text = Repository(tmp_path), PROVIDER + HELM + certificate(NEW_IN_1_18)
    repository.commit({"main.tf": text + release("v1.18.2")})
    repository.write({"main.tf": text + release("v1.19.0")})
    assert rules(report(tmp_path, "--since", "HEAD")) == []
    repository.write({"main.tf": text + release("v1.17.2")})
    assert rules(report(tmp_path, "--since", "HEAD")) == [("error", "crd-upgrade-breaks-object")]


@pytest.mark.parametrize(("version", "expected"), [("1.17.2", [("error", MISMATCH)]), ("1.18", [])])
def test_a_setting_wins_over_the_chart(tmp_path, version, expected):
    files = {SETTINGS: f'chart_versions = {{ cert-manager = "{version}" }}'}
    text = HELM + release("v1.16.0") + certificate(NEW_IN_1_18)
    assert rules(check(tmp_path, text, *APPLIED, files=files)) == expected


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ('chart_versions = { certmanager = "1.17.2" }', 'Did you mean "cert-manager"'),
        ('chart_versions = { cert-manager = ">= 1.17" }', "must be a version"),
        ('schemas = ["absent"]', 'no file or folder "absent"'),
        ('schemas = ["../crds"]', "outside the repository"),
        ('schemas = ["broken.yaml"]', "broken.yaml is not valid YAML"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, setting, words):
    files = {"main.tf": PROVIDER + widget(), SETTINGS: setting, "broken.yaml": CRD + "a: [\n"}
    result = run(write(tmp_path, files), "check")
    assert result.exit_code == 2
    assert words in " ".join(result.output.split())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "a: b\n---\n" + CRD),
        ("a.yml", b"\xef\xbb\xbf" + CRD.replace("\n", "\r\n").encode()),
        ("a.json", json.dumps({"kind": "List", "items": [widget_crd()]})),
    ],
)
def test_named_files_are_the_schema(tmp_path, name, text):
    files = {SETTINGS: 'schemas = ["crds"]', f"crds/{name}": text}
    text = widget(rest="spec = { colour = 1 }") + widget("old", "v0", name='"b"')
    assert sorted(rules(check(tmp_path, text, files=files))) == [
        ("error", NOT_SERVED),
        ("error", MISMATCH),
    ]


def test_a_url_is_read_only_when_fetching(tmp_path):
    text = widget(rest="spec = { colour = 1 }")
    with serving({"/crd?token=hunter2": CRD.encode()}) as (address, asked):
        files = {SETTINGS: f'schemas = ["{address}/crd?token=hunter2"]'}
        offline = check(tmp_path, text, files=files)
        assert (rules(offline), asked) == ([], [])
        assert "--fetch reads the URL on line 1" in offline["unchecked"][0]["reason"]
        assert "hunter2" not in json.dumps(offline)
        assert rules(report(tmp_path, "--fetch")) == [("error", MISMATCH)]
        write(tmp_path, {SETTINGS: f'schemas = ["{address}/gone"]'})
        result = run(tmp_path, "check", "--fetch", "--strict")
    assert (result.exit_code, "404" in result.output) == (2, True)


@pytest.mark.parametrize(
    ("field", "settings", "expected"),
    [
        ("size", "", []),
        ("Size", "", [("error", MISMATCH)]),
        ("colour", "", [("warning", MISMATCH)]),
        ("Size", 'exclude = ["gitops"]', []),
    ],
)
def test_a_file_elsewhere_is_likely(tmp_path, field, settings, expected):
    text = PROVIDER + widget(rest=f'spec = {{ {field} = "a" }}')
    files = {"infra/main.tf": text, "gitops/crd.yaml": CRD, "gitops/chart.yaml": CRD + "{{ end }}"}
    Repository(tmp_path).commit(files | {SETTINGS: settings})
    assert rules(report(tmp_path / "infra")) == expected


@pytest.mark.parametrize("settings", ["", 'schemas = ["gitops"]'])
def test_the_hook_notices_a_changed_crd(tmp_path, settings):
    repository, text = Repository(tmp_path), PROVIDER + widget(rest='spec = { size = "a" }')
    files = {"infra/main.tf": text, "other/main.tf": PROVIDER, "gitops/crd.yaml": CRD}
    repository.commit(files | {SETTINGS: settings})
    repository.write({"gitops/crd.yaml": CRD.replace("type: string", "type: integer")})
    document = json.loads(run(tmp_path, "hook", "gitops/crd.yaml", "--format", "json").stdout)
    assert [root["root"] for root in document["roots"]] == ["infra"]
    assert [rule for _, rule in rules(document)] == [MISMATCH]


def test_an_object_that_lacks_only_cel_rules_is_checked_in_part(tmp_path):
    route = manifest("web", "HTTPRoute", "gateway.networking.k8s.io/v1", rest="spec = {}")
    document = check(tmp_path, route)
    assert [item["partial"] for item in document["unchecked"]] == [True]
    text = run(tmp_path, "check", "-v").stdout
    assert "Checked 1 object, and left 0 unchecked" in text
    assert "Not checked" not in text


def test_a_kubectl_object_without_a_schema_is_not_checked(tmp_path):
    body = "{apiVersion: bitnami.com/v0, kind: Other, metadata: {name: a}}"
    text = f'resource "kubectl_manifest" "a" {{\n  yaml_body = "{body}"\n}}\n'
    files = {SETTINGS: '[[chart]]\nname = "cert-manager"\n[[chart.crds]]\ngroup = "bitnami.com"'}
    document = check(tmp_path, HELM + release("1.0.0") + text, *APPLIED, files=files)
    reasons = {item["address"]: item["reason"] for item in document["unchecked"]}
    assert "not checked against the schema" in reasons["kubectl_manifest.a"]


def test_an_unknown_list_needs_no_schema(tmp_path):
    text = 'resource "random_id" "a" {}\n' + widget(
        rest='spec = { a = split("-", random_id.a.hex) }'
    )
    assert rules(check(tmp_path, text)) == [("error", "field-unknown-at-plan")]


@pytest.mark.parametrize(("value", "severity"), [("${var.name}", "warning"), ("", "error")])
def test_a_field_that_an_empty_default_leaves_null_is_in_doubt(tmp_path, value, severity):
    text = f"""
variable "name" {{ default = "" }}
resource "kubectl_manifest" "a" {{
  yaml_body = <<-YAML
    apiVersion: cert-manager.io/v1
    kind: Certificate
    metadata: {{name: a}}
    spec:
      issuerRef: {{name: b}}
      secretName: {value}
  YAML
}}
"""
    files = {SETTINGS: 'chart_versions = { cert-manager = "1.17.2" }'}
    assert (severity, INVALID) in rules(check(tmp_path, text, files=files))
