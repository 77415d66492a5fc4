"""The formats of `split`."""
