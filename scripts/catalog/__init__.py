"""The parts of `refresh_catalog`."""
