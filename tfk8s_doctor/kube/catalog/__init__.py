"""What remote charts, cloud resources and registry modules install. See docs/catalog.md."""

from tfk8s_doctor.kube.catalog.catalog import Catalog
from tfk8s_doctor.kube.catalog.modules import ModuleEntry, ModuleOutput

__all__ = ["Catalog", "ModuleEntry", "ModuleOutput"]
