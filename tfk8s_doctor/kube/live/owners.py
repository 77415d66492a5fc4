"""Who manages an existing object, as its metadata shows."""

from __future__ import annotations

from tfk8s_doctor.kube.live.api import Document, mappings_at, text_at

MAX_NAME_LENGTH = 253

_FLUX_LABELS = {
    "helm.toolkit.fluxcd.io": "HelmRelease",
    "kustomize.toolkit.fluxcd.io": "Kustomization",
}
_TOOLS_BY_MANAGER = {
    "argocd-application-controller": "Argo CD",
    "argocd-controller": "Argo CD",
    "helm-controller": "Flux",
    "kustomize-controller": "Flux",
    "helm": "Helm",
    "kube-apiserver": "Kubernetes itself",
    "kube-controller-manager": "Kubernetes itself",
    "eks": "Amazon EKS",
}


def owner_of(metadata: Document) -> str | None:
    """A controller comes first, since its objects inherit the labels of their parent."""
    owner = (
        _referenced(metadata)
        or _flux(metadata)
        or _argo(metadata)
        or _helm(metadata)
        or _by_manager(metadata)
        or _by_label(metadata)
    )
    return printable(owner) or None


def release_owner(record: Document) -> str | None:
    return "Flux" if "helm-controller" in _managers(record) else None


def printable(text: str) -> str:
    """Whoever can write an object chooses this text, and it ends up on a terminal."""
    return "".join(char for char in text[: 2 * MAX_NAME_LENGTH] if char.isprintable())


def _referenced(metadata: Document) -> str:
    references = mappings_at(metadata, "ownerReferences")
    if not references:
        return ""
    chosen = max(references, key=lambda reference: reference.get("controller") is True)
    return f'the {text_at(chosen, "kind")} "{text_at(chosen, "name")}"'


def _flux(metadata: Document) -> str:
    for prefix, kind in _FLUX_LABELS.items():
        if name := text_at(metadata, "labels", f"{prefix}/name"):
            namespace = text_at(metadata, "labels", f"{prefix}/namespace")
            return f'the Flux {kind} "{_qualified(namespace, name)}"'
    return ""


def _argo(metadata: Document) -> str:
    tracked = text_at(metadata, "annotations", "argocd.argoproj.io/tracking-id").partition(":")[0]
    name = tracked or text_at(metadata, "labels", "argocd.argoproj.io/instance")
    if name:
        return f'the Argo CD application "{name}"'
    # Argo CD renders charts itself, so their labels name a Helm that never ran.
    return "Argo CD" if any(name.startswith("argocd-") for name in _managers(metadata)) else ""


def _helm(metadata: Document) -> str:
    name = text_at(metadata, "annotations", "meta.helm.sh/release-name")
    namespace = text_at(metadata, "annotations", "meta.helm.sh/release-namespace")
    return f'the Helm release "{_qualified(namespace, name)}"' if name else ""


def _by_manager(metadata: Document) -> str:
    """Only the first writer: later ones often just add an annotation or a finalizer."""
    entries = [e for e in mappings_at(metadata, "managedFields") if not e.get("subresource")]
    if not entries:
        return ""
    manager = text_at(min(entries, key=lambda entry: text_at(entry, "time")), "manager")
    if manager.startswith("terraform-provider-helm"):
        return "Helm"
    if manager not in _TOOLS_BY_MANAGER and manager.endswith(("controller", "operator")):
        return f'the controller "{manager}"'
    return _TOOLS_BY_MANAGER.get(manager, "")


def _by_label(metadata: Document) -> str:
    label = text_at(metadata, "labels", "app.kubernetes.io/managed-by")
    return label if label == "Helm" else label and f'"{label}"'


def _managers(metadata: Document) -> list[str]:
    return [text_at(entry, "manager") for entry in mappings_at(metadata, "managedFields")]


def _qualified(namespace: str, name: str) -> str:
    return f"{namespace}/{name}" if namespace else name
