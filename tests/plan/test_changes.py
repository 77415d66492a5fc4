import pytest

from tests.builders import inventory_of, namespace_entry, plan_of, state_entry
from tfk8s_doctor.lang.values import to_python

OLD = {"name": "first", "namespace": "default", "annotations": {"a": "1", "b": "1"}}
STATE = [state_entry("kubernetes_config_map_v1.a", {"metadata": [OLD], "data": {"k": "v"}})]
NAME, ANNOTATIONS = ("metadata", 0, "name"), ("metadata", 0, "annotations")


def change_of(folder, name="first", a="1", b="1", ignored="[]"):
    text = f"""
resource "kubernetes_config_map_v1" "a" {{
  metadata {{
    name        = "{name}"
    namespace   = "default"
    annotations = {{ a = "{a}", b = "{b}" }}
  }}
  data = {{ k = "v" }}
  lifecycle {{ ignore_changes = {ignored} }}
}}
"""
    (resource,) = plan_of(folder, text, state=STATE).instances(bool)
    return resource.change


@pytest.mark.parametrize(
    ("given", "action", "paths"),
    [
        ({}, "no-op", []),
        ({"a": "2"}, "update", [(*ANNOTATIONS, "a")]),
        ({"name": "second", "a": "2"}, "replace", [NAME, (*ANNOTATIONS, "a")]),
        ({"a": "2", "ignored": "[metadata[0].annotations]"}, "no-op", []),
        ({"name": "second", "ignored": "[metadata[0].annotations]"}, "replace", [NAME]),
        ({"name": "second", "ignored": "[metadata[0].name]"}, "no-op", []),
        ({"name": "second", "ignored": "all"}, "no-op", []),
        (
            {"a": "2", "b": "2", "ignored": '[metadata[0].annotations["a"]]'},
            "update",
            [(*ANNOTATIONS, "b")],
        ),
    ],
)
def test_action_and_paths(tmp_path, given, action, paths):
    change = change_of(tmp_path, **given)
    assert (change.action, list(change.paths)) == (action, paths)
    assert change.replace_paths == ((NAME,) if action == "replace" else ())


def test_an_ignored_value_stays_as_it_was(tmp_path):
    change = change_of(tmp_path, a="2", b="2", ignored='[metadata[0].annotations["a"]]')
    assert to_python(change.before("metadata", "annotations")) == {"a": "1", "b": "1"}
    assert to_python(change.after("metadata", "annotations")) == {"a": "1", "b": "2"}


@pytest.mark.parametrize(
    ("text", "action"),
    [
        ("", "delete"),
        (
            "removed {\nfrom = kubernetes_namespace_v1.shop\nlifecycle { destroy = false }\n}",
            "forget",
        ),
    ],
)
def test_an_object_that_only_the_state_has(tmp_path, text, action):
    (old,) = inventory_of(tmp_path, text, state=[namespace_entry()]).prior_objects
    assert (old.removal.action, old.is_deleted) == (action, action == "delete")
    assert old.config.name.text == "shop"
