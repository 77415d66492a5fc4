import pytest

from tests.remedy.pieces import (
    CLUSTER,
    crd,
    crd_manifest,
    custom,
    custom_manifest,
    fix,
    late_operator,
    namespace,
    recorded,
    recorded_namespace,
    requiring,
    state,
    targets,
)
from tests.support import report, run

WIDGET = crd("Widget") + custom("Widget")
WIDGET_CRD = "kubernetes_manifest.widget_crd"
MODULE = 'module "operator" { source = "./operator" }\n'


def test_a_root_that_plans_needs_no_stage(tmp_path):
    document = fix(tmp_path, namespace("shop"))
    assert (document["status"], document["stages"], len(document["applies"])) == (0, [], 1)


def test_a_stage_says_why_it_exists(tmp_path):
    stages = fix(tmp_path, WIDGET, provider=CLUSTER)["stages"]
    assert [(stage["targets"], stage["reasons"]) for stage in stages] == [
        (["terraform_data.cluster"], ["the provider can reach its cluster"]),
        ([WIDGET_CRD], ["the cluster serves the CRDs for kubernetes_manifest.widget"]),
    ]


def test_any_depth(tmp_path):
    kinds = [f"Level{number}" for number in range(12)]
    waits = ["", *(f"depends_on = [kubernetes_manifest.{kind.lower()}]" for kind in kinds)]
    text = "".join(crd(kind, wait) + custom(kind) for kind, wait in zip(kinds, waits, strict=False))
    assert targets(fix(tmp_path, text)) == [[f"kubernetes_manifest.{k.lower()}_crd"] for k in kinds]


def test_a_release_shares_the_stage_of_its_cluster_and_so_do_the_nodes(tmp_path):
    text = late_operator() + (
        'provider "helm" { kubernetes = { host = terraform_data.cluster.id } }\n'
        'resource "terraform_data" "network" {}\n'
        'resource "terraform_data" "nodes" { input = terraform_data.network.id }\n'
        'resource "terraform_data" "dns" { depends_on = [kubernetes_manifest.issuer] }\n'
    )
    document = fix(tmp_path, text, provider=CLUSTER)
    assert targets(document) == [["helm_release.operator", "terraform_data.nodes"]]


def test_a_cluster_that_a_stage_only_drags_in_gets_its_nodes_too(tmp_path):
    text = namespace("shop") + (
        'resource "terraform_data" "nodes" { input = terraform_data.cluster.id }\n'
        'resource "kubernetes_secret_v1" "login" {\n'
        '  metadata {\n    name = "login"\n    namespace = "shop"\n  }\n}\n'
    )
    document = fix(tmp_path, text, provider=CLUSTER)
    assert targets(document) == [["kubernetes_namespace_v1.shop", "terraform_data.nodes"]]


def test_nodes_with_an_unknown_count_follow_in_the_next_stage(tmp_path):
    nodes = 'resource "terraform_data" "nodes" { count = length(terraform_data.cluster.id) }\n'
    assert targets(fix(tmp_path, WIDGET + nodes, provider=CLUSTER)) == [
        ["terraform_data.cluster"],
        [WIDGET_CRD, "terraform_data.nodes"],
    ]


def test_a_module_is_named_where_all_of_it_can_go(tmp_path):
    files = {"operator/main.tf": crd("Widget") + crd("Gadget")}
    document = fix(tmp_path, MODULE + custom("Widget") + custom("Gadget"), files=files)
    assert targets(document) == [["module.operator"]]


def test_a_module_is_not_named_if_it_holds_a_kind_that_we_cannot_vouch_for(tmp_path):
    files = {"operator/main.tf": crd("Widget") + custom("Stranger")}
    document = fix(tmp_path, MODULE + custom("Widget"), files=files)
    assert targets(document) == [[f"module.operator.{WIDGET_CRD}"]]


def test_one_instance_is_named_where_its_block_cannot_go(tmp_path):
    both = f"crd = {crd_manifest('Widget')}, one = {custom_manifest('Widget')}"
    text = f'resource "kubernetes_manifest" "all" {{\n for_each = {{ {both} }}\n'
    assert targets(fix(tmp_path, text + " manifest = each.value\n}")) == [
        ['kubernetes_manifest.all["crd"]']
    ]


def test_a_keyed_module_does_not_narrow_what_another_target_depends_on(tmp_path):
    inside = f"""variable "key" {{}}
    resource "terraform_data" "name" {{}}
    output "name" {{ value = terraform_data.name.id }}
    {crd("Gadget", 'count = var.key == "a" ? 1 : 0')}
    {custom("Gadget", 'count = var.key == "b" ? 1 : 0')}"""
    call = 'module "team" {\n source = "./team"\n for_each = toset(["a", "b"])\n key = each.key\n}'
    waiting = crd("Widget", "depends_on = [local.name]") + custom("Widget")
    text = f'{call}\nlocals {{ name = module.team["b"].name }}\n{waiting}'
    assert targets(fix(tmp_path, text, files={"team/main.tf": inside})) == [
        [WIDGET_CRD, 'module.team["a"]', 'module.team["b"].terraform_data.name']
    ]


