"""A simulated plan: instances, providers and the resource graph."""
