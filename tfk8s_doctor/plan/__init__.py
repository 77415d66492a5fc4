"""A simulated plan: instances, the resource graph and changes. It knows no Kubernetes."""
