"""The `-target` sequence."""
