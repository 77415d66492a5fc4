"""`tfk8s-doctor:ignore`: what it hides, and when it is called unused."""

import pytest

from tests.adoption.samples import (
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

IGNORE_RACE = "# tfk8s-doctor:ignore namespace-race made by hand\n"
IGNORE_CRD = "# tfk8s-doctor:ignore crd-created-in-same-plan\n"
UNUSED = ("warning", "unused-ignore", RACE[2])


@pytest.mark.parametrize(
    "block",
    [
        IGNORE_RACE + config_map(),
        IGNORE_RACE + "# a long\n# reason\n" + config_map(),
        "//tfk8s-doctor: ignore object-exists, namespace-race -- why\n" + config_map(),
        "/* tfk8s-doctor:ignore namespace-race */\n" + config_map(),
        "/*\n * Known.\n * tfk8s-doctor:ignore namespace-race\n */\n" + config_map(),
        config_map(extra=IGNORE_RACE),
        config_map().replace("{\n", "{ " + IGNORE_RACE, 1),
        (IGNORE_RACE + config_map()).replace("\n", "\r\n"),
    ],
)
def test_it_hides_its_own_block_only(tmp_path, block):
    write(tmp_path, {"main.tf": PROVIDER + NAMESPACE + block + config_map("next")})
    assert findings(tmp_path) == [(*RACE[:2], "kubernetes_config_map_v1.next")]


@pytest.mark.parametrize(
    "block",
    [
        "# Do not write tfk8s-doctor:ignore namespace-race here.\n" + config_map(),
        config_map(extra='data = { a = "# tfk8s-doctor:ignore namespace-race" }'),
    ],
)
def test_prose_and_strings_are_not_directives(tmp_path, block):
    assert findings(write(tmp_path, {"main.tf": PROVIDER + NAMESPACE + block})) == [RACE]


def test_it_is_counted_and_leaves_the_way_out(tmp_path):
    write(tmp_path, {"main.tf": PROVIDER + OPERATOR + IGNORE_CRD + ISSUER})
    result = run(tmp_path, "check")
    assert result.exit_code == 0
    assert "1 suppressed" in result.output
    assert "-target" not in result.output + run(tmp_path, "fix").output


def test_a_module_call_covers_all_in_it(tmp_path):
    calls = """
        module "app" {
          source   = "./outer"
          for_each = toset(["a.b"])
          # tfk8s-doctor:ignore crd-created-in-same-plan,object-declared-twice
        }
        module "app2" { source = "./outer" }
    """
    files = {"outer/main.tf": 'module "in" { source = "../inner" }', "inner/main.tf": ISSUER}
    write(tmp_path, files | {"main.tf": PROVIDER + OPERATOR, "calls.tf": calls})
    crds = [address for _, rule, address in findings(tmp_path) if rule == CRD_ERROR[1]]
    assert crds == ["module.app2.module.in.kubernetes_manifest.issuer"]


def test_it_covers_a_finding_that_points_into_a_yaml_file(tmp_path):
    block = 'resource "kubernetes_manifest" "a" {\n  manifest = yamldecode(file("a.yaml"))\n}\n'
    yaml = "apiVersion: cert-manager.io/v1\nkind: ClusterIssuer\nmetadata: {name: a}\n"
    write(tmp_path, {"main.tf": PROVIDER + OPERATOR + IGNORE_CRD + block, "a.yaml": yaml})
    assert findings(tmp_path) == []


def test_a_provider_block_covers_what_it_is_blamed_for(tmp_path):
    provider = '# tfk8s-doctor:ignore provider-unconfigured\nprovider "kubernetes" {}\n'
    write(tmp_path, {"main.tf": provider + config_map()})
    assert findings(tmp_path) == findings(tmp_path, env={"KUBE_HOST": "x"}) == []


@pytest.mark.parametrize(
    ("comment", "column", "words"),
    [
        ("# tfk8s-doctor:ignore namespace-rase\n", 23, 'Did you mean "namespace-race"?'),
        ("# tfk8s-doctor:ignore\n", 1, "names no rule"),
        ("# tfk8s-doctor:ignore namespace-race\n\n", 23, "belongs to no block"),
        ("# tfk8s-doctor:ignore object-exists,namespace-race\n", 37, "no namespace-race finding"),
    ],
)
def test_a_useless_one_is_reported_in_its_place(tmp_path, comment, column, words):
    write(tmp_path, {"main.tf": comment + config_map() + PROVIDER})
    [finding] = report(tmp_path)["findings"]
    assert (finding["rule"], finding["severity"]) == ("unused-ignore", "warning")
    assert (finding["location"]["line"], finding["location"]["column"]) == (1, column)
    assert words in f"{finding['message']} {finding['advice']}"


@pytest.mark.parametrize(
    "block",
    [
        "# tfk8s-doctor:ignore object-exists,namespace-missing\n" + config_map(),
        "# tfk8s-doctor:ignore rename-destroys-object\n" + config_map(),
        "# tfk8s-doctor:ignore schema-mismatch\n" + ISSUER,
        "# tfk8s-doctor:ignore namespace-race,unused-ignore\n" + config_map(),
        IGNORE_RACE + config_map(extra="count = 0"),
        IGNORE_RACE + 'module "far" { source = "example/far/aws" }',
    ],
)
def test_it_is_not_stale_where_the_finding_may_be_out_of_sight(tmp_path, block):
    assert findings(write(tmp_path, {"main.tf": PROVIDER + block})) == []


def test_a_first_apply_finding_keeps_it_alive_in_an_applied_root(tmp_path):
    main = PROVIDER + BACKEND + IGNORE_CRD + ISSUER
    commit(write(tmp_path, {"main.tf": main, "operator.tf": OPERATOR}))
    assert findings(tmp_path, "--since", "HEAD") == []
    assert findings(tmp_path, "--assume-applied", "helm_release.operator") == []
    (tmp_path / "operator.tf").unlink()
    assert findings(tmp_path, "--since", "HEAD") == [(*UNUSED[:2], CRD_ERROR[2])]


def test_a_shared_module_is_judged_once_and_only_with_all_its_callers(tmp_path):
    caller = PROVIDER + 'module "m" { source = "../shared" }\n'
    files = {"a/main.tf": caller, "b/main.tf": caller + NAMESPACE}
    write(repository(tmp_path), files | {"shared/main.tf": IGNORE_RACE + config_map()})
    assert findings(tmp_path) == findings(tmp_path, "a") == []
    write(tmp_path, {"b/main.tf": caller})
    assert findings(tmp_path) == [UNUSED]
    assert findings(tmp_path, "a") == []
    write(tmp_path, {"b/main.tf": caller + "{"})
    assert report(tmp_path)["findings"] == []


def test_the_rule_can_be_turned_off(tmp_path):
    write(tmp_path, {"main.tf": PROVIDER + IGNORE_RACE + config_map()})
    assert findings(tmp_path) == [UNUSED]
    assert findings(write(tmp_path, {SETTINGS: 'rules.unused-ignore = "off"'})) == []
