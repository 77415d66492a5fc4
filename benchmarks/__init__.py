"""Commands that repeat the figures in docs/measurements.md."""
