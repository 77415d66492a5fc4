"""The view of a real cluster. It only ever sends GET."""

from tfk8s_doctor.kube.live.errors import ClusterUnreachable, NotContacted
from tfk8s_doctor.kube.live.view import LiveCluster

__all__ = ["ClusterUnreachable", "LiveCluster", "NotContacted"]
