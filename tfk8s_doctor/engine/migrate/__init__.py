"""A run of `migrate`."""
