"""Roots, modules, variables and state files."""
