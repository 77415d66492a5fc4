"""`.tfk8s-doctor.toml`, as users meet it."""

from pathlib import Path

import pytest

from tests.builders import Cluster
from tests.engine.samples import (
    BACKEND,
    CRD_ERROR,
    ISSUER,
    NAMESPACE,
    OPERATOR,
    RACE,
    SETTINGS,
    commit,
    config_map,
    findings,
    repository,
)
from tests.support import PROVIDER, report, run, write
from tfk8s_doctor.config.settings import Settings
from tfk8s_doctor.engine.inputs.settings import SettingsFinder
from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.kube.catalog import Catalog
from tfk8s_doctor.kube.objects import NAMESPACE as NAMESPACE_KIND
from tfk8s_doctor.kube.objects import GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.views.cluster import Absent, ExistingObject, ServedKind, TakenAsPresent
from tfk8s_doctor.kube.views.overrides import WithPresent
from tfk8s_doctor.system.reader import Reader

STORED = (Path(__file__).parent / "stored" / "settings-format-1.toml").read_text()
PAIR = PROVIDER + OPERATOR + ISSUER
RACING = PROVIDER + NAMESPACE + config_map()
BY_VARIABLE = (
    PROVIDER + NAMESPACE + 'variable "ns" { default = "default" }\n' + config_map("web", "var.ns")
)


def test_stored_file_still_means_the_same(tmp_path):
    write(tmp_path, {SETTINGS: STORED, "envs/a/prod.tfvars": ""})
    settings, catalog = SettingsFinder(Reader()).of(tmp_path / "envs/a")
    assert settings == Settings(
        {"provider-unconfigured": "off", "namespace-race": "error", "value-rewritten": "note"},
        (tmp_path / "envs/a/prod.tfvars",),
        "prod",
        ("prod-east", "west=prod-west"),
        "1.33",
        (
            "monitoring.coreos.com",
            "cert-manager.io/Certificate",
            "gateways.gateway.networking.k8s.io",
        ),
        ("monitoring", "team-*", "edge"),
        tmp_path / "baseline.json",
    )
    assert catalog.charts_for("widgets.example.com") == ["widget-operator"]


@pytest.mark.parametrize(("level", "status"), [("error", 1), ("note", 0)])
@pytest.mark.parametrize("backend", ["", BACKEND])
def test_a_severity_is_final(tmp_path, level, status, backend):
    write(tmp_path, {"main.tf": RACING + backend, SETTINGS: f'rules.namespace-race = "{level}"'})
    assert findings(tmp_path) == [(level, *RACE[1:])]
    assert run(tmp_path, "check").exit_code == status


@pytest.mark.parametrize(("level", "expected"), [(None, "warning"), ("error", "error")])
def test_a_severity_is_final_in_a_guessed_environment(tmp_path, level, expected):
    text = PROVIDER + 'variable "name" {\ndefault = "other"\n}\n'
    for label, name in (("one", '"shop"'), ("two", "var.name")):
        text += (
            f'resource "kubernetes_namespace_v1" "{label}" {{\nmetadata {{ name = {name} }}\n}}\n'
        )
    rules = f'rules.object-declared-twice = "{level}"' if level else ""
    write(tmp_path, {"main.tf": text, "extra.tfvars": 'name = "shop"', SETTINGS: rules})
    (finding,) = report(tmp_path)["findings"]
    assert finding["severity"] == expected
    assert "extra.tfvars" in finding["message"]


def test_a_rule_that_is_off_is_counted_and_leaves_the_way_out(tmp_path):
    write(tmp_path, {"main.tf": PAIR, SETTINGS: 'rules.crd-created-in-same-plan = "off"'})
    result = run(tmp_path, "check")
    assert result.exit_code == 0
    assert "1 suppressed" in result.output
    assert "-target" not in result.output


