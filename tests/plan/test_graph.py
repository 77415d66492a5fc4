import pytest

from tests.builders import plan_of
from tfk8s_doctor.model.address import parse_address
from tfk8s_doctor.plan.targeting import Targeting

FILES = {
    "m/main.tf": """
        variable "v" {}
        resource "t" "used" {}
        resource "t" "spare" {
          x = var.v
        }
        output "o" {
          value = t.used.id
        }
    """
}
TEXT = """
    resource "t" "a" {
      for_each = toset(["x", "y"])
    }
    resource "t" "b" {}
    resource "t" "cluster" {}
    locals {
      both = { a = t.a["x"].id, b = t.b.id }
    }
    module "m" {
      source = "./m"
      v      = t.b.id
    }
    provider "p" {
      host = t.cluster.id
    }
    resource "t" "by_local" {
      x = local.both.a
    }
    resource "t" "by_untaken_branch" {
      x = true ? 1 : t.a["x"].id
    }
    resource "t" "by_output" {
      x = module.m.o
    }
    resource "t" "by_depends_on" {
      depends_on = [module.m]
    }
    resource "p_thing" "by_provider" {}
"""


@pytest.mark.parametrize(
    ("node", "needed"),
    [
        ("t.by_local", {"t.a", "t.b"}),
        ("t.by_untaken_branch", {"t.a"}),
        ("t.by_output", {"module.m.t.used"}),
        ("t.by_depends_on", {"module.m.t.used", "module.m.t.spare", "t.b"}),
        ("p_thing.by_provider", {"t.cluster"}),
    ],
)
def test_what_a_resource_needs(tmp_path, node, needed):
    graph = plan_of(tmp_path, TEXT, files=FILES).graph
    assert {name for name in graph.upstream(node) if graph.nodes[name].applies} == needed


def test_a_dependency_brings_all_its_instances_unless_one_is_targeted(tmp_path):
    graph = plan_of(tmp_path, TEXT, files=FILES).graph

    def takes_in_y(*targets):
        return Targeting(graph, map(parse_address, targets)).includes(parse_address('t.a["y"]'))

    assert takes_in_y("t.by_untaken_branch")
    assert not takes_in_y("t.by_untaken_branch", 't.a["x"]')
    assert not takes_in_y("t.b")
