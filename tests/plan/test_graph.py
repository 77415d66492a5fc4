from itertools import permutations

import pytest

from tests.builders import plan_of
from tfk8s_doctor.model.address import parse_address
from tfk8s_doctor.plan.targeting import Targeting
from tfk8s_doctor.remedy.stages.blockers import Obstacles, gate_of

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


def test_needs_agrees_with_upstream_also_on_a_loop(tmp_path):
    loop = 'resource "t" "c" { x = t.d.id }\nresource "t" "d" { x = [t.c.id, t.by_local.id] }'
    graph = plan_of(tmp_path, TEXT + loop, files=FILES).graph
    for name in graph.nodes:
        assert {other for other in graph.nodes if graph.needs(name, other)} == graph.upstream(name)
    assert graph.needs("t.c", "t.c")


def test_a_path_prefers_references_to_depends_on(tmp_path):
    both = 'resource "t" "c" {\n  x = t.by_local.id\n  depends_on = [t.b]\n}'
    graph = plan_of(tmp_path, TEXT + both, files=FILES).graph
    assert [end for _, end, _ in graph.path("t.c", "t.b")] == ["t.by_local", "local.both", "t.b"]
    assert not list(graph.path("t.b", "t.c"))


def test_the_obstacle_of_a_target_is_the_first_that_it_touches(tmp_path):
    graph = plan_of(tmp_path, TEXT, files=FILES).graph
    texts = """t.a["x"] t.a["y"] t.a t.by_local module.m[0].t.used[1] module.m[1].t.used
        module.m[0].t.used module.m[0] module.m t.by_output"""
    addresses = [parse_address(text) for text in texts.split()]
    for blocked in permutations(addresses, 2):
        obstacles = Obstacles(graph, ((address, address) for address in blocked))
        for target in addresses:
            touched = filter(Targeting(graph, [target]).touches, sorted(blocked, key=gate_of))
            assert obstacles.in_the_way_of(target) == next(touched, None)


def test_a_dependency_brings_all_its_instances_unless_one_is_targeted(tmp_path):
    graph = plan_of(tmp_path, TEXT, files=FILES).graph

    def takes_in_y(*targets):
        return Targeting(graph, map(parse_address, targets)).includes(parse_address('t.a["y"]'))

    assert takes_in_y("t.by_untaken_branch")
    assert not takes_in_y("t.by_untaken_branch", 't.a["x"]')
    assert not takes_in_y("t.b")
