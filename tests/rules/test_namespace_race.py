from tests.builders import (
    findings_of,
    manifest,
    namespace,
    namespace_entry,
    verdicts,
)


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
