"""Stages, blocks and layers."""
