"""A Helm release that a cluster holds."""

from __future__ import annotations

from tfk8s_doctor.kube.views.cluster import ExistingObject
from tfk8s_doctor.model.fast_dataclass import fast_dataclass


@fast_dataclass
class ExistingRelease(ExistingObject):
    """Any record of a release keeps its name in use, even the history of an uninstalled one."""

    status: str = "deployed"  # of the latest revision

    @property
    def replaceable(self) -> bool:
        """Whether `replace = true` lets an install take the name."""
        return self.status in ("uninstalled", "failed")
