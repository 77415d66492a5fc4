"""The blocks that take over objects which exist."""
