"""A log gives the same errors however it was kept."""

import gzip
import json

import pytest

from tests.logs import as_json, boxed, lines_of
from tfk8s_doctor.config import logs
from tfk8s_doctor.config.logs import errors_in, read_log
from tfk8s_doctor.model.errors import InputError

ADDRESS = 'module.app["a.b"].kubernetes_manifest.web'
SUMMARY = "Dry-run failed for non-structured resource"
DETAIL = 'A dry-run apply was performed for this resource but was unsuccessful: namespaces "shop" not found'  # noqa: E501
BEFORE = "kubernetes_namespace_v1.a: Creating...\n╷\n│ Warning: Deprecated\n│ \n│ Use v1.\n╵\n"
LOG = BEFORE + boxed(SUMMARY, DETAIL, ADDRESS) + "Error: Process completed with exit code 1.\n"
NO_COLOR = "\n".join(lines_of(SUMMARY, DETAIL, ADDRESS))
STAMP = "2025-03-04T10:11:12.1234567Z"


def prefixed(prefix, log=LOG):
    return "".join(f"{prefix}{line}\n" for line in log.splitlines())


KEPT = {
    "plain": LOG,
    "colours": LOG.replace("│ ", "\x1b[31m│\x1b[0m \x1b[0m").replace(": D", ": \x1b[0m\x1b[1mD"),
    "no-color": "\n".join(["", *lines_of(SUMMARY, DETAIL, ADDRESS), "a.b: Creating...", "more"]),
    "no empty lines": "\n".join(filter(None, lines_of(SUMMARY, DETAIL, ADDRESS))),
    "crlf": LOG.replace("\n", "\r\n"),
    "cr": LOG.replace("\n", "\r"),
    "bom": "\ufeff" + boxed(SUMMARY, DETAIL, ADDRESS),
    "github": prefixed(f"{STAMP} "),
    "gh run view": prefixed(f"deploy\tRun terraform apply\t{STAMP} "),
    "github, no-color": prefixed(f"{STAMP} ", NO_COLOR),
    "gitlab": "section_start:1:run\r\x1b[0K" + prefixed("2025-03-04T10:11:12.123456Z 01E "),
    "jenkins": prefixed("[2025-03-04T10:11:12.123Z] "),
    "jenkins, raw": prefixed("\x1b[8mha:////4Bq+x=\x1b[0m10:11:12  "),
    "jenkins, ascii": prefixed("10:11:12  ", LOG.encode("ascii", "replace").decode()),
    "azure": prefixed(f"{STAMP} ##[error]"),
    "buildkite": prefixed("\x1b_bk;t=1741083072123\x07", NO_COLOR),
    "indented": prefixed("       ", NO_COLOR),
    "a wrapper's name": prefixed("[terraform]: ", NO_COLOR),
    "standard output cuts in": LOG.replace("│   on", "Plan: 1 to add.\n\n│   on"),
    "terragrunt key-value": prefixed(f"time={STAMP} level=stderr prefix=web msg=", NO_COLOR),
    "compose": prefixed("deploy-1  | "),
    "terragrunt": prefixed("10:11:12.123 STDERR [apps/web] tofu: ") + prefixed("  "),
    "terragrunt json": json.dumps({"level": "stderr", "working-dir": "web", "msg": LOG}),
    "json": as_json([{"summary": SUMMARY, "detail": DETAIL, "address": ADDRESS}]),
    "twice": LOG + LOG,
    "powershell": LOG.encode().decode("cp437"),
    "read as windows-1252": LOG.encode().decode("cp1252"),
}


@pytest.mark.parametrize("form", KEPT)
def test_however_it_is_kept(form, tmp_path):
    content = KEPT[form]
    (tmp_path / "log").write_bytes(content if isinstance(content, bytes) else content.encode())
    [error] = read_log(str(tmp_path / "log"))
    assert (error.summary, error.text) == (SUMMARY, f"{SUMMARY} {DETAIL}")
    assert str(error.address) == ADDRESS


