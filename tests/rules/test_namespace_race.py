import pytest

from tests.builders import (
    findings_of,
    manifest,
    namespace,
    namespace_entry,
    release,
    verdicts,
)
from tests.roots import files_of, provider
from tests.support import found, report, write


def test_the_cure_for_a_race_is_given_where_the_two_modules_meet(tmp_path):
    files = {"base/main.tf": namespace(), "app/main.tf": manifest("settings", namespace='"shop"')}
    text = 'module "base" {\nsource = "./base"\n}\nmodule "app" {\nsource = "./app"\n@\n}\n'
    (finding,) = findings_of(tmp_path, text.replace("@", ""), files=files)
    assert (finding.severity, finding.rule) == ("warning", "namespace-race")
    assert finding.replacement == "depends_on = [module.base]"
    assert verdicts(tmp_path, text.replace("@", finding.replacement), files=files) == []


def test_there_is_no_race_for_a_namespace_that_is_applied(tmp_path):
    text = namespace() + manifest("settings", namespace='"shop"')
    assert verdicts(tmp_path, text, state=[namespace_entry()]) == []


def test_a_release_that_waits_may_find_its_namespace_made_by_another_root(tmp_path):
    helm = 'provider "helm" {\nkubernetes = {\n%s\n}\n}\n'
    helm %= 'config_path = "~/.kube/config"\nconfig_context = "prod"'
    release = 'resource "helm_release" "web" {\nname = "web"\nchart = "oci://a/b"\n'
    release += 'namespace = "shop"\ncreate_namespace = true\n'
    release += "depends_on = [kubernetes_manifest.settings]\n}\n"
    web = provider() + helm + release + manifest("settings", namespace='"shop"')
    write(tmp_path, files_of({"web": web, "base": namespace()}))
    race = ("namespace-race", "kubernetes_manifest.settings")
    assert found(report(tmp_path, "web")) == [("error", *race)]
    assert found(report(tmp_path)) == [("warning", *race)]


MAKES = 'namespace = "shop"\ncreate_namespace = true\n'
WAITS = "depends_on = [kubernetes_manifest.settings]"
SWITCH = 'variable "on" {}\n'
OFF_OR_ON = "count = var.on ? 1 : 0"


def race(folder, text, **world):
    findings = findings_of(folder, text, **world)
    (finding,) = (one for one in findings if one.rule == "namespace-race")
    return finding


def in_shop(kind="ConfigMap", version="v1", **more):
    return manifest("settings", kind, version, namespace='"shop"', **more)


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        (in_shop() + namespace(meta=WAITS), None),
        (in_shop() + release(rest=MAKES + WAITS), None),
        (in_shop(meta=OFF_OR_ON) + namespace(meta=WAITS), "var.on"),
        (in_shop() + namespace(meta=f"{WAITS}\n{OFF_OR_ON}"), "var.on"),
        (in_shop() + release(rest=MAKES.replace("true", "var.on") + WAITS), "create_namespace"),
    ],
)
def test_a_namespace_that_waits_is_an_error_only_without_doubt(tmp_path, text, doubt):
    finding = race(tmp_path, SWITCH + text)
    assert finding.severity == ("warning" if doubt else "error")
    assert [doubt in one for one in finding.doubts] == [True] * bool(doubt)


@pytest.mark.parametrize("kind", ["Secret", "ConfigMap", "ServiceAccount", "PersistentVolumeClaim"])
@pytest.mark.parametrize("rest", ["", WAITS])
def test_what_pods_may_need_is_not_told_to_wait_for_their_release(tmp_path, kind, rest):
    finding = race(tmp_path, in_shop(kind) + release(rest=MAKES + rest))
    assert (finding.edits, finding.replacement, finding.apply_first) == ((), None, ())
    assert finding.advice.startswith("Create the namespace with a resource of its own")


def test_what_no_pod_needs_may_wait_for_a_release(tmp_path):
    finding = race(tmp_path, in_shop("Ingress", "networking.k8s.io/v1") + release(rest=MAKES))
    assert finding.edits and finding.replacement == "depends_on = [helm_release.app]"


@pytest.mark.parametrize(
    "pods",
    [
        release(rest="namespace = kubernetes_namespace_v1.shop.id"),
        'module "far" {\nsource = "a/b/c"\n}\n',
    ],
)
def test_a_secret_is_not_told_to_wait_for_a_module_with_pods(tmp_path, pods):
    text = in_shop("Secret") + 'module "base" {\nsource = "./base"\n}\n'
    finding = race(tmp_path, text, files={"base/main.tf": namespace() + pods})
    assert (finding.edits, finding.replacement) == ((), None)
    assert "Do not wait for all of module.base" in finding.advice
