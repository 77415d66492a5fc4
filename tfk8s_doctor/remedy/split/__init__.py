"""Layers that each apply without -target."""
