"""The Python names that releases have offered."""

from importlib import import_module

import pytest

OFFERED = {
    "": "__version__",
    ".cli.main": "main",
    ".hcl.parse": "parse_expression parse_file parse_json_file parse_json_variables parse_template",
    ".kube.builtin": "DEFAULT_VERSION added_in is_builtin_group removed_in replacement",
    ".kube.catalog": "Catalog ModuleEntry ModuleOutput",
    ".kube.charts": "LocalChart MissingDependency SetValue read_chart release_values",
    ".kube.contents": "Problem field_problems path_text scope_problems shape_problems",
    ".kube.live": "ClusterUnreachable LiveCluster NotContacted",
    ".lang.convert": "convert elements make_list make_map make_set to_text type_name unify"
    " unmarked",
    ".lang.functions": "CallSite call",
}


@pytest.mark.parametrize("module", OFFERED)
def test_they_are_still_there(module):
    loaded = import_module(f"tfk8s_doctor{module}")
    assert [name for name in OFFERED[module].split() if not hasattr(loaded, name)] == []
