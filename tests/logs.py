"""Logs as Terraform prints them, and `diagnose` run on one."""

import json
import textwrap

from tests.support import run
from tfk8s_doctor.model.address import without_keys


def lines_of(summary, detail="", address=None, place=None):
    """`place` is a file, a line and the block's header; an address alone implies one."""
    if address and not place:
        kind, name = without_keys(address).split(".")[-2:]
        place = ("main.tf", 1, f'resource "{kind}" "{name}"')
    lines = [f"Error: {summary}", ""]
    lines += [f"  with {address},"] if address else []
    if place:
        file, line, header = place
        lines += [f"  on {file} line {line}, in {header}:", f"{line:4}: {header} {{", ""]
    return lines + textwrap.wrap(detail, 76, break_long_words=False, break_on_hyphens=False)


def boxed(*arguments, **options):
    return "".join(["╷\n", *(f"│ {line}\n" for line in lines_of(*arguments, **options)), "╵\n"])


def as_json(errors):
    events = ({"type": "diagnostic", "diagnostic": {"severity": "error", **e}} for e in errors)
    return "".join(f"{json.dumps(event)}\n" for event in events)


def diagnose(folder, log, *arguments, **options):
    return run(folder, "diagnose", *arguments, "--log", "-", stdin=log, **options)


def diagnosis(folder, log, *arguments, **options):
    result = diagnose(folder, log, *arguments, "--format", "json", **options)
    assert result.stdout, result.stderr
    return json.loads(result.stdout)


def possible(document):
    """The rules that may be behind each error that is not explained."""
    errors = document["log"]["unexplained"]
    return [[cause["rule"] for cause in error["possible_causes"]] for error in errors]
