from unittest.mock import Mock

from benchmarks import shapes
from tests.support import run
from tfk8s_doctor.inventory import validation
from tfk8s_doctor.lang.codecs import yaml_reader


def test_roots_and_stages_decode_and_validate_a_shared_file_once(tmp_path, monkeypatch):
    monkeypatch.setattr(yaml_reader, "read", read := Mock(wraps=yaml_reader.read))
    monkeypatch.setattr(validation, "validate", validate := Mock(wraps=validation.validate))
    shapes.write("shared-crd", 3, tmp_path)
    (tmp_path / "operator/crd.yaml").write_text(shapes.stages(0)["crd.yaml"])
    assert run(tmp_path, "check").stdout.count("error[crd-created-in-same-plan]") == 3
    kinds = [call.args[1].kind for call in validate.call_args_list]
    assert read.call_count == kinds.count("CustomResourceDefinition") == 1
