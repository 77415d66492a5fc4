"""Which state a root is checked against."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from tfk8s_doctor.config.remote_state import StateUnavailable, pull_state
from tfk8s_doctor.config.root import TERRAGRUNT, Root
from tfk8s_doctor.config.saved_plan import SavedPlan
from tfk8s_doctor.config.state import (
    LARGEST_STATE,
    EncryptedStateError,
    State,
    StateOfPlan,
    local_state_path,
    parse_state,
    read_limited,
)
from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.inventory.objects.blocks import holds_objects
from tfk8s_doctor.model.findings import Unchecked
from tfk8s_doctor.system.reader import Reader

_OF_PLAN = "the state from before the saved plan (--plan would check the plan itself)"


class States:
    def __init__(
        self,
        options: Options,
        environment: Mapping[str, str],
        saved: SavedPlan | None,
        reader: Reader,
    ) -> None:
        self._saved = saved
        self._options = options
        self._environment = environment
        self._pulled: dict[tuple[Path, str | None], State] = {}
        self._given_state = _read_state(options.state, reader) if options.state else None

    def of(self, root: Root, unchecked: list[Unchecked]) -> tuple[State | None, str]:
        """The state, or None if we have not seen one, and the words for it."""
        if self._saved:
            failed = ", which Terraform could not finish" if self._saved.failed else ""
            return self._saved.state, f"the state and the values of the saved plan{failed}"
        if self._options.first_apply:
            return {}, "a first apply"
        if self._given_state is not None and root.is_root:
            if isinstance(self._given_state, StateOfPlan):
                return self._given_state, _OF_PLAN
            return self._given_state, "the state that was given"
        if root.is_root and (path := local_state_path(root)):
            try:
                return _read_state(os.path.relpath(path), root.reader, path), "the local state"
            except EncryptedStateError as error:
                unchecked.append(Unchecked("the state", error.message, self._options.live))
                return None, "an encrypted state that we have not seen"
        if root.backend is None:
            return None, "an empty state"
        wanted = self._options.live and holds_objects(root.tree)
        if wanted and root.backend == TERRAGRUNT:
            reason = "Terragrunt is not run; pipe `terragrunt state pull` to `--state -`"
            unchecked.append(Unchecked("the state", reason, True))
        elif wanted:
            try:
                if (key := (root.directory, root.workspace)) not in self._pulled:
                    allowed = self._options.allow_exec
                    self._pulled[key] = pull_state(root, self._environment, allow_exec=allowed)
                return self._pulled[key], "the remote state"
            except StateUnavailable as error:
                unchecked.append(Unchecked("the state", f"it could not be pulled: {error}", True))
        return None, "a remote state that we have not seen"


def _read_state(name: str, reader: Reader, path: Path | None = None) -> State:
    if name == "-" and path is None:
        return parse_state(sys.stdin.buffer.read(LARGEST_STATE + 1), "standard input")
    return parse_state(read_limited(path or Path(name), name, "state", reader), name)
