"""Recording the cases in tests/cases with real Terraform, and replaying them without it."""
