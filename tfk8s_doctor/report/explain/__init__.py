"""The formats of `explain`."""
