import os
import sys

import pytest

from tfk8s_doctor.hcl import files
from tfk8s_doctor.hcl.files import parse_paths
from tfk8s_doctor.hcl.walk import height
from tfk8s_doctor.system import workers
from tfk8s_doctor.system.reader import Reader

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux parses in parallel")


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
    monkeypatch.setattr(workers, "usable_cores", lambda: 2)
    monkeypatch.setattr(
        files, "_parse_path", lambda path, *rest: seen.append(path) or parse(path, *rest)
    )
    return seen


def test_a_broken_file_does_not_hide_the_others(paths):
    parsed = parse_paths(paths, Reader(), None)
    assert list(parsed) == paths
    assert parsed["./a.tf"].body.expression("a").span.path == "./a.tf"
    assert parsed["b.tf.json"].body.expression("b").value == 2
    assert [parsed[path].span.path for path in paths[2:]] == paths[2:]


@on_linux
def test_parallel_and_serial_results_are_the_same(paths, parsed_here):
    together = parse_paths(paths, Reader(), None)
    assert parsed_here == ["./a.tf"]
    assert repr(together) == repr(
        {path: parse_paths([path], Reader(), None)[path] for path in paths}
    )


@on_linux
def test_a_tree_too_tall_to_send_is_parsed_here(paths, parsed_here, tmp_path, capfd):
    (tmp_path / "tall.tf").write_text("v = " + "!" * 1900 + "a")
    assert (
        height(parse_paths([*paths, "tall.tf"], Reader(), None)["tall.tf"].body.expression("v"))
        == 1901
    )
    assert capfd.readouterr().err == ""


@on_linux
def test_files_are_parsed_here_when_no_process_can_start(paths, parsed_here, monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    assert list(parse_paths(paths, Reader(), None)) == parsed_here == paths
