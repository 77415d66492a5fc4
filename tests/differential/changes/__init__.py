"""A valid object is applied, and then it is edited. See CONTRIBUTING.md."""
