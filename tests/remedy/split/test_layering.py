import json
import random

import pytest

from tests.remedy.split.splitting import CRD, CRD_YAML, PROVIDER, TWO_LAYERS, split, widget
from tests.support import report

CLUSTER = """
resource "terraform_data" "cluster" {
  input = { host = "https://cluster.example" }
}
provider "kubernetes" {
  host = terraform_data.cluster.output.host
}
"""
NAMESPACE = 'resource "kubernetes_namespace_v1" "shop" {\n  metadata { name = "shop" }\n}\n'
WIDGET_YAML = (
    "{apiVersion: shop.example.com/v1, kind: Widget, metadata: {name: a, namespace: default}}"
)


def test_a_crd_comes_before_its_instance(tmp_path):
    done = split(tmp_path, TWO_LAYERS)
    assert done.status == 0
    assert done.holds == [["kubernetes_manifest.crd"], ["kubernetes_manifest.widget"]]
    assert [layer["name"] for layer in done.report["layers"]] == ["01-crds", "02-workloads"]


def test_a_root_without_waits_needs_no_layers(tmp_path):
    done = split(tmp_path, CLUSTER + NAMESPACE)
    assert (done.status, done.holds, done.out.exists()) == (0, [], False)


def test_a_cluster_gets_a_layer_without_kubernetes_providers(tmp_path):
    done = split(tmp_path, CLUSTER + NAMESPACE + CRD + widget() + 'resource "aws_vpc" "main" {}\n')
    assert done.holds[0] == ["terraform_data.cluster", "aws_vpc.main"]
    assert done.holds[1] == ["kubernetes_namespace_v1.shop", "kubernetes_manifest.crd"]
    assert "provider" not in done.text(1)
    assert "host = data.terraform_remote_state.cluster.outputs." in done.text(3)


def test_an_applied_root_is_split_as_for_a_rebuild(tmp_path):
    resources = [
        {"mode": "managed", "type": "kubernetes_manifest", "name": name, "instances": [{}]}
        for name in ("crd", "widget")
    ]
    state = json.dumps({"version": 4, "resources": resources})
    done = split(tmp_path, {"main.tf": TWO_LAYERS, "terraform.tfstate": state})
    assert len(done.holds) == 2
    assert done.report["handover"] == f"{done.out}/hand-over.sh"
    assert not list(done.out.rglob("*.tfstate"))


def test_a_module_stays_whole_where_it_can(tmp_path):
    call = 'module "app" {\n  source = "./app"\n}\n'
    done = split(tmp_path, {"main.tf": PROVIDER + CRD + call, "app/main.tf": NAMESPACE + widget()})
    assert done.holds == [["kubernetes_manifest.crd"], ["module.app"]]
    assert done.text(2, "app/main.tf") == NAMESPACE + widget()


def test_waits_inside_a_module_whose_count_we_cannot_see(tmp_path):
    call = 'variable "on" {}\nmodule "app" {\n  source = "./app"\n  count = var.on ? 1 : 0\n}\n'
    done = split(tmp_path, {"main.tf": PROVIDER + call, "app/main.tf": CRD + widget()})
    assert done.holds == [[f"module.app.kubernetes_manifest.{n}"] for n in ("crd", "widget")]


def test_a_for_each_is_divided_by_keys(tmp_path):
    bundle = """
resource "kubernetes_manifest" "all" {
  for_each = fileset(path.module, "*.yaml")
  manifest = yamldecode(file(each.key))
}
output "kinds" {
  value = [for key in ["crd.yaml", "a.yaml"] : kubernetes_manifest.all[key].manifest.kind]
}
"""
    done = split(
        tmp_path, {"main.tf": PROVIDER + bundle, "crd.yaml": CRD_YAML, "a.yaml": WIDGET_YAML}
    )
    assert done.holds == [[f'kubernetes_manifest.all["{key}.yaml"]'] for key in ("crd", "a")]
    assert 'if contains([\n      "crd.yaml",\n    ], key)' in done.text(1)
    assert 'if !contains([\n      "crd.yaml",\n    ], key)' in done.text(2)
    assert ", kubernetes_manifest.all)[key].manifest.kind" in done.text(2)


def test_a_count_cannot_be_divided(tmp_path):
    bundle = """
resource "kubernetes_manifest" "all" {
  count    = 2
  manifest = yamldecode(file("${count.index}.yaml"))
}
"""
    done = split(
        tmp_path, {"main.tf": PROVIDER + bundle, "0.yaml": CRD_YAML, "1.yaml": WIDGET_YAML}
    )
    assert "a block of their own" in done.obstacle


def test_a_loop_names_the_edge_to_cut(tmp_path):
    crd = CRD.replace("  )\n", "  )\n  depends_on = [kubernetes_manifest.widget]\n")
    assert (
        "Take kubernetes_manifest.widget out of the depends_on of kubernetes_manifest.crd"
        in split(tmp_path, PROVIDER + crd + widget()).obstacle
    )


def triggered_by(name):
    return widget(more=f"  lifecycle {{\n    replace_triggered_by = [{name}]\n  }}\n")


