"""`diagnose`: the errors of a log, put together with the files."""

import json
from pathlib import Path
from unittest import mock

import pytest

from tests.builders import crd, widget, widget_crd
from tests.charts import HELM, WITH_HELM, as_written, body, chart, local_release
from tests.logs import boxed, diagnose, diagnosis, possible
from tests.support import PROVIDER, found, run, write
from tfk8s_doctor.kube.charts import helm
from tfk8s_doctor.report.check.formats import FORMATS
from tfk8s_doctor.rules.rule import GVK_ERROR
from tfk8s_doctor.rules.symptom import NOT_IN_SCHEMA

CASES = Path(__file__).parents[1] / "cases"
BACKEND = 'terraform {\n  backend "s3" {}\n}\n'
TEAMS = """
resource "kubernetes_namespace_v1" "team" {
  for_each = toset(["web", "db"])
  metadata { name = each.key }
}
"""
WEB = 'kubernetes_namespace_v1.team["web"]'
EXISTS = boxed('namespaces "web" already exists', address=WEB)
NO_WIDGET = 'no matches for kind "Widget" in group "shop.example.com"'
RELEASE = 'resource "helm_release" "web" {\n  name = "web"\n  chart = "oci://a/b"\n}\n'
WIDGET = """
resource "kubernetes_manifest" "widget" {
  manifest = {
    apiVersion = "shop.example.com/v1"
    kind       = "Widget"
    metadata   = { name = "blue", namespace = "default" }
  }
}
"""


def root(folder, text):
    return write(folder, {"main.tf": PROVIDER + text})


def of_case(name, folder, **more):
    files = {path.name: path.read_bytes() for path in (CASES / name / "config").iterdir()}
    return write(folder, files | {f"{name}.tf": text for name, text in more.items()})


@pytest.mark.parametrize("backend", ["", BACKEND])
def test_an_object_that_exists_gets_its_import_block(backend, tmp_path):
    result = diagnose(root(tmp_path, TEAMS + backend), EXISTS)
    assert result.exit_code == 1
    assert f'to = {WEB}\n        id = "web"' in result.stdout
    assert '"db"' not in result.stdout
    assert "tfk8s-doctor fix" not in result.stdout  # which does not know that it exists


def test_an_old_terraform_gets_the_import_command(tmp_path):
    old = 'terraform {\n  required_version = "~> 1.3.0"\n}\n'
    [finding] = diagnosis(root(tmp_path, TEAMS + old), EXISTS)["findings"]
    assert finding["replacement"] == f"terraform import '{WEB}' web"


@pytest.mark.parametrize(
    "place", [None, ("main.tf", 5, 'resource "kubernetes_namespace_v1" "team"')]
)
def test_without_an_address_the_name_tells(place, tmp_path):
    other = 'resource "kubernetes_service_account_v1" "web" {\n  metadata { name = "web" }\n}\n'
    log = boxed('namespaces "web" already exists', place=place)
    assert found(diagnosis(root(tmp_path, TEAMS + other), log)) == [("error", "object-exists", WEB)]


def test_no_import_id_is_made_from_other_variables_than_the_runs(tmp_path):
    text = 'variable "n" { default = "dev" }\nresource "kubernetes_namespace_v1" "a" {\n'
    root(tmp_path, text + "  metadata { name = var.n }\n}\n")
    log = boxed('namespaces "prod" already exists', address="kubernetes_namespace_v1.a")
    [finding] = diagnosis(tmp_path, log)["findings"]
    assert (finding["rule"], finding["replacement"]) == ("object-exists", None)
    [finding] = diagnosis(tmp_path, log, "--var", "n=prod")["findings"]
    assert "import {" in finding["replacement"]


@pytest.mark.parametrize("failed", ["a", "b"])
def test_an_object_declared_twice_is_not_to_be_imported(failed, tmp_path):
    block = 'resource "kubernetes_namespace_v1" "%s" {\n  metadata { name = "web" }\n}\n'
    log = boxed('namespaces "web" already exists', address=f"kubernetes_namespace_v1.{failed}")
    document = diagnosis(root(tmp_path, block % "a" + block % "b"), log)
    assert [rule for _, rule, _ in found(document)] == ["object-declared-twice"]


