"""Only what Terraform itself lacks may cause an error."""

import pytest

from tests.builders import RANDOM, decoded, manifest, namespace, state_entry, verdicts

ROLE = 'resource "aws_iam_role" "r" {\nname = "app"\npath = "/x/"\n}\n'
POOL = 'resource "acme_pool" "p" {\nsize = 2\ndisk {\nkind = "ssd"\n}\n}\n'
EKS = 'module "eks" {\nsource = "terraform-aws-modules/eks/aws"\ncluster_name = "c"\n}\n'
OTHER = 'module "other" {\nsource = "acme/other/aws"\n}\nvariable "v" {}\ndata "acme_zone" "z" {}\n'


def severities(folder, text, **world):
    return [severity for severity, _, _ in verdicts(folder, text, **world)]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("aws_iam_role.r.arn", ["error"]),
        ("acme_pool.p.address", ["error"]),
        ("acme_pool.p.disk[0].serial", ["error"]),
        ("module.eks.cluster_endpoint", ["error"]),
        ("aws_iam_role.r.name", []),
        ("acme_pool.p.disk[0].kind", []),
        ("acme_pool.p.disk.kind", []),
        ("acme_pool.p.project", []),
        ('coalesce(acme_pool.p.note, "none")', []),
        ("module.eks.cluster_name", []),
        ("module.other.anything", []),
        ("var.v", []),
        ("data.acme_zone.z.id", []),
        ("terraform.workspace", []),
        ("provider::acme::lookup(1)", []),
    ],
)
def test_a_value_in_decoded_yaml(tmp_path, expression, expected):
    assert severities(tmp_path, ROLE + POOL + EKS + OTHER + decoded(expression)) == expected


def test_nothing_is_said_of_cloud_resources(tmp_path):
    text = RANDOM + 'resource "acme_pool" "p" {\ncount = random_id.r.dec\nx = file("gone")\n}\n'
    assert verdicts(tmp_path, text + manifest("settings")) == []


@pytest.mark.parametrize(
    ("block", "recorded", "tainted", "expected"),
    [
        ("byte_length = 4", {}, False, []),
        ("byte_length = 4", {}, True, ["error"]),
        ("byte_length = 8", {}, False, ["error"]),
        ('byte_length = 4\nkeepers = { a = "2" }', {"keepers": {"a": "1"}}, False, ["error"]),
        ("byte_length = 4", {"keepers": {"a": "1"}}, False, ["error"]),
        ("byte_length = 4\nkeepers = { a = var.v }", {"keepers": {"a": "1"}}, False, []),
        ("byte_length = 8\nlifecycle {\nignore_changes = [byte_length]\n}", {}, False, []),
        ("byte_length = 8\nlifecycle {\nignore_changes = all\n}", {}, False, []),
    ],
)
def test_a_replaced_resource_is_unknown_again(tmp_path, block, recorded, tainted, expected):
    entry = state_entry("random_id.r", {"byte_length": 4, "hex": "ab"} | recorded, tainted=tainted)
    text = f'variable "v" {{}}\nresource "random_id" "r" {{\n{block}\n}}\n' + decoded(
        "random_id.r.hex"
    )
    assert severities(tmp_path, text, state=[entry]) == expected


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        ('name = "app"', []),
        ('name = "APP"\ntags = { a = "new" }', []),
        ('name = "other"', ["warning"]),
    ],
)
def test_a_change_that_may_replace_a_cloud_resource_is_a_warning(tmp_path, block, expected):
    entry = state_entry("acme_role.r", {"name": "app", "tags": {"a": "old"}, "arn": "x"})
    text = f'resource "acme_role" "r" {{\n{block}\n}}\n' + decoded("acme_role.r.arn")
    assert severities(tmp_path, text, state=[entry]) == expected


def test_a_condition_defers_a_data_source_even_through_a_local(tmp_path):
    text = (
        ROLE
        + 'locals {\nn = aws_iam_role.r.name\n}\ndata "acme_zone" "z" {\nname = local.n\n@\n}\n'
    )
    text += decoded("data.acme_zone.z.id")
    condition = 'lifecycle {\npostcondition {\ncondition = true\nerror_message = "x"\n}\n}'
    assert severities(tmp_path, text.replace("@", "")) == []
    assert severities(tmp_path, text.replace("@", condition)) == ["error"]


@pytest.mark.parametrize(
    ("address", "argument", "recorded", "expected"),
    [
        ("kubernetes_limit_range_v1.x", 'spec {\nlimit {\nmax = { cpu = "0.5" }\n}\n}', "500m", []),
        (
            "kubernetes_limit_range_v1.x",
            'spec {\nlimit {\nmax = { cpu = "2" }\n}\n}',
            "1",
            ["warning"],
        ),
        ("acme_pool.x", 'size = "large"', "small", ["warning"]),
        ("terraform_data.x", 'input = "large"', "small", ["error"]),
    ],
)
def test_a_difference_that_may_be_a_spelling_defers_only_perhaps(
    tmp_path, address, argument, recorded, expected
):
    spec = [{"limit": [{"max": {"cpu": recorded}}]}]
    entry = state_entry(address, {"spec": spec, "size": recorded, "input": recorded})
    argument += "\nmetadata {}" if address.startswith("kubernetes_") else ""
    text = 'resource "{}" "{}" {{\n{}\n}}\n'.format(*address.split("."), argument)
    text += f'data "acme_zone" "z" {{\ndepends_on = [{address}]\n}}\n' + decoded(
        "data.acme_zone.z.id"
    )
    assert severities(tmp_path, text, state=[entry]) == expected


def test_a_test_for_null_does_not_see_a_secret_inside(tmp_path):
    each = 'for_each = { a = sensitive("b") } == null ? {} : { one = 1 }'
    assert verdicts(tmp_path, namespace(meta=each)) == []
