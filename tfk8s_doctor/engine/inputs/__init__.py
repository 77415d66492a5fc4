"""What a root is checked with: settings, environments, states, revisions and clusters."""
