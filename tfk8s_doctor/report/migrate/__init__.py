"""The formats of `migrate`."""
