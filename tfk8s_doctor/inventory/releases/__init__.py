"""Helm releases: their charts, their values and what they render."""
