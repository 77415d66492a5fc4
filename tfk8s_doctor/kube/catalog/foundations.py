"""What a new cluster needs before it can run pods: nodes, network, access and add-ons."""

from __future__ import annotations

import re
from fnmatch import translate
from functools import cache
from typing import Literal, TypeAlias

from tfk8s_doctor.kube.catalog.tables import DATA, load_toml

# A "part" belongs to a cluster by its type. "wiring" matters only where it is attached to one.
Role: TypeAlias = Literal["part", "wiring"]
_ROLES: tuple[Role, ...] = ("part", "wiring")


def role_of(name: str, table: Literal["resources", "modules"]) -> Role | None:
    """`name` is a resource type, or else the source of a module or the name of any block."""
    return next((role for role in _ROLES if _pattern(table, role).match(name.lower())), None)


@cache
def _pattern(table: str, role: Role) -> re.Pattern[str]:
    patterns = load_toml((DATA / "foundations.toml").read_text())[table][role]
    return re.compile("|".join(map(translate, patterns)))
