"""The sources of schemas that one root has besides its cluster and its installers, in order."""

from __future__ import annotations

from tfk8s_doctor.kube.schemas.files import NamedFiles, RepositoryFiles
from tfk8s_doctor.kube.schemas.sources import (
    AnyRelease,
    Candidates,
    PinnedReleases,
    first_to_know,
)
from tfk8s_doctor.plan.plan import Plan


class RootSchemas:
    def __init__(self, plan: Plan) -> None:
        given = plan.world.catalog.schema_settings
        self._named = NamedFiles(plan.root, given.paths, given.urls, plan.world.fetched_charts)
        self._pinned = PinnedReleases(given.chart_versions)
        self._repository = RepositoryFiles(plan.root, given.excludes)

    @property
    def gaps(self) -> list[str]:
        """Why some of what the settings name was not read, though a kind needed it."""
        return list(self._named.gaps)

    def from_settings(self, group: str, kind: str) -> Candidates | None:
        return first_to_know((self._named, self._pinned), group, kind)

    def likely(self, group: str, kind: str) -> Candidates | None:
        """A file in the repository comes first, and the cluster may still have any release."""
        own, shipped = (one.find(group, kind) for one in (self._repository, AnyRelease()))
        if own and shipped:
            others = (one._replace(is_current=False) for one in shipped.all)
            return Candidates((*own.all, *others))
        return own or shipped
