"""Why a cluster, or one request to it, gave no answer. No message holds a secret."""

from __future__ import annotations

from dataclasses import field

from tfk8s_doctor.kube.views.cluster import CannotTell
from tfk8s_doctor.model.fast_dataclass import fast_dataclass


class ClusterUnreachable(Exception):
    """The cluster does not answer, or the settings that lead to it are broken."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


class NotContacted(Exception):
    """Logging in would run a program that the checked files name."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


@fast_dataclass
class RequestFailed:
    """A request that brought no document."""

    status: int | None  # None if there was no HTTP answer at all
    cause: str
    message: str = field(default="", repr=False, compare=False)  # the server's, after a dry run

    def cannot_tell(self, permission: str) -> CannotTell:
        """`permission` is what the request needs: 'get secrets in the namespace "shop"'."""
        if self.status == 403:
            return CannotTell(f"403 Forbidden: the permission to {permission} is missing")
        return CannotTell(f"could not {permission}: {self.cause}")