@pytest.mark.parametrize(
    "block", ["metadata { name = var.n }", "for_each = var.n\n  metadata { name = each.key }"]
)
def test_the_error_has_the_name_and_the_key_that_the_files_lack(block, tmp_path):
    root(tmp_path, f'variable "n" {{}}\nresource "kubernetes_namespace_v1" "team" {{\n{block}\n}}')
    address = WEB if "each" in block else "kubernetes_namespace_v1.team"
    log = boxed('namespaces "web" already exists', address=address)
    [finding] = diagnosis(tmp_path, log)["findings"]
    assert finding["replacement"] == f'import {{\n  to = {address}\n  id = "web"\n}}\n'


def test_neither_a_sensitive_name_nor_a_document_as_a_key_is_taken_from_it(tmp_path):
    text = 'variable "n" { sensitive = true }\nvariable "all" {}\n'
    text += 'resource "kubernetes_namespace_v1" "a" {\n  metadata { name = var.n }\n}\n'
    text += 'resource "kubernetes_namespace_v1" "b" {\n  for_each = var.all\n'
    log = boxed('namespaces "hunter2" already exists', address="kubernetes_namespace_v1.a")
    log += boxed('namespaces "b" already exists', "", 'kubernetes_namespace_v1.b["a: hunter2"]')
    document = diagnosis(root(tmp_path, text + '  metadata { name = "b" }\n}\n'), log)
    assert [rule for _, rule, _ in found(document)] == ["object-exists"] * 2
    assert "hunter2" not in json.dumps(document)


def test_an_object_that_is_being_deleted_is_not_to_be_imported(tmp_path):
    log = boxed('object is being deleted: namespaces "web" already exists', address=WEB)
    [finding] = diagnosis(root(tmp_path, TEAMS), log)["findings"]
    assert (finding["advice"], finding["replacement"]) == ("Wait until it is gone.", None)


def test_an_error_in_a_module_that_is_not_downloaded_stands_at_its_call(tmp_path):
    address = "module.eks.kubernetes_config_map.auth[0]"
    root(tmp_path, 'module "eks" {\n  source = "example/eks/aws"\n}\n')
    document = diagnosis(tmp_path, boxed('configmaps "auth" already exists', address=address))
    assert found(document) == [("error", "object-exists", address)]
    assert "terraform init" in document["findings"][0]["message"]


def test_an_error_that_names_nothing_is_the_only_releases(tmp_path):
    log = "Error: cannot re-use a name that is still in use\n"
    [finding] = diagnosis(root(tmp_path / "one", RELEASE), log)["findings"]
    assert 'id = "default/web"' in finding["replacement"]
    two = root(tmp_path / "two", RELEASE + RELEASE.replace("web", "db"))
    assert diagnosis(two, log)["findings"] == []


@pytest.mark.parametrize(
    ("kind", "version", "more", "rules"),
    [
        ("PodSecurityPolicy", "policy/v1beta1", "", ["kind-not-served"]),
        ("Gadget", "other.example.com/v1", "", ["kind-not-served"]),
        ("Widget", "shop.example.com/v1", "", ["crd-created-in-same-plan"]),
        ("Widget", "shop.example.com/v1", "depends_on = [kubernetes_manifest.crd]\n", []),
    ],
)
def test_a_kind_that_a_remote_chart_needs(kind, version, more, rules, tmp_path):
    of_case("crd-same-config", tmp_path, web=RELEASE.replace("}", more + "}"))
    log = boxed(f'no matches for kind "{kind}" in version "{version}"', "", "helm_release.web")
    findings = diagnosis(tmp_path, log)["findings"]
    assert [finding["rule"] for finding in findings if kind in finding["message"]] == rules


