"""One manifest under inspection, and the problems found in it so far."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from tfk8s_doctor.kube.contents.computed import ComputedFields
from tfk8s_doctor.kube.contents.problem import Problem, path_text
from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.lang.values import Map, Seq, Value, ValuePath

INCONSISTENT = "Provider produced inconsistent result after apply"
_SECRET_FIELDS = ("data", "stringData")


@dataclass
class Inspection:
    manifest: Map
    gvk: GroupVersionKind
    computed: ComputedFields
    builtin: bool
    _found: list[Problem] = field(default_factory=list)
    # Positions in `_found` of the problems for which computed_fields is the way out.
    _to_compute: list[int] = field(default_factory=list)

    def add(self, problem: Problem) -> None:
        self._found.append(problem)

    def mismatch(
        self, path: ValuePath, value: Value, fault: str, says: str, advice: str, fix: str | None
    ) -> None:
        message = f"{path_text(path)} {fault}."
        self.add(
            Problem("schema-mismatch", "error", "plan", path, value, message, says, advice, fix)
        )

    def refused(self, path: ValuePath, value: Value, fault: str, says: str, advice: str) -> None:
        """The provider takes it, but the server cannot decode it."""
        message = f"{path_text(path)} {fault}."
        self.add(Problem("schema-mismatch", "error", "apply", path, value, message, says, advice))

    def rewritten(
        self,
        path: ValuePath,
        value: Value,
        fault: str,
        advice: str,
        fix: str | None = None,
        *,
        compute: bool = False,
        certain: bool = True,
    ) -> None:
        """The object comes back otherwise than planned, which computed_fields may allow."""
        if self.computed.covers(path):
            return
        if not self.computed.certain:
            advice += " This is no problem if computed_fields, which we cannot read, lists it."
        elif compute:
            self._to_compute.append(len(self._found))
        self.add(
            Problem(
                "value-rewritten",
                "error" if certain and self.computed.certain else "warning",
                "apply",
                path,
                value,
                f"{path_text(path)} {fault}.",
                INCONSISTENT,
                advice,
                fix,
            )
        )

    def unsettled(self, path: ValuePath, value: Value, fault: str, advice: str) -> None:
        message = f"{path_text(path)} {fault}, so every plan shows a change."
        says = "will be updated in-place"
        self.add(Problem("value-rewritten", "warning", "apply", path, value, message, says, advice))

    def at(self, *path: str | int) -> Value | None:
        value: Value | None = self.manifest
        for step in path:
            value = _step(value, step)
        return value

    def is_secret(self, path: ValuePath) -> bool:
        if self.gvk.kind == "Secret" and path[:1] and path[0] in _SECRET_FIELDS:
            return True
        along = (self.at(*path[:length]) for length in range(len(path) + 1))
        return any(value is not None and value.sensitive for value in along)

    def problems(self) -> list[Problem]:
        """Those that need computed_fields all give the one line that covers them all."""
        found = list(self._found)
        if self._to_compute:
            line = self.computed.line_with(found[position].path for position in self._to_compute)
            for position in self._to_compute:
                found[position] = replace(found[position], replacement=line)
        return found


def _step(value: Value | None, step: str | int) -> Value | None:
    if isinstance(value, Map) and isinstance(step, str):
        return value.entries.get(step)
    if isinstance(value, Seq) and isinstance(step, int) and step < len(value.items):
        return value.items[step]
    return None
