"""The formats of `graph`."""
