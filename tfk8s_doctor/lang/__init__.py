"""Terraform's values, types, expressions and functions."""
