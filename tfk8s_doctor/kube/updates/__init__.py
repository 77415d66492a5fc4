"""The changes that the server refuses in an object that exists."""
