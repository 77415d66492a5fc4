"""What follows from an inventory: losses, updates, validation, dry runs, needs and teardown."""
