"""The formats of `fix`."""
