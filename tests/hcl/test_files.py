import os
import sys

import pytest

from tfk8s_doctor.hcl import files, source
from tfk8s_doctor.hcl.files import parse_paths
from tfk8s_doctor.hcl.source import EncryptedFileError, read_text
from tfk8s_doctor.hcl.walk import height
from tfk8s_doctor.model.errors import InputError

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux parses in parallel")


def test_a_byte_order_mark_and_crlf_are_dropped(tmp_path):
    (tmp_path / "a").write_bytes(b"\xef\xbb\xbfa = 1\r\n")
    assert read_text(tmp_path / "a") == "a = 1\n"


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
    monkeypatch.setattr(source, "LARGEST_FILE", 100)
    (tmp_path / "a").write_bytes(data)
    with pytest.raises(InputError, match=words) as caught:
        read_text(tmp_path / "a", "shown.tf")
    assert caught.value.span[:3] == ("shown.tf", *place)


def test_an_encrypted_file_is_told_apart(tmp_path):
    (tmp_path / "a").write_bytes(b"\0GITCRYPT\0\xff\x01")
    with pytest.raises(EncryptedFileError, match="git-crypt"):
        read_text(tmp_path / "a")


@pytest.mark.parametrize(("name", "words"), [("no", "No such"), (".", "folder"), ("\0", "name")])
def test_what_is_not_a_file_is_refused(tmp_path, name, words):
    with pytest.raises(InputError, match=words):
        read_text(tmp_path / name, "shown")


@pytest.fixture
def paths(tmp_path, monkeypatch):
    texts = {"a.tf": "a = 1\n" + "#\n" * 9000, "b.tf.json": '{"b": 2}', "c.tofu": "c = ["}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    return ["./a.tf", "b.tf.json", "c.tofu", "missing.tf"]


@pytest.fixture
def parsed_here(monkeypatch):
    """Makes any input large enough for two processes, and lists what this one parses."""
    seen, parse = [], files._parse_path
    monkeypatch.setattr(files, "BYTES_PER_PROCESS", 1)
    monkeypatch.setattr(files, "_usable_cores", lambda: 2)
    monkeypatch.setattr(
        files, "_parse_path", lambda path, cached: seen.append(path) or parse(path, cached)
    )
    return seen


def test_a_broken_file_does_not_hide_the_others(paths):
    parsed = parse_paths(paths, cached=False)
    assert list(parsed) == paths
    assert parsed["./a.tf"].body.expression("a").span.path == "./a.tf"
    assert parsed["b.tf.json"].body.expression("b").value == 2
    assert [parsed[path].span.path for path in paths[2:]] == paths[2:]


@on_linux
def test_parallel_and_serial_results_are_the_same(paths, parsed_here):
    together = parse_paths(paths, cached=False)
    assert parsed_here == ["./a.tf"]
    assert repr(together) == repr({path: parse_paths([path], cached=False)[path] for path in paths})


@on_linux
def test_a_tree_too_tall_to_send_is_parsed_here(paths, parsed_here, tmp_path, capfd):
    (tmp_path / "tall.tf").write_text("v = " + "!" * 1900 + "a")
    assert (
        height(parse_paths([*paths, "tall.tf"], cached=False)["tall.tf"].body.expression("v"))
        == 1901
    )
    assert capfd.readouterr().err == ""


@on_linux
def test_files_are_parsed_here_when_no_process_can_start(paths, parsed_here, monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    assert list(parse_paths(paths, cached=False)) == parsed_here == paths
