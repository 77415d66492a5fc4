"""What the Kubernetes and Helm providers do, from tables that the real ones gave."""

from typing import Literal, TypeAlias

ProviderFamily: TypeAlias = Literal["kubernetes", "helm", "kubectl"]