def test_a_late_crd_is_waited_for_just_before_the_apply_that_needs_it(tmp_path):
    text = late_operator("depends_on = [kubernetes_manifest.gadget]") + WIDGET + custom("Gadget")
    document = fix(tmp_path, text + crd("Gadget", "depends_on = [kubernetes_manifest.widget]"))
    assert [len(apply["wait_for"]) for apply in document["applies"]] == [0, 0, 1]


def test_a_loop_names_the_edge_to_cut(tmp_path):
    text = crd("Widget", "depends_on = [kubernetes_manifest.widget]") + custom("Widget")
    document = fix(tmp_path, text)
    (loop,) = document["loops"]
    assert (document["status"], document["applies"]) == (1, [])
    assert loop["advice"].startswith("Take kubernetes_manifest.widget out of the depends_on")
    lines = (tmp_path / "main.tf").read_text().split("\n")
    assert "depends_on" in lines[loop["location"]["line"] - 1]


def test_a_warning_that_no_order_cures_costs_no_stage(tmp_path):
    maybe = "count = var.on ? 1 : 0\n  depends_on = [kubernetes_manifest.gadget]"
    text = 'variable "on" {}\n' + crd("Gadget", maybe) + custom("Gadget") + WIDGET
    document = fix(tmp_path, text)
    assert (document["status"], targets(document)) == (0, [[WIDGET_CRD]])
    assert [(edit["severity"], edit["address"]) for edit in document["edits"]] == [
        ("warning", "kubernetes_manifest.gadget")
    ]


def test_both_ends_of_a_move_are_targets_whoever_writes_it(tmp_path):
    ends = ["kubernetes_namespace_v1.new", "kubernetes_namespace_v1.old"]
    moved = f"moved {{\n  from = {ends[1]}\n  to = {ends[0]}\n}}\n"
    for block in (moved, ""):
        files = state(recorded_namespace("old"))
        document = fix(tmp_path, WIDGET + namespace("new") + block, files=files)
        assert targets(document) == [[WIDGET_CRD, *ends]]


def test_a_move_that_no_stage_can_take_in(tmp_path):
    text = WIDGET + namespace("new", extra="depends_on = [kubernetes_manifest.widget]")
    files = state(recorded_namespace("old"))
    ours = fix(tmp_path, text, files=files)
    command = ["state", "mv", "kubernetes_namespace_v1.old", "kubernetes_namespace_v1.new"]
    assert (ours["status"], ours["blocks"], targets(ours)) == (0, [], [[WIDGET_CRD]])
    assert ours["applies"][0]["state_commands"] == [command]
    theirs = fix(tmp_path, f"{text}moved {{\n from = {command[2]}\n to = {command[3]}\n}}")
    assert theirs["status"] == 1
    assert " ".join(command) in theirs["loops"][0]["advice"]


def test_a_count_that_was_added_is_a_move_too(tmp_path):
    files = state(recorded("terraform_data", "once", {"id": "1"}))
    document = fix(tmp_path, WIDGET + 'resource "terraform_data" "once" { count = 1 }', files=files)
    assert targets(document) == [[WIDGET_CRD, "terraform_data.once"]]


def test_exclude_needs_opentofu_of_a_known_version_and_must_be_shorter(tmp_path):
    gadget = crd("Gadget") + custom("Gadget", "depends_on = [kubernetes_manifest.widget]")

    def first(text, engine):
        return fix(tmp_path, text, "--engine", engine)["applies"][0]["arguments"]

    both = ["-target=kubernetes_manifest.gadget_crd", f"-target={WIDGET_CRD}"]
    assert first(WIDGET + gadget + requiring(">= 1.9"), "tofu") == [
        "-exclude=kubernetes_manifest.widget"
    ]
    assert first(WIDGET + gadget + requiring(">= 1.8"), "tofu") == both
    assert first(WIDGET + gadget + requiring(">= 1.9"), "terraform") == both
    assert first(WIDGET + requiring(">= 1.9"), "tofu") == both[1:]


def test_behind_an_unseen_state_the_stages_are_for_a_first_apply(tmp_path):
    text = WIDGET + 'terraform {\n  backend "s3" {}\n}\n'
    unseen, first = fix(tmp_path, text), fix(tmp_path, text, "--first-apply")
    assert targets(unseen) == targets(first) == [[WIDGET_CRD]]
    assert "for a first apply" in unseen["cautions"][0]
    assert first["cautions"] == []


