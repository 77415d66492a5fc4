"""Plan and world in, findings out."""
