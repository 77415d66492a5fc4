"""Which roots share a cluster. A current context, or a value that we cannot see, proves nothing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.config.layers import is_layer
from tfk8s_doctor.engine.failures import EXPECTED
from tfk8s_doctor.engine.inputs.clusters import chosen_for
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.inventory.clusters.names import (
    LOCATING_SETTINGS,
    ClusterName,
    cluster_name,
    current_context,
)
from tfk8s_doctor.inventory.clusters.provider import KUBECONFIG_SETTINGS, Provider
from tfk8s_doctor.inventory.clusters.providers import Providers
from tfk8s_doctor.inventory.clusters.root_group import Membership
from tfk8s_doctor.kube.views.assumed import AssumedCluster
from tfk8s_doctor.lang.outputs import exported
from tfk8s_doctor.lang.values import Map, Opaque, Origin, String, Value, gaps, origins_of
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.plan.data_sources import REMOTE_STATE
from tfk8s_doctor.plan.instance import Instance

T = TypeVar("T")
# Roots below such a folder are alternatives, even where they name one context.
_EXAMPLES = lazy_pattern(r"_?(examples?|samples?|tests?|testdata|fixtures|e2e|tutorials?)")
_OWN = Origin("other", "a value of the root", "cannot be seen")


class _RootProvider(NamedTuple):
    """One provider of one root in one environment."""

    folder: Folder
    label: str


def memberships(
    run: Run, folders: Sequence[Folder], servers: Mapping[Folder, Mapping[str, Hashable]]
) -> dict[Folder, dict[str, Membership]]:
    """For each provider that shares its cluster with another root's, by its label.

    `servers` has, in the same way, the identities that the clusters themselves gave.
    """
    roots = [folder for folder in folders if folder.is_root]
    if len({folder.directory for folder in roots}) < 2:
        return {}
    namer = _ClusterNamer(run)
    names: dict[_RootProvider, list[ClusterName]] = defaultdict(list)
    stated: dict[_RootProvider, tuple[tuple[str, Hashable], ...]] = {}
    for folder in roots:
        with suppress(*EXPECTED):  # it fails again when it is checked
            for provider in namer.providers_of(folder):
                seat = _RootProvider(folder, provider.label)
                said = {
                    "settings": None if provider.alias else run.settings_of(folder).cluster,
                    "server": servers.get(folder, {}).get(provider.label),
                }
                stated[seat] = tuple(pair for pair in said.items() if pair[1])
                names[seat] += map(ClusterName, stated[seat])
                for owner, name in namer.names(seat, provider):
                    names[owner].append(name)

    def numbered(counts: Callable[[ClusterName], bool]) -> dict[_RootProvider, int]:
        clusters = joined({s: [n.key for n in own if counts(n)] for s, own in names.items()})
        return {seat: number for number, seats in enumerate(clusters) for seat in seats}

    likely = numbered(lambda name: not name.is_weak)
    surely = numbered(lambda name: not (name.is_weak or name.doubt))
    shared: dict[Folder, dict[str, Membership]] = defaultdict(dict)
    for number, seats in enumerate(joined({s: [n.key for n in own] for s, own in names.items()})):
        if len({seat.folder.directory for seat in seats}) > 1:
            doubt = next((n.doubt for seat in seats for n in names[seat] if n.doubt), None)
            for seat in seats:
                membership = Membership(
                    number, likely[seat], surely[seat], doubt, stated.get(seat, ())
                )
                shared[seat.folder][seat.label] = membership
    return dict(shared)


def names_cluster(run: Run, folder: Folder) -> bool:
    """Whether its own settings could show that it shares a cluster."""
    with suppress(*EXPECTED):
        namer = _ClusterNamer(run)
        named = (namer.named(folder, provider) for provider in namer.providers_of(folder))
        is_marked = is_layer(folder.directory, run.loader.reader)
        return is_marked or bool(run.settings_of(folder).cluster) or any(named)
    return False


def groups_of(
    folders: Sequence[Folder], shared: Mapping[Folder, Mapping[str, Membership]]
) -> list[list[Folder]]:
    """Those that must be checked together, since a chain of clusters links them."""
    return joined({f: [one.cluster for one in shared.get(f, {}).values()] for f in folders})


class _ClusterNamer:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._providers: dict[Folder, list[Provider]] = {}

    def providers_of(self, folder: Folder) -> list[Provider]:
        """As they are once all is applied."""
        if folder not in self._providers:
            plan, assumed = self._run.known.applied(folder), AssumedCluster()
            self._providers[folder] = Providers(plan, lambda _: assumed).declared if plan else []
        return self._providers[folder]

    def names(
        self, seat: _RootProvider, provider: Provider
    ) -> Iterator[tuple[_RootProvider, ClusterName]]:
        folder = seat.folder
        named = self.named(folder, provider)
        below = folder.directory.relative_to(folder.found_under).parts
        if is_layer(folder.directory, self._run.loader.reader):
            setting, value = _locating(provider)
            is_literal = isinstance(value, String) and setting not in KUBECONFIG_SETTINGS
            where = value if is_literal else None  # each layer has its own path to a kubeconfig
            yield seat, ClusterName(("layers", folder.directory.parent, provider.alias, where))
        if self._run.options.since:  # what was applied can then show more
            named = named or current_context(provider)
        if named and not any(map(_EXAMPLES.fullmatch, below)):
            yield seat, named
        setting, value = _locating(provider)
        sources = list(dict.fromkeys(self._sources(folder, provider, setting, value)))
        if isinstance(value, Opaque):
            # It is equal to another root's only if one of them has it from the other's outputs.
            yield seat, ClusterName((setting, exported(value, folder, _OWN)))
            if sources and (lookup := _lookup_behind(provider, value)):
                arguments = Map({name: lookup.argument(name) for name in lookup.argument_names})
                key = (setting, lookup.type, exported(arguments, folder, _OWN), *sources)
                yield seat, ClusterName(key)
        for source in sources:
            yield from self._joining(seat, provider, source)

    def _joining(
        self, seat: _RootProvider, provider: Provider, source: Folder
    ) -> Iterator[tuple[_RootProvider, ClusterName]]:
        """A root's outputs describe the cluster of its own providers, unless they name another."""
        named, (setting, value) = self.named(seat.folder, provider), _locating(provider)
        others = self.providers_of(source)
        for other in (one for one in others if not one.alias):
            theirs = self.named(source, other)
            if named and theirs and named.key != theirs.key:
                continue
            own = other.connection.get(setting)
            is_output = isinstance(value, Opaque) and not _lookup_behind(provider, value)
            differs = is_output and own is not None and exported(own, source, _OWN) != value
            is_sure = not differs and not any(one.alias for one in others)
            doubt = None if is_sure else "the outputs that name it may be about a second one"
            link = ClusterName((seat, source, other.label), doubt)
            yield from ((seat, link), (_RootProvider(source, other.label), link))

    def named(self, folder: Folder, provider: Provider) -> ClusterName | None:
        return cluster_name(provider, chosen_for(self._run.settings_of(folder).contexts, provider))

    def _sources(
        self, folder: Folder, provider: Provider, setting: str, value: Value | None
    ) -> Iterator[Folder]:
        """The roots from whose outputs the setting comes."""
        plan, known = provider.scope.plan, self._run.known
        expression = provider.expression_of(setting)
        if value is None or expression is None:
            return
        lookup = _lookup_behind(provider, value)
        arguments = [lookup.argument(name) for name in lookup.argument_names] if lookup else []
        yield from filter(None, map(known.exporter, origins_of(gaps(value, *arguments))))
        for node in sorted(
            plan.graph.sources(plan.graph.referred_to(provider.scope.node, expression))
        ):
            if f"data.{REMOTE_STATE}." in node and plan.graph.nodes[node].kind == "data":
                yield from filter(None, (known.behind(folder, s) for s in plan.instances_of(node)))


