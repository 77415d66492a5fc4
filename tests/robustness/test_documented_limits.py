"""CONTRIBUTING.md gives the figures that the source has."""

import re
from importlib import import_module
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[2]
ROWS = re.findall(
    r"\| ([\d,]+) ?(\w*) \| `([\w.]+)\.(\w+)` \|", (PROJECT / "CONTRIBUTING.md").read_text()
)
UNITS = {"": 1, "s": 1, "KiB": 1024, "MiB": 1024**2}
READING_AND_PLANNING = (
    "system/reader.py",
    "hcl",
    "lang",
    "config",
    "kube/charts",
    "kube/validation",
    "plan",
)
NO_LIMITS = {"hcl.files.MOST_PROCESSES"}


@pytest.mark.parametrize(("figure", "unit", "module", "name"), ROWS)
def test_figure(figure, unit, module, name):
    constant = getattr(import_module(f"tfk8s_doctor.{module}"), name)
    assert constant == int(figure.replace(",", "")) * UNITS[unit]


def test_every_limit_on_the_checked_files_is_listed():
    package = PROJECT / "tfk8s_doctor"
    declared = {
        ".".join((*path.relative_to(package).with_suffix("").parts, name))
        for folder in READING_AND_PLANNING
        for path in (*(package / folder).rglob("*.py"), *package.glob(f"{folder}"))
        if path.is_file()
        for name in re.findall(r"(?m)^((?:LARGEST|LONGEST|MOST|DEEPEST)_\w+) =", path.read_text())
    }
    assert declared - {f"{module}.{name}" for _, _, module, name in ROWS} == NO_LIMITS
