"""What an editor asks of the engine: findings in unsaved text, completions and hovers."""
