"""Text formats to values and back, with opaque pieces carried through."""
