"""`fix --edit`: tries the findings' edits in memory, and keeps those that do no harm."""