def test_a_trigger_moves_to_the_layer_of_what_it_replaces(tmp_path):
    trigger = 'resource "terraform_data" "turn" {}\n'
    done = split(tmp_path, PROVIDER + CRD + trigger + triggered_by("terraform_data.turn"))
    assert done.holds[1] == ["terraform_data.turn", "kubernetes_manifest.widget"]


def test_a_trigger_cannot_cross(tmp_path):
    done = split(tmp_path, PROVIDER + CRD + triggered_by("kubernetes_manifest.crd"))
    assert "replace_triggered_by" in done.obstacle


@pytest.mark.parametrize("seed", range(12))
def test_each_layer_comes_after_all_that_it_needs(tmp_path, seed):
    chance, text, needs = random.Random(seed), PROVIDER + CRD + widget(), []
    names = []
    for number in range(10):
        earlier = chance.sample(names, min(len(names), chance.randint(0, 2)))
        values = [f"{name}.id" if "pet" in name else f"{name}.object.kind" for name in earlier]
        joined = "-".join(["x", *(f"${{{value}}}" for value in values)])
        if chance.random() < 0.5:
            names.append(f"random_pet.n{number}")
            text += f'resource "random_pet" "n{number}" {{\n  prefix = "{joined}"\n}}\n'
        else:
            names.append(f"kubernetes_manifest.n{number}")
            metadata = f"{{name: n{number}, namespace: default}}"
            yaml = (
                f"{{apiVersion: v1, kind: ConfigMap, metadata: {metadata}, data: {{a: {joined}}}}}"
            )
            text += f'resource "kubernetes_manifest" "n{number}" {{\n'
            text += f'  manifest = yamldecode("{yaml}")\n}}\n'
        needs += [(names[-1], name) for name in earlier]
    done = split(tmp_path, text)
    layer = {name: at for at, held in enumerate(done.holds) for name in held}
    assert sum(map(len, done.holds)) == len(layer) == 12
    for user, needed in needs:
        must_wait = "manifest" in user and "pet" in needed
        assert layer[user] >= layer[needed] + must_wait


RACE = """
resource "kubernetes_namespace_v1" "jobs" {
  metadata { name = "jobs" }
}
resource "kubernetes_service_account_v1" "runner" {
  metadata {
    name      = "runner"
    namespace = "jobs"
  }
  MORE
}
"""


def test_a_missing_reference_is_no_reason_for_a_layer(tmp_path):
    done = split(tmp_path, PROVIDER + RACE.replace("MORE", ""))
    assert (done.status, done.holds) == (0, []) and "depends_on" in done.notes


@pytest.mark.parametrize("more", ["", "depends_on = []", "depends_on = [kubernetes_manifest.crd]"])
def test_a_layer_gets_the_reference_that_was_missing(tmp_path, more):
    done = split(tmp_path, PROVIDER + CRD + widget() + RACE.replace("MORE", more))
    assert (done.status, len(done.holds)) == (0, 2)
    assert report(done.layer(1))["findings"] == []


def test_a_typed_resource_goes_after_the_file_that_configures_its_provider(tmp_path):
    writer = 'resource "local_file" "access" { filename = "out/config" }\n'
    provider = PROVIDER.replace("~/.kube/config", "out/config")
    typed = RACE.replace("MORE", "depends_on = [local_file.access, kubernetes_namespace_v1.jobs]")
    assert split(tmp_path, writer + provider + CRD + typed).holds[0] == ["local_file.access"]


def test_an_action_goes_with_its_trigger_and_a_language_block_everywhere(tmp_path):
    more = """
language {
  compatible_with { opentofu = ">= 1.12" }
}
action "aws_lambda_invoke" "tell" {
  config { payload = kubernetes_manifest.crd.manifest.kind }
}
"""
    named = "events = [after_create]\nactions = [action.aws_lambda_invoke.tell]"
    trigger = f"lifecycle {{\naction_trigger {{\n{named}\n}}\n}}\n"
    done = split(tmp_path, PROVIDER + CRD + widget(more=trigger) + more)
    assert ['action "' in done.text(layer) for layer in (1, 2)] == [False, True]
    assert all("language {" in done.text(layer) for layer in (1, 2))
    assert "payload = data.terraform_remote_state.crds" in done.text(2)


@pytest.mark.parametrize(
    "provider",
    [
        PROVIDER,
        'provider "kubernetes" {\n  config_path = "kubeconfig"\n}\n',
        'variable "host" {}\nprovider "kubernetes" {\n  host = var.host\n}\n',
        'resource "terraform_data" "cluster" {}\n'
        'provider "kubernetes" {\n  host = terraform_data.cluster.id\n}\n',
    ],
    ids=["current context", "own kubeconfig", "variable", "new cluster"],
)
def test_the_layers_are_checked_as_one_cluster(provider, tmp_path):
    outcome = split(tmp_path, {"main.tf": provider + CRD + widget(), "kubeconfig": "{}"})
    *earlier, last = names = [layer["name"] for layer in outcome.report["layers"]]
    document = report(outcome.out)
    assert (document["findings"], document["unchecked"], document["order"]) == ([], [], names)
    assert {need["root"] for need in document["roots"][-1]["needs"]} == set(earlier)
    main = outcome.out / last / "main.tf"
    main.write_text(main.read_text().replace("owner", "ownr"))
    assert [one["rule"] for one in report(outcome.out)["findings"]] == ["schema-mismatch"]
