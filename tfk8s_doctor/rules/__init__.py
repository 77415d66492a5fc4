"""The checks that make findings."""
