"""What the provider and the server do with the fields of a manifest. Nothing here does I/O."""

from tfk8s_doctor.kube.contents.fault import path_text

__all__ = ["path_text"]
