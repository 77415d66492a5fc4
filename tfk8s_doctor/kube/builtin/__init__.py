"""What Kubernetes itself serves, release by release. scripts/generate_schemas.py writes data/."""

from tfk8s_doctor.kube.builtin.kinds import (
    DEFAULT_VERSION,
    is_builtin_group,
    removed_in,
    replacement,
)

__all__ = ["DEFAULT_VERSION", "is_builtin_group", "removed_in", "replacement"]
