import pytest

from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.system import reader
from tfk8s_doctor.system.reader import EncryptedFileError, Reader


def test_a_byte_order_mark_and_crlf_are_dropped(tmp_path):
    (tmp_path / "a").write_bytes(b"\xef\xbb\xbfa = 1\r\n")
    assert Reader().read_text(tmp_path / "a") == "a = 1\n"


@pytest.mark.parametrize(
    ("data", "words", "place"),
    [
        ("a = 1".encode("utf-16"), "UTF-16", (1, 1)),
        ("a = 1".encode("utf-16-be"), "UTF-16", (1, 1)),
        ("a = 1\n# é".encode("latin-1"), "not valid UTF-8", (2, 3)),
        (b"#" * 101, "larger than", (1, 1)),
    ],
)
def test_unreadable_content_names_its_cause(tmp_path, monkeypatch, data, words, place):
    monkeypatch.setattr(reader, "LARGEST_FILE", 100)
    (tmp_path / "a").write_bytes(data)
    with pytest.raises(InputError, match=words) as caught:
        Reader().read_text(tmp_path / "a")
    assert caught.value.span[:3] == (str(tmp_path / "a"), *place)


def test_an_encrypted_file_is_told_apart(tmp_path):
    (tmp_path / "a").write_bytes(b"\0GITCRYPT\0\xff\x01")
    with pytest.raises(EncryptedFileError, match="git-crypt"):
        Reader().read_text(tmp_path / "a")


@pytest.mark.parametrize(("name", "words"), [("no", "No such"), (".", "folder"), ("\0", "name")])
def test_what_is_not_a_file_is_refused(tmp_path, name, words):
    with pytest.raises(InputError, match=words):
        Reader().read_text(tmp_path / name)
