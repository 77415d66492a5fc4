"""A valid object is applied, and then it is edited. See docs/changes.md."""
