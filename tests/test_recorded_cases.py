"""Offline, `check` must agree with what real Terraform did."""

import json
import re
from pathlib import Path

import pytest

from tests.support import report

CASES = sorted(path.parent for path in (Path(__file__).parent / "cases").glob("*/case.json"))


def without_key(address):
    return address[: address.rindex("[")] if address.endswith("]") else address


def blamed_by_terraform(truth):
    errors = truth.get("errors", [])
    named = [error["address"] for error in errors if not error["address"].startswith("provider[")]
    named += re.findall(r"changes to (\S+), provider", " ".join(e["detail"] for e in errors))
    named += [change.split(" ", 1)[1] for change in truth.get("changes", [])]
    return {without_key(address) for address in named if address}


@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_check_agrees_with_terraform(folder, tmp_path):
    case = json.loads((folder / "case.json").read_text())
    document = report(folder / "config", env={"HOME": str(tmp_path)})
    assert not document["failures"]

    def named(*severities):
        findings = document["findings"]
        return {without_key(f["address"]) for f in findings if f["severity"] in severities}

    if case["truth"]["outcome"] == "works":
        assert not (named("error") if case.get("may_warn") else named("error", "warning"))
        return
    alarms = named("error", "warning") if case.get("may_warn") else named("error")
    if "blame_any" in case:
        assert alarms & set(case["blame_any"])
    else:
        assert alarms
        assert alarms >= blamed_by_terraform(case["truth"])
    assert not named("error") & set(case.get("innocent", []))
    if "applies" in case:
        assert len(document["roots"][0]["stages"]) + 1 <= case["applies"]