def test_nearest_file_wins_and_none_beyond_the_repository(tmp_path):
    off = 'rules.namespace-race = "off"'
    write(tmp_path, {SETTINGS: off, "bare/main.tf": RACING})
    assert findings(repository(tmp_path / "bare")) == [RACE]
    top = repository(tmp_path / "repo")
    write(top, {SETTINGS: off, "a/main.tf": RACING, "b/main.tf": RACING, f"b/{SETTINGS}": ""})
    assert [finding["root"] for finding in report(top)["findings"]] == ["b"]
    assert findings(top / "a") == []


def test_excluded_trees_are_not_parsed(tmp_path):
    files = dict.fromkeys(["examples/a/main.tf", "x/y/testdata/main.tf"], "not { hcl")
    files |= {f"examples/{SETTINGS}": "", "x/examples/main.tf": RACING}
    write(tmp_path, files | {SETTINGS: 'exclude = ["./examples/", "**/test*"]'})
    assert findings(tmp_path) == [RACE]
    with Run(Options()) as session:
        session.folders([str(tmp_path)])
        assert list(session.loader._files) == [str(tmp_path / "x/examples/main.tf")]


def test_an_excluded_folder_is_checked_only_by_name(tmp_path):
    write(tmp_path, {"old/a/main.tf": RACING, SETTINGS: 'exclude = "old"'})
    assert findings(tmp_path) == findings(tmp_path, "old/a/main.tf") == []
    assert findings(tmp_path, "old/a") == [RACE]


def test_var_files_go_to_the_roots_that_fit(tmp_path):
    files = {f"{root}/main.tf": BY_VARIABLE for root in ("envs/a", "envs/b", "other")}
    files |= {"shop.tfvars": 'ns = "shop"', "envs/b/shop.tfvars": 'ns = "default"'}
    write(tmp_path, files | {SETTINGS: '[[root]]\npath = "envs/*"\nvar_files = "shop.tfvars"'})
    assert [finding["root"] for finding in report(tmp_path)["findings"]] == ["envs/a"]
    assert "-var-file=../../shop.tfvars" in run(tmp_path, "check", "envs/a").output
    assert findings(tmp_path, "--var", "ns=default") == []


def test_a_changed_var_file_is_a_change_for_since_and_the_hook(tmp_path):
    switched = PAIR.replace("  manifest = {", "  count = var.on ? 1 : 0\n  manifest = {")
    switched = switched.replace("  chart  ", "  count = var.on ? 1 : 0\n  chart  ")
    files = {"a/main.tf": switched + BACKEND + 'variable "on" {}', "vars/a.tfvars": "on = false"}
    commit(write(tmp_path, files | {SETTINGS: 'var_files = ["vars/a.tfvars"]'}))
    write(tmp_path, {"vars/a.tfvars": "on = true"})
    assert [item[:2] for item in findings(tmp_path, "--since", "HEAD")] == [CRD_ERROR[:2]]
    assert run(tmp_path, "hook", "vars/a.tfvars").exit_code == 1


def test_workspace_yields_to_the_environment_and_the_command_line(tmp_path):
    main = PROVIDER + NAMESPACE + config_map("web", "terraform.workspace")
    write(tmp_path, {"main.tf": main, SETTINGS: 'workspace = "shop"'})
    assert findings(tmp_path) == [RACE]
    assert findings(tmp_path, "--workspace", "dev") == []
    assert findings(tmp_path, env={"TF_WORKSPACE": "dev"}) == []


def test_kubernetes_version(tmp_path):
    manifest = ISSUER.replace("cert-manager.io/v1", "policy/v1beta1")
    manifest = manifest.replace("    spec       = { selfSigned = {} }\n", "")
    main = PROVIDER + manifest.replace("ClusterIssuer", "PodSecurityPolicy")
    write(tmp_path, {"main.tf": main, SETTINGS: 'kubernetes_version = "1.24"'})
    assert [one[:2] for one in findings(tmp_path)] == [("note", "api-version-deprecated")]
    assert findings(tmp_path, "--kubernetes-version", "1.30")[0][1] == "kind-not-served"


