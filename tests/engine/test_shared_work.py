import json
from unittest.mock import Mock

import pytest

from benchmarks import shapes
from tests.builders import manifest, widget, widget_crd
from tests.support import PROVIDER, report, run, write
from tfk8s_doctor.analysis import clean_cache as passed
from tfk8s_doctor.analysis import validation
from tfk8s_doctor.kube.validation.validate import validate
from tfk8s_doctor.lang.codecs import yaml_reader
from tfk8s_doctor.lang.traversal import dig


def config_map(label, data):
    return manifest(label, name=f'"{label}"', rest=f"data = {{ a = {data} }}")


@pytest.fixture
def validated(tmp_path, monkeypatch):
    """Checks a root, and gives its rules and the names of the objects that were validated."""
    monkeypatch.setattr(passed, "FEWEST_OBJECTS", 1)
    monkeypatch.setenv("TFK8S_DOCTOR_CACHE_DIR", str(tmp_path / "cache"))

    def check(text, *options):
        def counting(body, *given):
            names.append(dig(body, "metadata", "name").text)
            return validate(body, *given)

        names = []
        monkeypatch.setattr(validation, "validate", counting)
        document = report(write(tmp_path / "root", {"main.tf": PROVIDER + text}), *options)
        return [finding["rule"] for finding in document["findings"]], names

    return check


def test_only_what_has_changed_or_has_failed_is_validated_again(validated):
    same = config_map("good", '"x"') + manifest("bad", name='"BAD"')
    assert validated(same + config_map("c", 1)) == (["object-invalid"], ["good", "BAD", "c"])
    assert validated(same + config_map("c", 2)) == (["object-invalid"], ["BAD", "c"])
    assert validated(same, "--no-cache") == (["object-invalid"], ["good", "BAD"])


def test_a_secret_is_not_remembered(validated):
    text = config_map("a", 'sensitive("x")') + manifest("b", "Secret", name='"b"')
    assert validated(text) == validated(text) == ([], ["a", "b"])


def test_an_object_is_validated_again_when_its_schema_changes(validated):
    def rules(most):
        crd = widget_crd()
        schema = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
        schema["properties"]["spec"]["properties"]["size"]["maxLength"] = most
        text = f'resource "kubernetes_manifest" "crd" {{\nmanifest = {json.dumps(crd)}\n}}\n'
        return validated(text + widget(rest='spec = { size = "large" }'))[0]

    assert "object-invalid" not in rules(5)
    assert "object-invalid" in rules(4)


def test_roots_and_stages_decode_and_validate_a_shared_file_once(tmp_path, monkeypatch):
    monkeypatch.setattr(yaml_reader, "read", read := Mock(wraps=yaml_reader.read))
    monkeypatch.setattr(validation, "validate", asked := Mock(wraps=validate))
    shapes.write("shared-crd", 3, tmp_path)
    (tmp_path / "operator/crd.yaml").write_text(shapes.stages(0)["crd.yaml"])
    assert run(tmp_path, "check").stdout.count("error[crd-created-in-same-plan]") == 3
    kinds = [call.args[1].kind for call in asked.call_args_list]
    assert read.call_count == kinds.count("CustomResourceDefinition") == 1
