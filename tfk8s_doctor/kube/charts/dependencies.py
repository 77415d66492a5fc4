"""Which subcharts a release installs, and the values that each of them sees."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import field
from typing import Any

from tfk8s_doctor.kube.charts.source import ChartSource, UnreadableError
from tfk8s_doctor.kube.charts.values import NO_VALUES, child, merge, with_key
from tfk8s_doctor.lang.values import NULL, Bool, Map, Opaque, Value
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple

MOST_CHARTS = 500  # in one release; an alias counts again
DEEPEST_SUBCHART = 16


class MissingDependency(NamedTuple):
    """A subchart that Chart.yaml asks for and charts/ does not hold."""

    name: str
    repository: str | None
    version: str | None  # may be a range
    values: Value  # all but its own defaults


@fast_dataclass(frozen=False)
class Member:
    """A chart or subchart of a release."""

    name: str  # its alias, if it has one
    source: ChartSource | None  # None: not vendored
    declaration: Mapping[str, Any] = field(default_factory=dict)
    values: Value = NO_VALUES
    children: list[Member] = field(default_factory=list)
    path: str = ""  # as Helm names its files: "app/charts/redis"
    readable: bool = True  # False if something in its charts folder is not

    def as_missing(self) -> MissingDependency:
        repository, version = (self.declaration.get(key) for key in ("repository", "version"))
        return MissingDependency(
            str(self.declaration.get("name")),
            str(repository) if repository else None,
            None if version is None else str(version),
            self.values,
        )


class Assembler:
    """`local` finds the chart that a file:// repository names, from the chart that names it."""

    def __init__(self, local: Callable[[ChartSource, str], ChartSource | None]) -> None:
        self._local = local
        self._count = 0

    def assemble(self, member: Member, given: Value, depth: int = 0) -> Member:
        """Fills in the values and the children, enabled or not."""
        self._count += 1
        if self._count > MOST_CHARTS or depth > DEEPEST_SUBCHART:
            raise UnreadableError
        member.values, member.path = given, member.path or member.name
        if member.source is None:
            return member
        member.readable = None not in member.source.subcharts
        member.values = merge(member.source.defaults, given, null_deletes=True)
        shared = _table(child(member.values, "global"))
        for sub in self._children(member.source):
            sub.path = f"{member.path}/charts/{sub.name}"
            own = _table(child(member.values, sub.name))
            own = with_key(own, "global", merge(_table(child(own, "global")), shared))
            member.children.append(self.assemble(sub, own, depth + 1))
            member.values = with_key(member.values, sub.name, sub.values)
        return member

    def _children(self, source: ChartSource) -> Iterator[Member]:
        vendored = [sub for sub in source.subcharts if sub is not None]
        listed = source.metadata.get("dependencies")
        declared = [d for d in listed if isinstance(d, dict)] if isinstance(listed, list) else []
        for declaration in declared:
            name, repository = str(declaration.get("name")), str(declaration.get("repository"))
            found = [sub for sub in vendored if sub.name == name]
            found.sort(key=lambda sub: sub.metadata.get("version") != declaration.get("version"))
            chosen = found[0] if found else None
            if chosen is None and repository.startswith("file://"):
                chosen = self._local(source, repository.removeprefix("file://"))
            yield Member(str(declaration.get("alias") or name), chosen, declaration)
        names = {str(declaration.get("name")) for declaration in declared}
        yield from (Member(sub.name, sub) for sub in vendored if sub.name not in names)


def enabled_members(member: Member, tags: Value | None) -> Iterator[tuple[Member, bool]]:
    """The member and all below it that may be enabled, each with whether it surely is."""
    yield member, True
    for sub in member.children:
        outcomes = _outcomes(sub.declaration, member.values, tags or NULL)
        if True in outcomes:
            own = merge(
                child(sub.source.defaults, "tags") if sub.source else None, tags or NO_VALUES
            )
            for below, certain in enabled_members(sub, own):
                yield below, certain and False not in outcomes


def _outcomes(declaration: Mapping[str, Any], values: Value, tags: Value) -> set[bool]:
    """The first condition that is a bool decides. Failing that, the tags do."""
    for condition in str(declaration.get("condition") or "").split(","):
        found: Value | None = values if condition.strip() else None
        for key in condition.strip().split("."):
            found = child(found or NULL, key)
        if isinstance(found, Opaque):
            return {True, False}
        if isinstance(found, Bool):
            return {found.truth}
    names = declaration.get("tags")
    switches = [child(tags, str(name)) for name in names] if isinstance(names, list) else []
    if Bool(True) in switches:
        return {True}
    if any(isinstance(switch, Opaque) for switch in switches):
        return {True, False}
    return {Bool(False) not in switches}


def _table(value: Value | None) -> Value:
    return value if isinstance(value, (Map, Opaque)) else NO_VALUES
