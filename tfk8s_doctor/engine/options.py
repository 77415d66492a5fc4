"""A run's options: the variables, the state and the clusters to check against."""

from __future__ import annotations

from dataclasses import fields
from typing import Literal

from tfk8s_doctor.config.engine import Engine
from tfk8s_doctor.config.inputs import VariableOption
from tfk8s_doctor.model.fast_dataclass import fast_dataclass


@fast_dataclass
class Options:
    variables: tuple[VariableOption, ...] = ()
    env: str | None = None
    workspace: str | None = None
    state: str | None = None
    plan: str | None = None
    destroy: bool = False
    assume_applied: tuple[str, ...] = ()
    first_apply: bool = False
    since: str | None = None
    live: bool = False
    dry_run: bool = False
    kubeconfig: tuple[str, ...] = ()
    context: tuple[str, ...] = ()
    allow_exec: bool = False
    snapshot: str | None = None
    kubernetes_version: str | None = None
    engine: Engine | None = None
    no_cache: bool = False
    fetch: bool = False
    fetch_charts: bool = False

    def as_typed(self) -> tuple[tuple[str, ...], ...]:
        """Each option that was given, in the words of the command line."""
        typed: list[tuple[str, ...]] = [(f"--{kind}", text) for kind, text in self.variables]
        for name in (field.name for field in fields(self) if field.name != "variables"):
            flag, given = f"--{name.replace('_', '-')}", getattr(self, name)
            for value in given if isinstance(given, tuple) else filter(None, [given]):
                typed.append((flag,) if value is True else (flag, value))
        return tuple(typed)

    def given(self, option: Literal["var", "var-file"]) -> tuple[str, ...]:
        return tuple(text for kind, text in self.variables if kind == option)

    @property
    def names_variables(self) -> bool:
        """Whether the user has said which values to check, so that no others are looked for."""
        return bool(self.plan or self.given("var-file"))

    @property
    def is_of_files_alone(self) -> bool:
        """Whether the result follows from the checked tree, and holds no value that was typed."""
        outside = (self.state, self.plan, self.since, self.fetch, self.fetch_charts)
        return not (any(outside) or self.asks_clusters or self.given("var"))

    @property
    def asks_clusters(self) -> bool:
        return self.live or self.snapshot is not None