def test_blocks_that_need_each_other_do_not_hang_the_planner(tmp_path):
    text = crd("Widget", "depends_on = [kubernetes_manifest.gadget_crd]") + custom("Widget")
    text += crd("Gadget", f"depends_on = [{WIDGET_CRD}]") + custom("Gadget")
    assert all(targets(fix(tmp_path, text)))


EKS = """
provider "kubernetes" { host = aws_eks_cluster.main.endpoint }
resource "aws_vpc" "main" {}
resource "aws_subnet" "private" { vpc_id = aws_vpc.main.id }
resource "aws_eks_cluster" "main" { subnet_ids = [aws_subnet.private.id] }
resource "aws_iam_role" "node" {}
resource "aws_eks_node_group" "main" { needs = [aws_eks_cluster.main.id, aws_iam_role.node.arn] }
resource "aws_iam_role_policy_attachment" "pull" { role = aws_iam_role.node.name }
resource "aws_route_table" "out" { vpc_id = aws_vpc.main.id }
resource "aws_route" "out" { route_table_id = aws_route_table.out.id }
resource "aws_iam_role" "app" {}
resource "aws_iam_role_policy_attachment" "app" { role = aws_iam_role.app.name }
resource "aws_cloudwatch_metric_alarm" "cpu" { cluster = aws_eks_cluster.main.id }
resource "aws_security_group" "db" { vpc_id = aws_vpc.main.id }
resource "aws_security_group_rule" "db" {
  security_group_id        = aws_security_group.db.id
  source_security_group_id = aws_eks_cluster.main.security_group_id
}
resource "auth0_client" "login" {}
"""


def test_a_cluster_comes_with_what_runs_pods_and_with_nothing_else(tmp_path):
    first = targets(fix(tmp_path, WIDGET, provider=EKS))[0]
    assert first == [
        "aws_eks_node_group.main",
        "aws_iam_role_policy_attachment.pull",
        "aws_route.out",
    ]


IN_SHOP = (
    'resource "kubernetes_secret_v1" "a" {\nmetadata {\nname = "a"\nnamespace = "shop"\n}\n}\n'
)


@pytest.mark.parametrize(
    ("text", "words"),
    [(custom("Widget"), "install the CRD of Widget"), (IN_SHOP, 'namespace "shop"')],
)
def test_a_new_cluster_has_only_what_the_root_puts_there(tmp_path, text, words):
    document = fix(tmp_path, text, provider=CLUSTER)
    assert (document["status"], document["complete"]) == (1, False)
    assert words in document["cautions"][0]
    assert run(tmp_path, "split").exit_code == 1
    assert fix(tmp_path, text)["status"] == 0  # a cluster that is there may have it
    present = {".tfk8s-doctor.toml": 'present = { crds = ["example.com"], namespaces = ["shop"] }'}
    assert fix(tmp_path, text, provider=CLUSTER, files=present)["status"] == 0


def test_a_race_that_no_order_solves_leaves_the_remedy_in_doubt(tmp_path):
    call = 'variable "teams" {}\nmodule "team" {\nsource = "./team"\nfor_each = var.teams\n}\n'
    document = fix(tmp_path, call, files={"team/main.tf": namespace("shop") + IN_SHOP})
    assert document["status"] == 1 and "No order of applies" in document["cautions"][0]


def test_no_finding_offers_a_target_that_takes_in_its_own_object(tmp_path):
    fix(tmp_path, crd("Widget", "depends_on = [kubernetes_manifest.widget]") + custom("Widget"))
    [finding] = report(tmp_path)["findings"]
    assert (finding["rule"], finding["apply_first"]) == ("crd-created-in-same-plan", [])


def test_advice_to_delete_a_block_gets_no_import(tmp_path):
    document = fix(tmp_path, namespace("system", '"kube-system"'))
    assert (document["status"], document["blocks"]) == (1, [])
    assert document["edits"][0]["advice"].startswith("Delete the block")


def test_a_module_is_not_named_whole_for_one_rule_in_it(tmp_path):
    call = 'module "lb" {\nsource = "./lb"\ngroup = aws_eks_cluster.main.security_group_id\n}\n'
    rule = 'resource "aws_security_group_rule" "in" { security_group_id = var.group }\n'
    inner = f'variable "group" {{}}\n{rule}resource "aws_lb" "a" {{}}\nresource "aws_lb" "b" {{}}'
    first = targets(fix(tmp_path, WIDGET + call, provider=EKS, files={"lb/main.tf": inner}))[0]
    assert first[-1] == "module.lb.aws_security_group_rule.in"
