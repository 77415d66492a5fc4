"""A case's folder and its case.json. tests/cases/README.md describes them."""

import json
from pathlib import Path

from tests.recording.json_text import as_text

CASES = Path(__file__).resolve().parents[1] / "cases"

# The runs of `check` that each value of `needs` calls for.
RUNS = {
    "config": ("files",),
    "change": ("since", "snapshot"),
    "cluster": ("snapshot",),
    "plan": ("snapshot",),
    "dry-run": ("live",),
}
# In the order in which they are written.
KEYS = """about needs roots var_file engine env then user controllers destroy precious
may_warn only_warn blame_any innocent applies other_phase
findings findings_with_cluster truth""".split()


class CaseError(Exception):
    """The case itself is at fault, not the product."""


def case_folders():
    return sorted(path.parent for path in CASES.glob("*/case.json"))


class Case:
    def __init__(self, folder):
        self.folder = Path(folder).resolve()
        self.name = self.folder.name
        try:
            self.facts = json.loads((self.folder / "case.json").read_text())
        except (OSError, ValueError) as error:
            raise CaseError(f"case.json cannot be read: {error}") from None
        # A misspelt key would switch a check off without a word.
        if unknown := self.facts.keys() - set(KEYS):
            raise CaseError(f"case.json has keys that nothing reads: {', '.join(sorted(unknown))}")
        if self.facts.get("needs") not in RUNS:
            raise CaseError(f"`needs` must be one of {', '.join(RUNS)}")
        if self.facts.get("destroy") and self.needs != "config":
            raise CaseError("a teardown is replayed from the files alone: set `needs` to config")

    @property
    def needs(self):
        return self.facts["needs"]

    @property
    def runs(self):
        return RUNS[self.needs]

    @property
    def roots(self):
        return self.facts.get("roots", ["."])

    @property
    def engine(self):
        return self.facts.get("engine", "terraform")

    def var_file(self, flag):
        return [f"{flag}={self.facts['var_file']}"] if "var_file" in self.facts else []

    def expected(self, run):
        if run in ("snapshot", "live") and "findings_with_cluster" in self.facts:
            return self.facts["findings_with_cluster"]
        return self.facts.get("findings", [])

    def save(self):
        ordered = {key: self.facts[key] for key in KEYS if key in self.facts}
        (self.folder / "case.json").write_text(as_text(ordered))
