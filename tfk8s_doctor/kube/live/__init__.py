"""The view of a real cluster. It sends GETs, and with --dry-run, requests that store nothing."""

from tfk8s_doctor.kube.live.errors import ClusterUnreachable, NotContacted
from tfk8s_doctor.kube.live.view import LiveCluster

__all__ = ["ClusterUnreachable", "LiveCluster", "NotContacted"]