def test_the_fields_that_the_server_rewrote_give_one_line_for_computed_fields(tmp_path):
    lead = (
        "When applying changes to kubernetes_manifest.widget, it produced an unexpected new value"
    )
    log = "".join(
        boxed("Provider produced inconsistent result after apply", f"{lead}: {change}")
        for change in ('.object.spec.parts[0].ttl: was "hunter2"', '.object.data["hunter2"]: was')
    )
    document = diagnosis(root(tmp_path, WIDGET), log)
    [finding] = document["findings"]
    fields = '"metadata.labels", "metadata.annotations", "spec.parts[0].ttl", "data"'
    assert finding["replacement"] == f"computed_fields = [{fields}]"
    assert "hunter2" not in json.dumps(document)


def test_a_patch_is_forced_in_its_own_way(tmp_path):
    text = 'resource "kubernetes_config_map_v1_data" "a" {\n  metadata { name = "auth" }\n'
    root(tmp_path, text + '  data = { roles = "x" }\n}\n')
    detail = 'Apply failed with 1 conflict: conflict with "cloud" using v1: .data.roles'
    log = boxed("Field manager conflict", detail, "kubernetes_config_map_v1_data.a")
    [finding] = diagnosis(tmp_path, log)["findings"]
    assert finding["replacement"] == "force = true"


def test_the_state_tells_which_manifest_has_a_version_that_is_gone(tmp_path):
    old = {"apiVersion": "shop.example.com/v1beta1", "kind": "Widget", "metadata": {"name": "blue"}}
    instance = {"attributes": {"manifest": {"value": old, "type": "dynamic"}}}
    made = {"mode": "managed", "type": "kubernetes_manifest", "name": "widget"}
    state = {"version": 4, "resources": [made | {"instances": [instance]}]}
    write(root(tmp_path, WIDGET), {"terraform.tfstate": json.dumps(state)})
    log = boxed("Plugin error", "UpgradeResourceState: failed to determine resource GVK")
    [finding] = diagnosis(tmp_path, log)["findings"]
    assert finding["rule"] == "state-version-not-served"
    assert "state rm kubernetes_manifest.widget" in finding["replacement"]


@pytest.mark.parametrize("address", [WEB, None])
def test_localhost_in_a_root_that_also_manages_its_cluster(address, tmp_path):
    text = 'resource "aws_eks_cluster" "main" {}\n'
    text += 'provider "kubernetes" {\n  host = aws_eks_cluster.main.endpoint\n}\n'
    write(tmp_path, {"main.tf": BACKEND + text + TEAMS})
    log = boxed("dial tcp [::1]:80: connect: connection refused", address=address)
    [finding] = diagnosis(tmp_path, log)["findings"]
    assert finding["rule"] == "provider-unknown-at-plan"
    assert finding["apply_first"] == ["aws_eks_cluster.main"]


@pytest.mark.parametrize("line", ["%s", '{"@level":"info","@message":"%s","@module":"ui"}'])
def test_a_teardown_is_to_blame_only_if_the_log_shows_what_went_first(line, tmp_path):
    error = "Timed out when waiting for resource to be deleted"
    guarded = widget(namespace='"default", finalizers = ["example.com/clean"]')
    write(root(tmp_path, HELM + local_release() + guarded), chart(widget_crd(), folder="crds"))
    log = boxed(error, address="kubernetes_manifest.widget")
    assert possible(diagnosis(tmp_path, log)) == [["operator-destroyed-first", "deletion-blocked"]]
    gone = line % "helm_release.app: Destruction complete after 0s"
    [finding] = diagnosis(tmp_path, f"{gone}\n{log}")["findings"]
    assert (finding["severity"], finding["rule"]) == ("error", "operator-destroyed-first")
    assert finding["apply_first"] == ["helm_release.app"]


def test_a_release_that_cannot_be_uninstalled_is_not_named_by_its_error(tmp_path):
    uses_it = chart(body("Widget", version="shop.example.com/v1"))
    write(root(tmp_path, HELM + local_release() + crd()), uses_it)
    log = "kubernetes_manifest.crd: Destruction complete after 1s\n"
    log += boxed("Error uninstalling release", "failed to delete release: app")
    with mock.patch.object(helm, "template", as_written):
        document = diagnosis(tmp_path, log, env=WITH_HELM)
    assert found(document) == [("error", "crd-destroyed-first", "helm_release.app")]


