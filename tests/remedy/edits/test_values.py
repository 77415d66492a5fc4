"""A value is edited where it is written."""

import pytest

from tests.remedy.edits.editing_roots import (
    CONTAINERS,
    FROM_FILE,
    MAP,
    POD,
    changes,
    decoded,
    limited,
    pod,
)
from tests.support import PROVIDER, found, report

CONTAINER = "  containers:\n    - name: c\n      image: i\n"
LIMITS = CONTAINER + "      resources:\n        limits:\n"
ROLE = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata:\n  name: r\n"
COMPUTED = '  computed_fields = ["metadata.labels", "metadata.annotations", "spec.hostNetwork"]\n'


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            POD + LIMITS + "          cpu: 0.5 # half\n",
            POD + LIMITS + "          cpu: 500m # half\n",
        ),
        (POD + LIMITS + "          cpu: '1000m'\n", POD + LIMITS + "          cpu: '1'\n"),
        (POD + LIMITS + "          cpu: 2000m\n", POD + LIMITS + '          cpu: "2"\n'),
        (POD + "  hostNetwork: false\n" + CONTAINER, POD + CONTAINER),
        (POD + "  hostNetwork: false # no\n" + CONTAINER, POD + "  # no\n" + CONTAINER),
        (POD + CONTAINER + "      args: []\n", POD + CONTAINER),
        (POD + CONTAINER.replace("- name", "- args: []\n      name"), POD + CONTAINER),
        (
            POD + "  securityContext:\n    sysctls: []\n" + CONTAINER,
            POD + "  securityContext: {}\n" + CONTAINER,
        ),
        (POD + CONTAINER + "status:\n  conditions:\n  - type: A\n", POD + CONTAINER),
        (ROLE + "  namespace: default\n", ROLE),
    ],
)
def test_yaml(tmp_path, before, after):
    assert changes(tmp_path, {"main.tf": FROM_FILE, "web.yaml": before}) == {"web.yaml": after}
    assert found(report(tmp_path)) == []


@pytest.mark.parametrize("text", ["{}---\n", "{}---\n# the end\n", "---\n{}---\n"])
def test_a_separator_before_nothing_is_dropped(tmp_path, text):
    document = MAP.replace("NAME", "one")
    after = changes(tmp_path, {"main.tf": FROM_FILE, "web.yaml": text.format(document)})
    assert after == {"web.yaml": text.replace("{}---\n", "{}").format(document)}


def test_json_stays_json(tmp_path):
    text = (
        '{"apiVersion": "v1", "kind": "Namespace",\n "metadata": {"name": "a"},\n "status": {}\n}\n'
    )
    after = changes(tmp_path, {"main.tf": FROM_FILE, "web.yaml": text})
    assert after == {"web.yaml": text.replace(',\n "status": {}', "")}


def test_a_template_is_edited_on_its_own_line(tmp_path):
    text = POD + "%{ if true ~}\n" + LIMITS + "%{ endif ~}\n          memory: 1024Mi\n"
    root = decoded('yamldecode(templatefile("web.tftpl", {}))')
    after = changes(tmp_path, {"main.tf": root, "web.tftpl": text})
    assert after == {"web.tftpl": text.replace("1024Mi", "1Gi")}


@pytest.mark.parametrize(
    "filling", ["%{ for n in names ~}\n      - name: ${n}\n%{ endfor ~}", "${x}"]
)
def test_a_key_that_a_template_may_fill_stays(tmp_path, filling):
    root = decoded('yamldecode(templatefile("web.tftpl", { names = [], x = "" }))')
    files = {"main.tf": root, "web.tftpl": f"{POD}{CONTAINER}      env:\n{filling}\n"}
    assert changes(tmp_path, files) == {}
    assert [rule for _, rule, _ in found(report(tmp_path))] == ["value-rewritten"]


