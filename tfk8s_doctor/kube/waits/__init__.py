"""What an object needs before it is ready, read from the object alone."""