def test_a_hook_that_exists_does_not_make_the_release_exist(tmp_path):
    root(tmp_path, RELEASE)
    log = boxed("installation failed", 'jobs.batch "web" already exists', "helm_release.web")
    assert found(diagnosis(tmp_path, log)) == []


def test_the_same_words_have_another_cause_in_other_files(tmp_path):
    log = boxed(GVK_ERROR, NO_WIDGET, "kubernetes_manifest.widget")
    alone = diagnosis(root(tmp_path / "alone", WIDGET), log)
    assert found(alone) == [("error", "kind-not-served", "kubernetes_manifest.widget")]
    # In a root with a remote state, `check` only warns of it.
    both = diagnosis(of_case("crd-same-config", tmp_path / "both", backend=BACKEND), log)
    assert found(both) == [("error", "crd-created-in-same-plan", "kubernetes_manifest.widget")]
    assert [stage["targets"] for stage in both["roots"][0]["stages"]] == [
        ["kubernetes_manifest.crd"]
    ]


def test_what_the_log_does_not_show_is_neither_reported_nor_staged(tmp_path):
    document = diagnosis(of_case("crd-same-config", tmp_path, teams=TEAMS), EXISTS)
    assert found(document) == [("error", "object-exists", WEB)]
    assert document["roots"][0]["stages"] == []


def test_a_race_is_seen_although_the_failed_apply_made_the_namespace(tmp_path):
    instance = {"attributes": {"id": "web", "metadata": [{"name": "web"}]}}
    made = {"mode": "managed", "type": "kubernetes_namespace_v1", "name": "web"}
    state = {"version": 4, "resources": [made | {"instances": [instance]}]}
    write(tmp_path, {"terraform.tfstate": json.dumps(state)})
    text = 'resource "kubernetes_namespace_v1" "web" {\n  metadata { name = "web" }\n}\n'
    text += 'resource "kubernetes_secret_v1" "a" {\n  metadata {\n    name = "a"\n'
    root(tmp_path, text + '    namespace = "web"\n  }\n}\n')
    document = diagnosis(
        tmp_path, boxed('namespaces "web" not found', "", "kubernetes_secret_v1.a")
    )
    assert found(document) == [("error", "namespace-race", "kubernetes_secret_v1.a")]


def test_a_failed_plan_is_not_blamed_on_what_the_state_has_already(tmp_path):
    made = {"mode": "managed", "type": "helm_release", "name": "app"}
    instance = {"attributes": {"name": "app", "chart": "./app", "version": "1.0.0"}}
    state = {"version": 4, "resources": [made | {"instances": [instance]}]}
    root(tmp_path, HELM + local_release() + widget())
    write(tmp_path, chart(widget_crd(), folder="crds"))
    log = boxed(NOT_IN_SCHEMA, address="kubernetes_manifest.widget")
    assert found(diagnosis(tmp_path, log))[0][1] == "crd-created-in-same-plan"
    write(tmp_path, {"terraform.tfstate": json.dumps(state)})
    assert found(diagnosis(tmp_path, log))[0][1] == "schema-mismatch"


def test_an_ignore_comment_hides_no_cause(tmp_path):
    root(tmp_path, "# tfk8s-doctor:ignore object-exists it is new" + TEAMS)
    assert found(diagnosis(tmp_path, EXISTS)) == [("error", "object-exists", WEB)]


def test_words_that_leave_no_doubt_and_the_errors_that_follow_them(tmp_path):
    address = "kubernetes_manifest.widget"
    log = boxed("API response status: Failure", 'X "blue" is invalid: a: is immutable', address)
    log += boxed("Kubernetes API Error: Invalid Widget [blue]", "", address)
    log += boxed("spec.zone", "Invalid value: zone is immutable", address)
    document = diagnosis(root(tmp_path, WIDGET), log)
    assert found(document) == [("error", "immutable-field", address)]
    assert document["log"] == {"errors": 1, "unexplained": []}


def test_words_with_several_causes_are_no_finding(tmp_path):
    detail = "cannot create REST client: no client config"
    log = boxed("Failed to construct REST client", detail, "kubernetes_manifest.widget")
    document = diagnosis(root(tmp_path, WIDGET), log)
    assert found(document) == []
    assert "provider-unconfigured" in possible(document)[0]


