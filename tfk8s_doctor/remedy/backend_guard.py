"""Detects that `init` was last run for another environment than the remedy's."""

from __future__ import annotations

import re
from collections.abc import Iterable

from tfk8s_doctor.config.root import TERRAGRUNT, Root
from tfk8s_doctor.config.state import initialised_backend
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.state_locations import is_left_to_init, locating_settings

CONFIRMATION = "TFK8S_ENVIRONMENT"


@fast_dataclass
class BackendGuard:
    """It looks at the words of the state's location, and of the workspace's name."""

    environment: str
    settings: tuple[str, ...]  # those of the backend that say where the state is
    needed: str | None  # the environment's words, where only `init` says whose state it is
    forbidden: tuple[str, ...]  # the other environments' words

    def is_set_up_for_another(self, root: Root) -> bool:
        recorded = initialised_backend(root)
        places = (recorded.settings.get(name) for name in self.settings) if recorded else ()
        seen = _words(" ".join(p for p in (root.workspace, *places) if isinstance(p, str)))
        return any(f" {words} " in f" {seen} " for words in self.forbidden)


def guard_for(
    plan: Plan, environment: str, others: Iterable[str], workspace: str | None
) -> BackendGuard | None:
    is_open = is_left_to_init(plan)
    if plan.root.backend == TERRAGRUNT or (workspace and not is_open):
        return None
    own = _words(environment)
    # "prod" is no sign of another environment where this one is "pre-prod".
    forbidden = [words for words in map(_words, others) if words and f" {words} " not in f" {own} "]
    needed = own if is_open and not workspace else None
    settings = locating_settings(plan.root.tree.module)
    return BackendGuard(environment, settings, needed, tuple(forbidden))


def _words(name: str) -> str:
    return " ".join(re.findall("[a-z0-9]+", name.lower()))