def test_a_context_is_looked_up_in_the_providers_kubeconfig(tmp_path):
    main = 'provider "kubernetes" {\n  config_path = "config"\n}\n' + config_map()
    kubeconfig = "apiVersion: v1\nkind: Config\ncontexts: []\nclusters: []\nusers: []\n"
    write(tmp_path, {"main.tf": main, "config": kubeconfig, SETTINGS: 'contexts = ["staging"]'})
    assert "staging" in run(tmp_path, "check", "--live").output
    assert "staging" not in run(tmp_path, "check", "--live", "--context", "other").output


@pytest.mark.parametrize(
    ("crd", "expected"),
    [
        ("cert-manager.io", []),
        ("cert-manager.io/ClusterIssuer", []),
        ("clusterissuers.cert-manager.io", []),
        ("*.io", []),
        ("cert-manager.io/Issuer", [CRD_ERROR]),
        ("issuers.cert-manager.io", [CRD_ERROR]),
    ],
)
def test_present_crds(tmp_path, crd, expected):
    write(tmp_path, {"main.tf": PAIR, SETTINGS: f'present.crds = ["{crd}"]'})
    assert [one for one in findings(tmp_path) if one[1] != "webhook-not-ready"] == expected


def test_a_present_crd_counts_as_checked(tmp_path):
    write(tmp_path, {"main.tf": PROVIDER + ISSUER.replace("cert-manager.io", "example.com")})
    assert report(tmp_path)["unchecked"]
    write(tmp_path, {SETTINGS: 'present.crds = ["example.com"]'})
    assert not report(tmp_path)["unchecked"]


def test_a_present_namespace_is_neither_new_nor_in_the_way(tmp_path):
    write(tmp_path, {"main.tf": RACING, SETTINGS: 'present.namespaces = ["sh*"]'})
    assert findings(tmp_path) == []


def test_what_a_real_cluster_says_beside_the_settings():
    served = GroupVersionKind("a.io", "v2", "Old")

    class Real(Cluster):
        identity = "one"

        def kind(self, gvk):
            return Absent((served,))

        def object(self, ref):
            return ExistingObject("Argo CD") if ref.name == "there" else Absent()

    view = WithPresent(Real(), ["*"], ["*"], Catalog())
    assert view.kind(served._replace(kind="New")) == ServedKind(None)
    assert isinstance(view.kind(served._replace(version="v1")), Absent)
    assert isinstance(view.kind(GroupVersionKind("policy", "v1beta1", "Gone")), Absent)
    assert view.object(ObjectRef(NAMESPACE_KIND, None, "gone")) == TakenAsPresent()
    assert view.object(ObjectRef(NAMESPACE_KIND, None, "there")) == ExistingObject("Argo CD")
    assert view.object(ObjectRef(served, "shop", "web")) == Absent()
    assert view.identity == "one"


def test_a_private_chart(tmp_path):
    main = PAIR.replace("cert-manager.io", "widgets.example.com").replace("ClusterIssuer", "Widget")
    main = main.replace("cert-manager", "widget-operator").replace("jetstack.io", "example.com")
    write(tmp_path, {"main.tf": main})
    assert findings(tmp_path) == []
    write(tmp_path, {SETTINGS: STORED[STORED.index("[[chart]]") :]})
    assert findings(tmp_path) == [CRD_ERROR]


CHART = '[[chart]]\nname = "a"\n[[chart]]\nname = "b"\n[[chart.crds]]\n'


