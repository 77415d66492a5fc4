from pathlib import Path

from tfk8s_doctor.hcl.verify import syntax_fault
from tfk8s_doctor.system.reader import Reader

# Valid, and read by our parser, but not by python-hcl2.
BEYOND_HCL2 = b"a = <<\xc3\xa9\nx\n\xc3\xa9\n"


def fault(folder, written, original):
    (folder / "main.tf").write_bytes(original)
    return syntax_fault(Path("new.tf"), written, [folder / "main.tf"], Reader())


def test_sound_text_passes(tmp_path):
    assert fault(tmp_path, b"a = 1\r\n", b"a = 2\n") is None


def test_text_that_we_cannot_parse_is_refused(tmp_path):
    assert "new.tf does not parse" in fault(tmp_path, b"a = [\n", BEYOND_HCL2)


def test_python_hcl2_counts_only_if_it_read_the_original(tmp_path):
    assert "python-hcl2" in fault(tmp_path, BEYOND_HCL2, b"a = 1\n")
    assert fault(tmp_path, BEYOND_HCL2, BEYOND_HCL2) is None
