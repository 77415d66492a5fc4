from tests.rules.manifests import check, deployment


def test_a_misspelt_field_gets_its_near_name():
    (problem,) = deployment(pod={"node_selector": {"a": "b"}})
    assert (problem.severity, problem.advice) == ("error", "Rename it to nodeSelector.")
    assert problem.path == ("spec", "template", "spec", "node_selector")


def test_a_stray_field_in_a_list_is_only_a_warning():
    (problem,) = deployment({"imagePullPolcy": "Always"})
    assert problem.severity == "warning"
    assert problem.message.endswith("the nearest is imagePullPolicy.")


def test_a_misplaced_field_is_shown_its_place():
    (problem,) = check("apps/v1 Deployment", {"spec": {"containers": []}})
    assert problem.advice == "Move it to spec.template.spec.containers."


def test_a_field_that_may_be_new_is_an_error_only_for_a_stated_release():
    pod = {"whollyNew": {"name": "a"}}
    assert [p.severity for p in deployment(pod=pod)] == ["warning"]
    assert [p.severity for p in deployment(pod=pod, version="1.33")] == ["error"]