@pytest.mark.parametrize(
    ("text", "line", "column", "words"),
    [
        ('# exlude\nexlude = ["a"]', 2, 1, 'Did you mean "exclude"?'),
        ('var-files = ["a"]', 1, 1, 'Did you mean "var_files"?'),
        ('[rules]\n\nnamespace-rase = "off"', 3, 1, 'Did you mean "namespace-race"?'),
        ('[rules]\nnamespace-race = "warn"', 2, 19, 'Did you mean "warning"?'),
        ("[rules]\nnamespace-race = false", 2, 1, "error, note, off, warning"),
        ('[rules]\nexclude = ["a"]', 2, 1, "move it above"),
        ('[[root]]\npath = "a"\n[[root]]\npath = "b"\nworkspce = "x"', 5, 1, '"workspace"?'),
        ('[[root]]\npath = "a"\nbaseline = "b"', 3, 1, "belongs at the top"),
        ('\n[[root]]\nworkspace = "a"', 2, 1, 'needs a "path"'),
        ('[root]\npath = "a"', 1, 2, "[[root]]"),
        ('[present]\ncrds = [\n  "a.io",\n  "Issuer",\n]', 4, 4, "is not a group"),
        ('[present]\nnamespace = ["a"]', 2, 1, '"namespaces"?'),
        ("kubernetes_version = 1.30", 1, 1, "in quotes"),
        ('kubernetes_version = "new"', 1, 1, "not a Kubernetes version"),
        ('workspace = "../x"', 1, 1, "only letters"),
        ("exclude = [1]", 1, 1, "list of strings"),
        ('exclude = ["../x"]', 1, 13, "must lie below"),
        ("live = true", 1, 1, "give --live on the command line"),
        ("allow_exec = true", 1, 1, "give --allow-exec"),
        ('[[root]]\npath = "."\nkubeconfig = "x"', 3, 1, "give --kubeconfig"),
        ('var_files = ["absent.tfvars"]', 1, 15, "there is no file"),
        ('var_files = ["../../secret.tfvars"]', 1, 15, "outside the repository"),
        ('var_files = ["link.tfvars"]', 1, 15, "outside the repository"),
        ('baseline = "../../b.json"', 1, 13, "outside the repository"),
        (CHART + 'group = "a.io"\nnamespaceed = ["A"]', 7, 1, '"namespaced"?'),
        ("\nexclude = [oops]", 2, 12, "not valid TOML"),
    ],
)
def test_a_mistake_is_located_and_fails_only_its_roots(tmp_path, text, line, column, words):
    top = repository(tmp_path / "repo")
    write(tmp_path, {"secret.tfvars": ""})
    write(top, {"bad/main.tf": RACING, f"bad/{SETTINGS}": text.encode(), "good/main.tf": RACING})
    (top / "bad/link.tfvars").symlink_to(tmp_path / "secret.tfvars")
    document = report(top)
    [failure] = document["failures"]
    assert words in failure["message"]
    place = failure["location"]
    assert (place["path"], place["line"], place["column"]) == (f"bad/{SETTINGS}", line, column)
    assert [finding["root"] for finding in document["findings"]] == ["good"]


def test_the_file_may_not_be_a_link_out_of_the_repository(tmp_path):
    top = write(repository(tmp_path / "repo"), {"main.tf": RACING})
    (top / SETTINGS).symlink_to(write(tmp_path, {"other": "private = 1"}) / "other")
    result = run(top, "check")
    assert result.exit_code == 2
    assert "private" not in result.output


def test_as_windows_saves_it(tmp_path):
    text = "\ufeffexclude = ['old\\a']\r\n[rules]\r\nnamespace-race = 'note'\r\n"
    write(tmp_path, {"main.tf": RACING, "old/a/main.tf": "{", SETTINGS: text.encode()})
    assert findings(tmp_path) == [("note", *RACE[1:])]


def test_the_examples_in_the_manual_work(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "settings.md").read_text()
    toml, schemas, hcl, baseline = (block.partition("\n")[2] for block in manual.split("```")[1::2])
    files = {
        SETTINGS: schemas + toml,
        "vendor/crds/a.yaml": "",
        "tfk8s-baseline.json": baseline,
        "prod.tfvars": "",
    }
    files |= {"infra/main.tf": PAIR, "envs/prod-a/main.tf": PROVIDER + NAMESPACE + hcl}
    assert "No findings, 2 suppressed" in run(write(tmp_path, files), "check").output
