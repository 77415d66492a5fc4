"""What a plan means to Kubernetes: objects, providers, kinds, namespaces and releases."""