@pytest.mark.parametrize(
    "log",
    [
        boxed('role "web" already exists', address="aws_iam_role.web"),
        boxed("Invalid index", "the collection has no elements", place=("a.tf", 3, "locals")),
        boxed("the moon is full", address=WEB),
    ],
)
def test_an_error_that_is_not_ours_is_listed_and_not_guessed_at(log, tmp_path):
    root(tmp_path, TEAMS)
    document = diagnosis(tmp_path, log)
    assert (found(document), possible(document)) == ([], [[]])
    result = diagnose(tmp_path, log)
    assert "Not an error that we know\n  In the log: line 2" in result.stdout
    assert "No findings" not in result.stdout
    assert (result.exit_code, diagnose(tmp_path, log, "--strict").exit_code) == (0, 2)


def test_without_a_root_the_possible_causes_are_named(tmp_path):
    output = diagnose(tmp_path, EXISTS).stdout
    assert "- object-exists: " in output
    assert "- object-declared-twice: two resources create the object. Create it once" in output
    assert diagnose(tmp_path, EXISTS, "nowhere").exit_code == 2


def test_another_providers_block_counts_if_it_reads_a_kubernetes_object(tmp_path):
    place = ("dns.tf", 3, 'resource "aws_route53_record" "web"')
    log = boxed("Invalid index", "the collection has no elements", place=place)
    assert possible(diagnosis(tmp_path, log)) == [[]]
    log = log.replace(f"3: {place[2]}", "3: records = kubernetes_ingress_v1.web.status[0]")
    assert "load-balancer-not-awaited" in possible(diagnosis(tmp_path, log))[0]


def test_a_root_that_cannot_be_read_still_gets_them(tmp_path):
    result = diagnose(root(tmp_path, "resource {{"), EXISTS)
    assert result.exit_code == 2
    assert "cannot check" in result.stdout
    assert "- object-exists: " in result.stdout


def test_a_log_without_an_error(tmp_path):
    result = diagnose(root(tmp_path, TEAMS), "Apply complete! Resources: 2 added.\n")
    assert result.exit_code == 0
    assert "The log holds no error" in result.stdout


def two_roots(folder, **more):
    for name in ("dev", "prod"):
        provider = f'provider "kubernetes" {{\n  host = "https://{name}.example.com"\n}}\n'
        write(folder / name, {"main.tf": provider + TEAMS, **more})
    return folder


def test_of_two_roots_with_the_address_neither_is_sure(tmp_path):
    document = diagnosis(two_roots(tmp_path), EXISTS)
    assert found(document) == [("warning", "object-exists", WEB)] * 2
    assert found(diagnosis(tmp_path, EXISTS, "prod")) == [("error", "object-exists", WEB)]


def test_of_two_roots_that_create_the_object_the_address_names_one(tmp_path):
    text = 'provider "kubernetes" {\n  host = "https://prod.example.com"\n}\n' + TEAMS
    write(tmp_path, {"apps/main.tf": text, "platform/main.tf": text.replace('"team"', '"own"')})
    findings = diagnosis(tmp_path, EXISTS)["findings"]
    assert [(one["severity"], one["rule"]) for one in findings] == [
        ("error", "object-declared-twice")
    ]


@pytest.mark.parametrize(
    "unit", ["prod", "./prod", "/builds/infra/prod", "prod/.terragrunt-cache/a"]
)
def test_terragrunts_prefix_names_the_unit(unit, tmp_path):
    two_roots(tmp_path, **{"terragrunt.hcl": "inputs = {}\n"})
    log = "".join(f"10:11:12.123 STDERR [{unit}] tofu: {line}\n" for line in EXISTS.splitlines())
    [finding] = diagnosis(tmp_path, log)["findings"]
    assert (finding["severity"], finding["root"]) == ("error", "prod")
    assert diagnosis(tmp_path, log, "dev")["findings"] == []


