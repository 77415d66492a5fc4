"""One manifest under inspection, and the faults found in it so far."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import field, replace

from tfk8s_doctor.kube.contents.computed import ComputedFields
from tfk8s_doctor.kube.contents.expected import Expected
from tfk8s_doctor.kube.contents.fault import Cure, Fault, FaultKind, path_text
from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.lang.secrecy import is_secret_at
from tfk8s_doctor.lang.values import Map, Seq, Value, ValuePath
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.fast_dataclass import fast_dataclass


@fast_dataclass(frozen=False)
class Inspection:
    manifest: Map
    gvk: GroupVersionKind
    computed: ComputedFields
    builtin: bool
    root: Expected | None = None
    _found: list[Fault] = field(default_factory=list)
    # Positions in `_found` of the faults for which computed_fields is the way out.
    _to_compute: list[int] = field(default_factory=list)

    def add(
        self,
        kind: FaultKind,
        path: ValuePath,
        value: Value,
        fault: str,
        advice: str,
        fix: str | None = None,
        doubt: str | None = None,
        cure: Cure | None = None,
    ) -> None:
        """`fault` completes a sentence that starts with the path."""
        message = f"{path_text(path)} {fault}."
        self._found.append(Fault(kind, path, value, message, advice, fix, doubt, cure))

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
        cure: Cure | None = None,
    ) -> None:
        """The object comes back otherwise than planned, which computed_fields may allow."""
        if self.computed.covers(path):
            return
        doubt = None if certain else "it may be null or empty"
        if not self.computed.certain:
            doubt = "computed_fields, which we cannot read, may list it"
        elif compute:
            self._to_compute.append(len(self._found))
        self.add("rewritten", path, value, fault, advice, fix, doubt, cure)

    def unsettled(
        self, path: ValuePath, value: Value, fault: str, advice: str, cure: Cure | None = None
    ) -> None:
        fault = f"{fault}, so every plan shows a change"
        self.add("never-settles", path, value, fault, advice, cure=cure)

    def at(self, *path: str | int) -> Value | None:
        value: Value | None = self.manifest
        for step in path:
            value = _step(value, step)
        return value

    def collections_above(self, path: ValuePath) -> Iterator[tuple[ValuePath, Expected]]:
        """The lists and maps of the schema that hold a field, outermost first."""
        start = int(path[0] == "metadata")
        expected = Expected.metadata() if start else self.root
        for depth in range(start, len(path)):
            assert expected is not None
            if expected.form == "object":
                expected = expected.field(str(path[depth]))
            else:
                yield path[:depth], expected
                expected = expected.element

    def is_secret(self, path: ValuePath) -> bool:
        return is_secret_at(self.manifest, path)

    def faults(self) -> list[Fault]:
        """Those that need computed_fields all give the one line that covers them all."""
        found = list(self._found)
        if self._to_compute:
            entries = self.computed.entries_with(found[at].path for at in self._to_compute)
            line = f"computed_fields = [{', '.join(map(quote, entries))}]"
            for at in self._to_compute:
                cure = (found[at].cure or Cure())._replace(computed_fields=entries)
                found[at] = replace(found[at], replacement=line, cure=cure)
        return found


def _step(value: Value | None, step: str | int) -> Value | None:
    if isinstance(value, Map) and isinstance(step, str):
        return value.entries.get(step)
    if isinstance(value, Seq) and isinstance(step, int) and step < len(value.items):
        return value.items[step]
    return None
