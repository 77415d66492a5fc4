"""A run over a repository: worlds, connections, severity, baselines and masking."""
