"""What each resource waits for and each object needs, joined with the graph of a root."""
