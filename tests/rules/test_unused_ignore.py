import pytest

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
from tests.support import PROVIDER, report, write

IGNORE_RACE = "# tfk8s-doctor:ignore namespace-race made by hand\n"
IGNORE_CRD = "# tfk8s-doctor:ignore crd-created-in-same-plan\n"
UNUSED = ("warning", "unused-ignore", RACE[2])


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
    assert findings(tmp_path, "--since", "HEAD")[-1] == (*UNUSED[:2], CRD_ERROR[2])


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
