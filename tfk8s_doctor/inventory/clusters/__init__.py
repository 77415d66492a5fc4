"""Providers, and the clusters that they talk to."""
