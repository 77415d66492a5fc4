"""Readies the roots that share a cluster, so that each one's rules see the others."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress

from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.engine.failures import EXPECTED
from tfk8s_doctor.engine.root_check import RootCheck
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.engine.sharing import groups_of, memberships
from tfk8s_doctor.inventory.neighbours import Group, Member, Neighbours
from tfk8s_doctor.model.needs import Need
from tfk8s_doctor.system.boundary import relative


class Together:
    def __init__(self, run: Run, folders: Sequence[Folder]) -> None:
        self._run = run
        self._examined: dict[Folder, RootCheck | Exception] = {}
        is_several = len({folder.directory for folder in folders}) > 1
        asked = folders if run.options.asks_clusters and is_several else ()
        self._shared = memberships(run, folders, {one: self._servers(one) for one in asked})
        self.groups = groups_of(folders, self._shared)

    def all_checks(self) -> dict[Folder, RootCheck | Exception]:
        return {f: check for group in self.groups for f, check in self.checks(group).items()}

    def checks(self, group: Sequence[Folder]) -> dict[Folder, RootCheck | Exception]:
        """A root that cannot be checked is nobody's neighbour."""
        checks = {
            one: self._examined.pop(one) if one in self._examined else self._examine(one)
            for one in group
        }
        shared = Group(is_change=self._run.options.since is not None)
        for folder, check in checks.items():
            if isinstance(check, RootCheck):
                try:
                    self._join(folder, check, shared)
                except EXPECTED as error:
                    checks[folder] = error
        # Every cluster is asked before any rule reads another root's answers.
        for member in list(shared.members):
            try:
                member.inventory.load()
            except EXPECTED as error:
                shared.members.remove(member)
                checks[next(f for f in group if f == member.tag)] = error
        return checks

    def _examine(self, folder: Folder) -> RootCheck | Exception:
        try:
            return self._run.examine(folder)
        except EXPECTED as error:
            return error

    def _servers(self, folder: Folder) -> Mapping[str, Hashable]:
        check = self._examined[folder] = self._examine(folder)
        with suppress(*EXPECTED):  # it fails again when it is checked
            if isinstance(check, RootCheck):
                inventory = check.inventory
                of_state = map(inventory.losses.provider_of, inventory.prior_objects)
                providers = filter(None, [*inventory.providers.in_use, *of_state])
                return {one.label: one.view.identity for one in providers}
        return {}

    def _join(self, folder: Folder, check: RootCheck, shared: Group) -> None:
        inventory, environment, member = check.inventory, folder.environment, None
        if folder in self._shared:
            _ = inventory.objects, inventory.installers.configured, inventory.installers.applied
            is_guess = environment and environment.otherwise is not None
            doubt = f"we only guess the variable files of {check.name}" if is_guess else None
            name = environment.name if environment else ""
            member = Member(check.name, name, folder, inventory, self._shared[folder], doubt)
        inventory.neighbours = Neighbours(shared, member, tuple(self._reads(folder)))
        shared.members += [member] if member else []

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
    found = Together(run, folders).all_checks()
    checks = []
    for folder in folders:
        if isinstance(check := found[folder], Exception):
            raise check
        checks.append(check)
    return checks
