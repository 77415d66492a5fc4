"""`tfk8s-doctor:ignore`: what it hides, and when it is called unused."""

import pytest

from tests.engine.samples import (
    CRD_ERROR,
    ISSUER,
    NAMESPACE,
    OPERATOR,
    RACE,
    config_map,
    findings,
)
from tests.support import PROVIDER, run, write

IGNORE_RACE = "# tfk8s-doctor:ignore namespace-race made by hand\n"
IGNORE_CRD = "# tfk8s-doctor:ignore crd-created-in-same-plan\n"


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
    yaml = "apiVersion: cert-manager.io/v1\nkind: ClusterIssuer\nmetadata: {name: a}\nspec: {}\n"
    write(tmp_path, {"main.tf": PROVIDER + OPERATOR + IGNORE_CRD + block, "a.yaml": yaml})
    assert findings(tmp_path) == []


def test_a_provider_block_covers_what_it_is_blamed_for(tmp_path):
    provider = '# tfk8s-doctor:ignore provider-unconfigured\nprovider "kubernetes" {}\n'
    write(tmp_path, {"main.tf": provider + config_map()})
    assert findings(tmp_path) == findings(tmp_path, env={"KUBE_HOST": "x"}) == []