def _locating(provider: Provider) -> tuple[str, Value | None]:
    """The setting that decides which cluster it is."""
    settings = provider.connection
    return next(((n, settings[n]) for n in LOCATING_SETTINGS if n in settings), ("host", None))


def _lookup_behind(provider: Provider, value: Value) -> Instance | None:
    """The data source, such as `aws_eks_cluster`, of which the value is an attribute."""
    subjects = [origin.subject for origin in origins_of(gaps(value)) if origin.kind == "data"]
    sources = provider.scope.plan.instances(REMOTE_STATE.__ne__, "data") if subjects else ()
    return next((s for s in sources if subjects[0].startswith(f"{s.address}.")), None)


def joined(keys: Mapping[T, Iterable[Hashable]]) -> list[list[T]]:
    """The items that a chain of equal keys links, in the order of their first."""
    own = {item: list(its) for item, its in keys.items()}
    holders: dict[Hashable, list[T]] = defaultdict(list)
    for item, its in own.items():
        for key in its:
            holders[key].append(item)
    number: dict[T, int] = {}
    groups: list[list[T]] = []
    for start in own:
        if start not in number:
            groups.append([])
            pending = [start]
            while pending:
                if (item := pending.pop()) not in number:
                    number[item] = len(groups) - 1
                    pending += (other for key in own[item] for other in holders.pop(key, ()))
        groups[number[start]].append(start)
    return groups
