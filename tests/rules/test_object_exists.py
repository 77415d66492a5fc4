import json

import pytest

from tests.builders import (
    Cluster,
    findings_of,
    manifest,
    namespace,
    namespace_entry,
    verdicts,
    widget_crd,
)
from tfk8s_doctor.kube.views.cluster import ExistingObject

ID = "apiVersion=v1,kind=ConfigMap,namespace=default,name=a"


def with_shop():
    return Cluster({"Namespace/shop"})


SHOP = "kubernetes_namespace_v1.shop"


def test_an_object_outside_the_state_gets_its_import_id(tmp_path):
    (finding,) = findings_of(tmp_path, manifest("settings"), cluster=Cluster({"ConfigMap/a"}))
    assert (finding.severity, finding.rule, finding.phase) == ("error", "object-exists", "apply")
    assert finding.adoption.import_id == ID


def test_an_object_in_the_state_is_no_collision(tmp_path):
    assert verdicts(tmp_path, namespace(), cluster=with_shop(), state=[namespace_entry()]) == []


def test_without_the_state_an_existing_object_is_only_a_warning(tmp_path):
    (finding,) = findings_of(tmp_path, namespace(), cluster=with_shop(), state_unseen=True)
    assert (finding.severity, finding.adoption) == ("warning", None)


def test_a_cluster_that_cannot_tell_causes_nothing(tmp_path):
    text = namespace() + manifest("settings", namespace='"elsewhere"')
    assert verdicts(tmp_path, text, cluster=Cluster(forbidden=True)) == []


def test_import_blocks_count_for_each_of_their_keys(tmp_path):
    text = namespace(name="each.key", meta='for_each = toset(["shop", "mail"])')
    text += f'import {{\nfor_each = toset(["shop"])\nto = {SHOP}[each.key]\nid = each.key\n}}\n'
    cluster = Cluster({"Namespace/shop", "Namespace/mail"})
    assert verdicts(tmp_path, text, cluster=cluster) == [
        ("error", "object-exists", f'{SHOP}["mail"]')
    ]


def test_a_new_name_may_be_that_of_an_object_that_exists(tmp_path):
    world = {"state": [namespace_entry(name="old")], "cluster": with_shop()}
    finding, loss = findings_of(tmp_path, namespace(), **world)
    assert (finding.severity, finding.rule, finding.adoption) == ("error", "object-exists", None)
    assert loss.rule == "destroys-data"
    world["state"] = [namespace_entry(tainted=True)]
    assert [rule for _, rule, _ in verdicts(tmp_path, namespace(), **world)] == ["destroys-data"]


@pytest.mark.parametrize(("owner", "severity"), [(None, "note"), ("Argo CD", "warning")])
def test_kubectl_may_upgrade_a_crd_that_nothing_else_manages(owner, severity, tmp_path):
    cluster = Cluster()
    cluster.object = lambda ref: ExistingObject(owner)
    body = json.dumps(widget_crd())
    text = f'resource "kubectl_manifest" "a" {{\nyaml_body = yamlencode({body})\n}}'
    found = verdicts(tmp_path, text, cluster=cluster)
    assert (severity, "object-exists", "kubectl_manifest.a") in found
