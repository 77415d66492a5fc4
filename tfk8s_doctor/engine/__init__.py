"""A run over a repository: roots, connections, severity, baselines and masking."""
