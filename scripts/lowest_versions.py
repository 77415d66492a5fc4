"""Prints pip constraints that pin each dependency to its lower bound."""

import re
import sys
import tomllib
from pathlib import Path

settings = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())
always = settings["tool"]["hatch"]["metadata"]["hooks"]["custom"]["always"]
for requirement in [*always, *settings["project"]["optional-dependencies"]["cel"]]:
    bound = re.match(r"([\w.-]+).*?>=([\w.]+)", requirement)
    if bound is None:
        sys.exit(f"error: {requirement} has no lower bound")
    print(f"{bound[1]}=={bound[2]}")