def test_the_place():
    [error] = errors_in(boxed("Invalid index", place=("../m/a.tf", 12, 'data "x_y" "z"')))
    assert (error.line, error.file, error.file_line) == (2, "../m/a.tf", 12)
    assert (error.address, error.block) == (None, "data.x_y.z")


@pytest.mark.parametrize(
    "detail",
    [
        f'When applying changes to {ADDRESS}, provider "p" produced an unexpected new value',
        f'Provider "p" planned an invalid value for {ADDRESS}.manifest: planned value',
        f"Resource {ADDRESS} has lifecycle.prevent_destroy set",
        f"While attempting to import an existing object to {json.dumps(ADDRESS)}, the provider",
    ],
)
def test_an_address_in_a_sentence(detail):
    assert str(errors_in(boxed("Failed", detail))[0].address) == ADDRESS


def test_a_providers_own_error_line_starts_no_error():
    [error] = errors_in(boxed("Failed to extract value", "Error: unmarshaling", ADDRESS))
    assert error.text == "Failed to extract value Error: unmarshaling"


def test_nor_does_it_without_a_box():
    first = lines_of("Failed to extract value", address=ADDRESS)
    first += ["Error: unmarshaling", "...at attribute:", "object.spec", ""]
    errors = errors_in("\n".join([*first, *lines_of("Other", address=ADDRESS)]))
    assert [error.text for error in errors] == [
        "Failed to extract value unmarshaling ...at attribute: object.spec",
        "Other",
    ]


def test_boxes_that_were_pasted_without_their_corners():
    log = (boxed("One", address=ADDRESS) + boxed("Two")).replace("╷\n", "").replace("╵\n", "")
    assert [error.text for error in errors_in(log)] == ["One", "Two"]


def test_a_paste_that_starts_at_the_word_error():
    log = boxed("One", "Why.", address=ADDRESS).removeprefix("╷\n│ ")
    assert [(error.text, str(error.address)) for error in errors_in(log)] == [("One Why.", ADDRESS)]


def test_the_source_and_its_values_are_not_searched():
    log = 'Error: Bad\n\n  on a.tf line 3:\n   3: a = "is immutable"\n    ├──\n    │ b is 1\n\nWhy.'
    assert errors_in(log)[0].text == "Bad Why."


def test_units_whose_lines_are_mixed():
    one, other = (prefixed(f"[{unit}] terraform: ").splitlines() for unit in ("a", "b"))
    mixed = "\n".join(line for pair in zip(one, other, strict=True) for line in pair)
    whole = f"{SUMMARY} {DETAIL}"
    assert [(e.unit, e.text) for e in errors_in(mixed)] == [("a", whole), ("b", whole)]


def test_a_long_error_keeps_its_end():
    [error] = errors_in(boxed("Invalid", "x" * 50_000 + ": field is immutable"))
    assert error.text.endswith("field is immutable")
    assert len(error.text) == logs.LONGEST_ERROR


@pytest.mark.parametrize(
    "event", ['{"diagnostic": 1}', '{"diagnostic": {"severity": "error"}}', '{"diagnostic": {']
)
def test_an_event_that_is_not_terraforms(event):
    assert errors_in(event) == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", "it is empty"),
        (gzip.compress(LOG.encode()), "it is an archive"),
        (b"\x7fELF\0\0", "it is not text"),
        ("Error: a".encode("utf-16"), "writes UTF-16"),
        (b"x" * 2000, "it is larger than"),
        (b"a\n" * 9, "more than 8 lines"),
        (json.dumps({"msg": "a\n" * 10}).encode(), "more than 8 lines"),
        (b"Error: a\nError: b\nError: c\n", "more than 2 errors"),
    ],
)
def test_what_is_no_log(content, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "LARGEST_LOG", 1999)
    monkeypatch.setattr(logs, "MOST_LINES", 8)
    monkeypatch.setattr(logs, "MOST_ERRORS", 2)
    (tmp_path / "log").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_log(str(tmp_path / "log"))
