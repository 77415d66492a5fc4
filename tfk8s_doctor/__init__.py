"""A pre-flight checker for Terraform configurations that manage Kubernetes."""

__version__ = "0.2.0"