def test_a_heredoc_is_edited(tmp_path):
    root = decoded(f"yamldecode(<<EOT\n{POD}{LIMITS}          cpu: 0.5\nEOT\n  )")
    assert changes(tmp_path, {"main.tf": root}) == {"main.tf": root.replace("0.5", "500m")}


def test_a_quantity_is_edited_in_each_environment(tmp_path):
    files = {
        "main.tf": 'variable "cpu" {}\n' + limited("var.cpu"),
        "envs/dev.tfvars": 'cpu = "0.1"\n',
        "envs/prod.tfvars": 'cpu = "2"\n',
    }
    assert changes(tmp_path, files) == {"envs/dev.tfvars": 'cpu = "100m"\n'}


def test_a_key_whose_value_may_differ_stays(tmp_path):
    variable, spec = 'variable "host" {\n  default = false\n}\n', "      hostNetwork = var.host\n\n"
    after = changes(tmp_path, {"main.tf": variable + pod(spec + CONTAINERS)})
    assert after == {"main.tf": variable + pod(spec + CONTAINERS, meta=COMPUTED)}


def test_an_interpolated_key_stays(tmp_path):
    files = {
        "main.tf": decoded('yamldecode(templatefile("web.tftpl", { host = false }))'),
        "web.tftpl": POD + "  hostNetwork: ${host}\n" + CONTAINER,
    }
    after = changes(tmp_path, files)
    assert list(after) == ["main.tf"] and COMPUTED in after["main.tf"]


@pytest.mark.parametrize(
    "other",
    [
        'output "share" {\n  value = local.cpu\n}\n',
        'resource "aws_ecs_task" "t" {\n  cpu = local.cpu\n}\n',
        decoded(
            '{ apiVersion = "v1", kind = "ConfigMap", data = { cpu = local.cpu },\n'
            '  metadata = { name = "m", namespace = "default" } }',
            "map",
        ),
    ],
)
def test_a_value_that_is_shared_is_left_alone(tmp_path, other):
    shared = 'locals {\n  cpu = "0.5"\n}\n' + limited("local.cpu") + other
    files = {"main.tf": shared, "own.tf": limited('"0.25"', "own")}
    assert changes(tmp_path, files) == {"own.tf": limited('"250m"', "own")}


def test_a_value_is_edited_if_it_is_wrong_wherever_it_goes(tmp_path):
    root = 'locals {\n  cpu = "0.5"\n}\n' + limited("local.cpu") + limited("local.cpu", "two")
    assert changes(tmp_path, {"main.tf": root}) == {"main.tf": root.replace("0.5", "500m")}


def test_a_root_that_was_not_named_may_share_the_value(tmp_path):
    (tmp_path / ".git").mkdir()
    files = {
        "a/main.tf": PROVIDER + limited('yamldecode(file("../sizes.yaml")).cpu'),
        "b/main.tf": PROVIDER
        + 'output "cpu" {\n  value = yamldecode(file("../sizes.yaml")).cpu\n}\n',
        "sizes.yaml": "cpu: '0.5'\n",
    }
    assert changes(tmp_path, files, "a") == {}
    assert changes(tmp_path, files | {"b/main.tf": PROVIDER}, "a") == {
        "sizes.yaml": "cpu: '500m'\n"
    }


def test_the_lines_around_a_dropped_key_are_aligned_again(tmp_path):
    spec = '      hostname    = "h" # short\n      hostNetwork = false\n      subdomain   = "s"\n\n'
    tidy = '      hostname  = "h" # short\n      subdomain = "s"\n\n'
    after = changes(tmp_path, {"main.tf": pod(spec + CONTAINERS)})
    assert after == {"main.tf": pod(tidy + CONTAINERS)}


def test_a_guess_is_only_shown(tmp_path):
    assert changes(tmp_path, {"main.tf": pod(CONTAINERS + '\n      hostnme = "h"')}) == {}
    assert [rule for _, rule, _ in found(report(tmp_path))] == ["schema-mismatch"]
