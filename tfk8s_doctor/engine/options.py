"""What a run is told of the world."""

from __future__ import annotations

from tfk8s_doctor.config.engine import Engine
from tfk8s_doctor.config.inputs import VariableOption
from tfk8s_doctor.model.frozen import frozen


@frozen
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
    fetch_charts: bool = False

    @property
    def names_variables(self) -> bool:
        """Whether the user has said which values to check, so that no others are looked for."""
        return bool(self.plan) or any(option.kind == "var-file" for option in self.variables)

    @property
    def asks_clusters(self) -> bool:
        return self.live or self.snapshot is not None
