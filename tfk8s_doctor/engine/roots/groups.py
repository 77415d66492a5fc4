"""Groups the roots that share a cluster, so that each one's rules see the others."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from tfk8s_doctor.analysis.preparation import prepare
from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.engine.failures import EXPECTED
from tfk8s_doctor.engine.root_check import RootCheck
from tfk8s_doctor.engine.roots.sharing import groups_of, memberships
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.inventory.clusters.root_group import GroupedRoot, RootGroup
from tfk8s_doctor.inventory.index import GroupTables
from tfk8s_doctor.inventory.inventory import Inventory, Surroundings
from tfk8s_doctor.model.needs import Need
from tfk8s_doctor.system.boundary import relative


class RootGroups:
    def __init__(self, run: Run, own: Sequence[Folder], around: Sequence[Folder] = ()) -> None:
        """Of those `around`, only the neighbours join, and only to be looked into."""
        self._run = run
        self._unprepared = set() if run.options.asks_clusters else set(around) - set(own)
        folders = [*own, *around]
        run.fetch_for(folders)
        self._examined: dict[Folder, RootCheck | Exception] = {}
        is_several = len({folder.directory for folder in folders}) > 1
        asked = folders if run.options.asks_clusters and is_several else ()
        self.shared = memberships(run, folders, {one: self._servers(one) for one in asked})
        self.users = {folder.directory for folder in around}  # that may need one of `own`
        if around and not run.options.asks_clusters:
            from tfk8s_doctor.engine.roots.neighbours import neighbours_of  # slow to import

            near, self.users = neighbours_of(run, own, around, self.shared, self._examined_ahead)
            folders = [folder for folder in folders if folder.directory in near]
        self.groups = groups_of(folders, self.shared)

    def all_checks(self) -> dict[Folder, RootCheck | Exception]:
        return {f: check for group in self.groups for f, check in self.checks(group).items()}

    def checks(self, group: Sequence[Folder]) -> dict[Folder, RootCheck | Exception]:
        """A root that cannot be checked joins no group."""
        checks = {
            one: self._examined.pop(one) if one in self._examined else self._examine(one)
            for one in group
        }
        sound = {one: check for one, check in checks.items() if isinstance(check, RootCheck)}
        while sound and not self._join(sound, checks):
            sound = {one: sound[one] for one in sound if isinstance(checks[one], RootCheck)}
        return checks

    def _join(
        self, roots: Mapping[Folder, RootCheck], checks: dict[Folder, RootCheck | Exception]
    ) -> bool:
        """Puts each in `checks` with the others around it. False if one has failed instead."""
        members: dict[Folder, GroupedRoot] = {}
        inventories: dict[GroupedRoot, Inventory] = {}
        try:
            for folder in filter(self.shared.__contains__, roots):
                members[folder] = self._member(folder, roots[folder])
            is_change = self._run.options.since is not None
            tables = GroupTables(RootGroup(list(members.values()), is_change=is_change))
            for folder, alone in roots.items():
                me = members.get(folder)
                around = Surroundings(tables, me, tuple(self._reads(folder)), inventories)
                check = checks[folder] = replace(alone, surroundings=around)
                if me:  # every cluster is asked before any rule reads another root's answers
                    inventories[me] = check.inventory
                    if folder not in self._unprepared:
                        prepare(check.inventory)
        except EXPECTED as error:
            checks[folder] = error
            return False
        return True

    def _examine(self, folder: Folder) -> RootCheck | Exception:
        try:
            return self._run.examine(folder)
        except EXPECTED as error:
            return error

    def _examined_ahead(self, folder: Folder) -> RootCheck | Exception:
        check = self._examined[folder] = self._examine(folder)
        return check

    def _servers(self, folder: Folder) -> Mapping[str, Hashable]:
        check = self._examined_ahead(folder)
        with suppress(*EXPECTED):  # it fails again when it is checked
            if isinstance(check, RootCheck):
                providers = check.contents.providers
                of_state = map(providers.of_prior, check.contents.prior_objects)
                used = filter(None, [*providers.in_use, *of_state])
                return {one.label: one.view.identity for one in used}
        return {}

    def _member(self, folder: Folder, check: RootCheck) -> GroupedRoot:
        environment = folder.environment
        is_guess = environment and environment.otherwise is not None
        doubt = f"we only guess the variable files of {check.name}" if is_guess else None
        name = environment.name if environment else ""
        return GroupedRoot(check.name, name, folder, check.contents, self.shared[folder], doubt)

    def _reads(self, folder: Folder) -> Iterator[Need]:
        for address, span, doubts, other, is_optional in self._run.known.read_by(folder):
            yield Need(
                address=address,
                span=span,
                root=relative(other.directory),
                environment=other.environment.name if other.environment else "",
                kind="outputs",
                subject="the outputs",
                is_pending=not (is_optional or self._run.has_been_applied(other)),
                doubts=doubts,
            )


def checks_of(run: Run, folders: Sequence[Folder]) -> list[RootCheck]:
    """For the commands that cannot do without any of the roots. Raises what stops one."""
    found = RootGroups(run, folders).all_checks()
    checks = []
    for folder in folders:
        if isinstance(check := found[folder], Exception):
            raise check
        checks.append(check)
    return checks
