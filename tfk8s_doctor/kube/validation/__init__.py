"""What the API server's validation refuses. Nothing here does I/O."""
