"""`--since` on real commits: python -m benchmarks.commits FOLDER [COMMITS_EACH [SEED]]

From each checkout in FOLDER it draws commits that change or delete a file with a Kubernetes or Helm
resource, and prints each error and warning that the commit's parent does not have.
"""

from __future__ import annotations

import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

Findings = list[dict[str, Any]]
NEWEST_COMMITS = 400
_RESOURCE = re.compile(r'resource "(kubernetes|kubectl|helm)_')


def git(checkout: Path, *words: str) -> str:
    command = ["git", "-C", str(checkout), *words]
    return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout


def drawn(checkout: Path, seed: int) -> Iterator[str]:
    edits = ("--no-merges", "--min-parents=1", "--diff-filter=MDR", f"-{NEWEST_COMMITS}")
    commits = git(checkout, "log", "--format=%H", *edits, "--", "*.tf").split()
    random.Random(seed).shuffle(commits)
    for commit in commits:
        whole = git(
            checkout, "show", "--format=", "--diff-filter=MDR", "-U9999", commit, "--", "*.tf"
        )
        if _RESOURCE.search(whole):
            yield commit


def findings_at(clone: Path, commit: str, since: str, files: list[str]) -> Findings | None:
    """Of the roots that use these files."""
    git(clone, "checkout", "--force", "--quiet", commit)
    options = ["--since", since, "--format", "json", "--", *files]
    command = [sys.executable, "-m", "tfk8s_doctor", "hook", *options]
    done = subprocess.run(command, cwd=clone, capture_output=True, text=True)
    if not done.stdout or "a fault in tfk8s-doctor" in done.stdout:
        print(f"no report {clone.name} {commit}: {done.stderr.strip()[-200:]}")
    return json.loads(done.stdout)["findings"] if done.stdout else None


def new_findings(clone: Path, commit: str) -> Findings | None:
    def key(finding: dict[str, Any]) -> tuple[str, ...]:
        return tuple(finding[name] for name in ("root", "rule", "severity", "address"))

    files = git(clone, "diff", "--name-only", "--no-renames", f"{commit}~", commit).splitlines()
    if (found := findings_at(clone, commit, "HEAD~", files)) is None:
        return None
    loud = [one for one in found if one["severity"] != "note"]
    known = set(map(key, findings_at(clone, f"{commit}~", "HEAD", files) or ())) if loud else set()
    return [finding for finding in loud if key(finding) not in known]


def main(top: Path, each: int = 4, seed: int = 1) -> None:
    total: Counter[str] = Counter()
    for checkout in sorted(path for path in top.resolve().iterdir() if path.is_dir()):
        if not git(checkout, "ls-files", "*.tf"):
            continue
        with tempfile.TemporaryDirectory() as name:
            clone = Path(name, checkout.name)
            git(top, "clone", "--shared", "--no-checkout", str(checkout), str(clone))
            for commit in islice(drawn(checkout, seed), each):
                found = new_findings(clone, commit)
                total["commits" if found is not None else "commits without a report"] += 1
                for one in found or ():
                    total[f"{one['severity']} {one['rule']}"] += 1
                    place = f"{checkout.name} {commit[:10]} {one['root']} {one['address']}"
                    print(f"{one['severity']} {one['rule']} {place}: {one['message']}", flush=True)
    print(*(f"{number} {what}" for what, number in sorted(total.items())), sep="\n")


if __name__ == "__main__":
    if not 2 <= len(sys.argv) <= 4:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
