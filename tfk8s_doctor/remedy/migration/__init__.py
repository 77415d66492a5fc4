"""From the resource types that provider 3 deprecates to their `_v1` forms."""
