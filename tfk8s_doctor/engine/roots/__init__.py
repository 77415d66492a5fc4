"""Several roots: which to check, which share a cluster, and what holds across them."""
