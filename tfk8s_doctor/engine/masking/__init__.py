"""Finds the secrets in source text by its syntax tree, and puts stars in their place."""