@pytest.mark.parametrize("has_root", [True, False])
@pytest.mark.parametrize("name", FORMATS)
def test_no_format_quotes_the_log(name, has_root, tmp_path):
    secret = "hunter2-Zq81"
    log = f"export TOKEN={secret}\n" + EXISTS + boxed(f"login as {secret} failed", secret)
    log += boxed(f'secrets "{secret}" already exists', "", f'kubernetes_secret_v1.a["{secret}"]')
    log += boxed("Failed", f'Failed parsing key "a" with value {secret}', "helm_release.web")
    folder = root(tmp_path, TEAMS + RELEASE) if has_root else tmp_path
    result = diagnose(folder, log, "--format", name)
    assert result.exit_code == int(has_root)
    assert secret not in result.output
    assert "object-exists" in result.stdout or (not has_root and name == "gitlab")


@pytest.mark.parametrize(
    "words",
    [
        "already exists",
        'Error: namespaces "hunter2" already exists',
        "cannot re-use a name",
        "Error: resource already exists",
        EXISTS,
    ],
)
def test_explain_takes_an_errors_words(words, tmp_path):
    result = run(tmp_path, "explain", words)
    assert result.exit_code == 0
    assert "- object-exists: " in result.stdout
    assert "hunter2" not in result.stdout


@pytest.mark.parametrize(
    ("words", "rule"),
    [
        ("Failed to morph manifest to OAPI type: failed to morph object", "schema-mismatch"),
        ('error validating data: ValidationError(Pod): unknown field "a"', "schema-mismatch"),
        ("rendered manifests contain a new resource that already exists", "object-exists"),
        ("cannot reuse a name that is still in use", "object-exists"),
        ('chart "web" version "9" not found in https://a.example repository', "helm-chart-missing"),
        (
            "Failed to determine GroupVersionResource for manifest: unmarshaling unknown values",
            "manifest-unknown-at-plan",
        ),
    ],
)
def test_the_words_of_other_versions(words, rule, tmp_path):
    assert possible(diagnosis(tmp_path, boxed(words)))[0][0] == rule


@pytest.mark.parametrize(
    ("words", "rule"),
    [
        ("namespace not found", "namespace-race"),
        ("connection refused", "provider-unconfigured"),
        ("Failed to determine GroupVersionResource for manifest", "crd-created-in-same-plan"),
        (GVK_ERROR, "manifest-unknown-at-plan"),
    ],
)
def test_explain_takes_a_part_of_them(words, rule, tmp_path):
    assert f"- {rule}: " in run(tmp_path, "explain", words).stdout


def test_explain_needs_no_quotes(tmp_path):
    assert "- object-exists: " in run(tmp_path, "explain", "already", "exists").stdout


def test_explain_does_not_guess(tmp_path):
    result = run(tmp_path, "explain", "login as hunter2 failed")
    assert result.exit_code == 2
    assert "not an error that we know" in result.stderr
    assert "hunter2" not in result.stderr


@pytest.mark.parametrize(
    ("kind", "is_a_login"),
    [("v1/ServiceAccount", True), ("v1/Account", False), ("a.io/v1/Pod", False)],
)
def test_a_kind_that_every_cluster_serves_is_no_missing_crd(kind, is_a_login, tmp_path):
    words = f"resource [{kind}] isn't valid for cluster, check the APIVersion and Kind fields"
    [rules] = possible(diagnosis(tmp_path, boxed(words, address="kubectl_manifest.a")))
    assert ("provider-setting-invalid" in rules) == is_a_login
    assert ("crd-created-in-same-plan" in rules) != is_a_login


@pytest.mark.parametrize(
    ("summary", "detail", "rules"),
    [
        (
            GVK_ERROR,
            'no matches for kind "" in group ""',
            ["import-unworkable", "manifest-malformed"],
        ),
        (
            "Failed to transform List value into Tuple of different length",
            "",
            ["state-unreadable", "schema-mismatch"],
        ),
    ],
)
def test_a_cause_that_is_not_proved_is_only_possible(summary, detail, rules, tmp_path):
    root = write(tmp_path, {"main.tf": PROVIDER + WIDGET})
    document = diagnosis(root, boxed(summary, detail, "kubernetes_manifest.widget"))
    assert (found(document), possible(document)) == ([], [rules])
