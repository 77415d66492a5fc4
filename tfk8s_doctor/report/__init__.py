"""A folder for each command, and a file for each format."""
