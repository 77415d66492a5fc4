from tests.builders import verdicts

NAMED = 'terraform {\n required_providers {\n kubectl = { source = "alekc/kubectl" }\n }\n}\n'
USER = 'resource "kubectl_manifest" "a" {\n yaml_body = var.text\n}\nvariable "text" {}\n'
CALL = 'variable "text" {}\nmodule "m" {\n source = "./m"\n text = var.text\n}\n'


def test_a_module_inherits_no_source(tmp_path):
    found = verdicts(tmp_path, NAMED + CALL, files={"m/main.tf": USER})
    assert found == [("error", "provider-source-missing", "module.m.kubectl_manifest.a")]
    assert verdicts(tmp_path, CALL, files={"m/main.tf": NAMED + USER}) == []


def test_a_fragment_is_left_alone(tmp_path):
    assert verdicts(tmp_path, USER) == []
