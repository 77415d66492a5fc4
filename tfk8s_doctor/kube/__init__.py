"""Kubernetes objects, schemas, charts and the views of a cluster."""
