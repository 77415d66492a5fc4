"""Ways out: stages, blocks and layers."""
