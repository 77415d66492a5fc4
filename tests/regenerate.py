"""The files that are made from the product. `python -m tests.regenerate` brings them up to date.

In the pages with examples, a `console` block that opens with `$ tfk8s-doctor ...` holds the
output of that command, and a block under `<!-- copy of PATH -->` holds that file.
"""

import re
import shlex
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.error_page import error_page
from tests.settings_schema import SCHEMA_FILE, settings_schema
from tests.support import run

PROJECT = Path(__file__).resolve().parents[1]
FIXTURES = sorted(path.parent.name for path in PROJECT.glob("fixtures/*/main.tf"))
WITH_EXAMPLES = ("README.md", "docs/adopting.md", "docs/cli.md")
STALE = "out of date: run `python -m tests.regenerate`, and read the diff"

_SESSION = re.compile(r"^(```console\n\$ tfk8s-doctor (.*)\n)(?s:.*?)^```$", re.MULTILINE)
_COPY = re.compile(r"^(<!-- copy of (\S+) -->\n```\w*\n)(?s:.*?)^```$", re.MULTILINE)


def read(name):
    return (PROJECT / name).read_text(encoding="utf-8")


def output_of(*arguments):
    with TemporaryDirectory() as cache:
        output = run(PROJECT, *arguments, env={"TFK8S_DOCTOR_CACHE_DIR": cache}).output
    return output.replace("Usage: cli ", "Usage: tfk8s-doctor ")  # the runner's name for it


def fixture_output(name):
    return run(PROJECT / "fixtures" / name, "check", "--no-cache").output


def with_fresh_examples(text):
    text = _SESSION.sub(lambda block: f"{block[1]}{output_of(*shlex.split(block[2]))}```", text)
    return _COPY.sub(lambda block: f"{block[1]}{read(block[2])}```", text)


def main():
    wanted = {f"fixtures/{name}/output.txt": fixture_output(name) for name in FIXTURES}
    wanted |= {name: with_fresh_examples(read(name)) for name in WITH_EXAMPLES}
    wanted["docs/errors.md"] = error_page()
    wanted[SCHEMA_FILE] = settings_schema()
    for name, text in wanted.items():
        path = PROJECT / name
        if not path.exists() or read(name) != text:
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, encoding="utf-8")
            print("wrote", name)


if __name__ == "__main__":
    main()
