"""A valid object is applied, and then one field of it changes. See docs/changes.md."""
