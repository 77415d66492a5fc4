"""`check` and `hook`: from roots to the findings that are reported."""
