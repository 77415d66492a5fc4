"""The objects that a root declares, holds, reads and patches."""
