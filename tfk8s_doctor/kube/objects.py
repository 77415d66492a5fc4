"""How Kubernetes names kinds and objects."""

from __future__ import annotations

from tfk8s_doctor.model.fast_tuple import NamedTuple


class GroupVersionKind(NamedTuple):
    group: str  # empty for the core group
    version: str
    kind: str

    @classmethod
    def of(cls, api_version: str, kind: str) -> GroupVersionKind:
        group, _, version = api_version.rpartition("/")
        return cls(group, version, kind)

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    def __str__(self) -> str:
        return f"{self.kind} ({self.api_version})"


class ObjectRef(NamedTuple):
    """One object of one cluster."""

    gvk: GroupVersionKind
    namespace: str | None
    name: str

    def __str__(self) -> str:
        name = f"{self.namespace}/{self.name}" if self.namespace else self.name
        return f'{self.gvk.kind} "{name}"'


NAMESPACE = GroupVersionKind("", "v1", "Namespace")
LIST = GroupVersionKind("", "v1", "List")
SECRET = GroupVersionKind("", "v1", "Secret")
CRD = GroupVersionKind("apiextensions.k8s.io", "v1", "CustomResourceDefinition")
# Not a Kubernetes kind, but a release collides, and is imported, as an object is.
HELM_RELEASE = GroupVersionKind("helm.sh", "v3", "Release")
