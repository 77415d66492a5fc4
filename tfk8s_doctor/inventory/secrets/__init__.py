"""The secret strings of a root."""
