"""Addresses, spans and findings."""
