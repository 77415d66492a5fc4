from tests.builders import (
    findings_of,
    manifest,
    namespace,
    namespace_entry,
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
