"""Where the schema of a custom kind comes from, when no cluster or installer has it."""
